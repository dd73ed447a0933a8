/** A conflict that git has written into a text. Its positions count lines from 0. */
export interface Conflict {
  /** The lines of its first and its last marker. */
  from: number;
  to: number;
  ours: string[];
  /** Only some conflict styles show the common ancestor, and zdiff3 only in part. */
  base: string[] | undefined;
  theirs: string[];
}

/** `conflict-marker-size` can make a marker longer than seven characters. */
const marker = /^\ufeff?(?:([<|>])\1{6,}(?: .*)?|(=)={6,})\r?\n?$/;

/** Splits a text into lines that keep their ends, so that joining them gives the same bytes. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The character that a line of conflict markers repeats, if it is one. */
export function conflictMarkerOf(line: string): string | undefined {
  const match = marker.exec(line);
  return match?.[1] ?? match?.[2];
}

/** The complete conflicts among these lines. One that lies inside another counts as the outer one's text. */
export function conflictsIn(lines: readonly string[]): Conflict[] {
  let conflicts: Conflict[] = [];
  const open: { from: number; base?: number; middle?: number }[] = [];
  for (const [at, line] of lines.entries()) {
    const [kind, inner] = [conflictMarkerOf(line), open.at(-1)];
    if (kind === "<") open.push({ from: at });
    else if (kind === "|" && inner && inner.middle === undefined) inner.base ??= at;
    else if (kind === "=" && inner) inner.middle ??= at;
    else if (kind === ">" && inner?.middle !== undefined) {
      const { from, middle, base = middle } = inner;
      const sides = {
        ours: lines.slice(from + 1, base),
        base: base === middle ? undefined : lines.slice(base + 1, middle),
        theirs: lines.slice(middle + 1, at),
      };
      conflicts = [...conflicts.filter(({ to }) => to < from), { from, to: at, ...sides }];
      open.pop();
    }
  }
  return conflicts;
}

export function hasConflictMarkers(text: string): boolean {
  return /^\ufeff?<{7}/m.test(text);
}

/** What the two sides of a merge hold, and what both started from, if that is known. */
export interface Sides<T> {
  ours: T;
  theirs: T;
  base: T | undefined;
}

/**
 * The text as each side would have it, by its markers alone. What git merged without a conflict is then on both sides.
 */
export function sidesIn(text: string): Sides<string> {
  const lines = linesOf(text);
  const conflicts = conflictsIn(lines);
  const textOf = (side: keyof Sides<string>) => {
    const kept = [...lines];
    for (const { from, to, [side]: own = [] } of conflicts) {
      kept.fill("", from, to + 1);
      kept[from] = own.join("");
    }
    return kept.join("");
  };
  const hasBase = conflicts.every(({ base }) => base);
  return { ours: textOf("ours"), theirs: textOf("theirs"), base: hasBase ? textOf("base") : undefined };
}

/** The names that git gave the two sides, such as `HEAD` and a branch. */
export function labelsIn(text: string): Record<"ours" | "theirs", string | undefined> {
  return { ours: /^\ufeff?<{7,} ([^\r\n]+)/m.exec(text)?.[1], theirs: /^>{7,} ([^\r\n]+)/m.exec(text)?.[1] };
}

/** Whether a text with conflicts is git's own merge of these sides: nobody has added a line to it, or taken one out. */
export function isUntouchedMerge(text: string, sides: Sides<string>): boolean {
  const distinct = (one = "") =>
    new Set(linesOf(one).flatMap((line) => (conflictMarkerOf(line) ? [] : line.trim())));
  const [merged, base] = [distinct(text), distinct(sides.base)];
  const [ours, theirs] = [distinct(sides.ours), distinct(sides.theirs)];
  const isDropped = (line: string) => base.has(line) && !(ours.has(line) && theirs.has(line));
  return (
    [...merged].every((line) => ours.has(line) || theirs.has(line) || base.has(line)) &&
    [...ours, ...theirs].every((line) => merged.has(line) || isDropped(line))
  );
}
