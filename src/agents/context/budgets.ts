// The ways in which agents make a list fit. Each takes costs in the agent's own unit, and keeps the order given.

export function sum(costs: readonly number[]): number {
  return costs.reduce((total, cost) => total + cost, 0);
}

/** Says which costs are paid, when each is paid if it still fits. A small one can so follow a large one that did not. */
export function firstFit(costs: readonly number[], room: number): boolean[] {
  let left = room;
  return costs.map((cost) => {
    if (cost > left) return false;
    left -= cost;
    return true;
  });
}

/** One line of Codex's list: the bytes that it has without a description, and the description. */
export interface Line {
  bareBytes: number;
  description: string;
}

/** How much of a line is sent. `kept` counts the description's characters, and is undefined for a dropped line. */
export interface Share {
  kept: number | undefined;
  tokens: number;
}

/** Codex counts four bytes as a token, and rounds each line up. A description comes with a space. */
export function lineTokens(bareBytes: number, descriptionBytes: number): number {
  return Math.ceil((bareBytes + (descriptionBytes > 0 ? descriptionBytes + 1 : 0)) / 4);
}

/**
 * Codex's rule. The descriptions grow in turns of one character until the tokens are spent, so all long ones end up
 * about equally long. Lines are dropped only if there is no room even without descriptions.
 */
export function shrinkEvenly(lines: readonly Line[], limit: number): Share[] {
  const shares = lines.map(({ bareBytes, description }) => ({
    bareBytes,
    rest: description[Symbol.iterator](),
    bytes: 0,
    kept: 0,
    tokens: lineTokens(bareBytes, 0),
  }));
  const bare = shares.map(({ tokens }) => tokens);
  let left = limit - sum(bare);
  if (left < 0)
    return firstFit(bare, limit).map((fits, index) =>
      fits ? { kept: 0, tokens: bare[index] ?? 0 } : { kept: undefined, tokens: 0 },
    );
  const grow = (share: (typeof shares)[number]) => {
    const next = share.rest.next();
    if (next.done) return false;
    const bytes = share.bytes + Buffer.byteLength(next.value);
    const tokens = lineTokens(share.bareBytes, bytes);
    if (tokens - share.tokens > left) return false;
    left -= tokens - share.tokens;
    Object.assign(share, { bytes, tokens, kept: share.kept + 1 });
    return true;
  };
  for (let growing = shares; growing.length > 0; ) growing = growing.filter(grow);
  return shares.map(({ kept, tokens }) => ({ kept, tokens }));
}
