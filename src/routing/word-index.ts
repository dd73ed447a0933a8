// Says where each token occurs. The fields of all entries are laid end to end, and each word gets a position in that
// row. A token then needs only a list of numbers, which can be stored and loaded without being parsed.

import type { Entry } from "./entry.js";
import type { FieldKind } from "./fields.js";

export interface WordIndex {
  entries: readonly Entry[];
  kinds: FieldKind[];
  /** For each field: its places in `entries` and in `kinds`, its number of words, and the position after its last. */
  fields: Record<"entries" | "kinds" | "lengths" | "ends", Uint32Array>;
  /** An index that was loaded for one request may lack the tokens of others. */
  tokens: Map<string, Occurrences>;
}

export interface Occurrences {
  /** In rising order. */
  positions: Uint32Array;
  isEveryday: boolean;
}

/** A field that holds a token `count` times among its `length` words. */
export interface Hit {
  field: number;
  entry: Entry;
  kind: FieldKind;
  length: number;
  count: number;
}

/** An entry's head is all of its fields but the body. */
export interface Hits {
  inHeads: Hit[];
  inBodies: Hit[];
  /** How many entries have a hit, and how many have one in their head. */
  entries: number;
  heads: number;
}

/** Gives a function that finds the fields in which some rising positions lie, for the entries in `among`. */
export function createLocator(
  { entries, kinds, fields }: WordIndex,
  among: ReadonlySet<Entry>,
): (positions: Uint32Array) => Hits {
  const { entries: entryOf, kinds: kindOf, lengths, ends } = fields;
  return (positions) => {
    const hits: Hits = { inHeads: [], inBodies: [], entries: 0, heads: 0 };
    let previous: Entry | undefined;
    for (let start = 0, next = 0, field = 0; start < positions.length; start = next) {
      field = firstReaching(ends, (positions[start] ?? 0) + 1, field);
      next = firstReaching(positions, ends[field] ?? Number.POSITIVE_INFINITY, start);
      const entry = entries[entryOf[field] ?? 0];
      const kind = kinds[kindOf[field] ?? 0];
      if (!entry || !kind || !among.has(entry)) continue;
      const isBody = kind.form === "body";
      (isBody ? hits.inBodies : hits.inHeads).push({
        field,
        entry,
        kind,
        length: lengths[field] ?? 0,
        count: next - start,
      });
      if (entry === previous) continue;
      previous = entry;
      hits.entries++;
      // A body is its entry's last field.
      if (!isBody) hits.heads++;
    }
    return hits;
  };
}

/** Where a position of `first` has one of `second` right after it. */
export function followedBy(first: Uint32Array, second: Uint32Array): Uint32Array {
  const [few, many, step] = first.length < second.length ? [first, second, 1] : [second, first, -1];
  let at = 0;
  // Either word's position serves, since both lie in one field.
  return few.filter((position) => many[(at = firstReaching(many, position + step, at))] === position + step);
}

/** The first place, from `start` on, at which a rising list has `least` or more. */
function firstReaching(list: Uint32Array, least: number, start: number): number {
  let at = start;
  while (at < list.length && (list[at] ?? 0) < least) at++;
  return at;
}
