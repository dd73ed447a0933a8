// Says where each token occurs. The fields of all entries are laid end to end, and each word gets a position in that
// row. A token then needs only a list of numbers, which can be stored and loaded without being parsed.

import type { Entry } from "./entry.js";
import type { FieldKind } from "./fields.js";

export interface WordIndex {
  entries: readonly Entry[];
  kinds: FieldKind[];
  /** For each field: its places in `entries` and in `kinds`, its number of words, and the position after its last. */
  fields: Record<"entries" | "kinds" | "lengths" | "ends", number[]>;
  /** An index that was loaded for one request may lack the tokens of others. */
  tokens: Map<string, Occurrences>;
}

export interface Occurrences {
  /** In rising order. */
  positions: Uint32Array;
  isEveryday: boolean;
}

export interface Field extends FieldKind {
  entry: Entry;
  length: number;
}

export interface Hit {
  field: Field;
  count: number;
}

/** Gives a function that says how many of some rising positions lie in each field of the entries in `among`. */
export function createLocator(
  { entries, kinds, fields }: WordIndex,
  among: ReadonlySet<Entry>,
): (positions: ArrayLike<number>) => Hit[] {
  const { ends } = fields;
  const known = new Map<number, Field>();
  function fieldAt(at: number): Field | undefined {
    const entry = entries[fields.entries[at] ?? 0];
    const kind = kinds[fields.kinds[at] ?? 0];
    if (!entry || !kind || !among.has(entry)) return undefined;
    const field = { label: kind.label, weight: kind.weight, form: kind.form, entry, length: fields.lengths[at] ?? 0 };
    known.set(at, field);
    return field;
  }
  return (positions) => {
    const hits: Hit[] = [];
    for (let start = 0, at = 0; start < positions.length; ) {
      at = firstReaching(ends, (positions[start] ?? 0) + 1, at);
      const next = firstReaching(positions, ends[at] ?? Number.POSITIVE_INFINITY, start);
      const field = known.get(at) ?? fieldAt(at);
      if (field) hits.push({ field, count: next - start });
      start = next;
    }
    return hits;
  };
}

/** The positions in `first` that have one of `second` right after them. */
export function followedBy(first: Uint32Array, second: Uint32Array): number[] {
  const found: number[] = [];
  let at = 0;
  for (let left = 0; left < first.length && at < second.length; left++) {
    const position = first[left] ?? 0;
    at = firstReaching(second, position + 1, at);
    if (second[at] === position + 1) found.push(position);
  }
  return found;
}

/** The first place, from `start` on, at which a rising list has `least` or more. */
function firstReaching(list: ArrayLike<number>, least: number, start: number): number {
  let at = start;
  while (at < list.length && (list[at] ?? 0) < least) at++;
  return at;
}
