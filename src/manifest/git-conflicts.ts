/** A conflict that git has written into a text. Its positions count lines from 0. */
export interface Conflict {
  /** The lines of its first and its last marker. */
  from: number;
  to: number;
  ours: string[];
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
      const sides = { ours: lines.slice(from + 1, base), theirs: lines.slice(middle + 1, at) };
      conflicts = [...conflicts.filter(({ to }) => to < from), { from, to: at, ...sides }];
      open.pop();
    }
  }
  return conflicts;
}
