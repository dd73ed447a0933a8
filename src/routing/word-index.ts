// Says where each token occurs. The fields of all entries are laid end to end, and each word gets a position in that
// row. The index is then a few flat arrays, which can be stored and loaded without being parsed.

import type { Entry } from "./entry.js";
import { everydayWords } from "./everyday-words.js";
import { type FieldKind, fieldsOf } from "./fields.js";
import { createTokenizer } from "./tokens.js";

export interface WordIndex {
  entries: readonly Entry[];
  kinds: FieldKind[];
  /** Every token, sorted. */
  tokens: string[];
  numbers: Record<(typeof numberLists)[number], Uint32Array>;
}

export const numberLists = [
  // For each token: 1 if it is an everyday word, and where its part of `positions` ends.
  "isEveryday",
  "tokenEnds",
  // The positions of the first token in rising order, then those of the second, and so on.
  "positions",
  // For each field: its places in `entries` and in `kinds`, its number of words, and the position after its last.
  "fieldEntries",
  "fieldKinds",
  "fieldLengths",
  "fieldEnds",
] as const;

export interface Field extends FieldKind {
  entry: Entry;
  length: number;
  end: number;
}

let everydayTokens: ReadonlySet<string> | undefined;

export function createIndex(entries: readonly Entry[]): WordIndex {
  const tokenize = createTokenizer();
  const places = new Map<string, number[]>();
  const kinds: FieldKind[] = [];
  const fields: { entry: number; kind: number; length: number; end: number }[] = [];
  let position = 0;
  function note(token: string): void {
    const known = places.get(token);
    if (known) known.push(position);
    else places.set(token, [position]);
  }
  for (const [entry, one] of entries.entries()) {
    for (const { texts, ...kind } of fieldsOf(one, tokenize)) {
      const start = position;
      for (const words of texts) {
        for (const { token, parts } of words) {
          note(token);
          for (const part of parts) note(part.token);
          position++;
        }
        // The gap keeps the last word of one text from being next to the first word of another.
        position++;
      }
      const known = kinds.findIndex(({ label }) => label === kind.label);
      const length = position - start - texts.length;
      fields.push({ entry, kind: known < 0 ? kinds.push(kind) - 1 : known, length, end: position });
    }
  }

  const everyday = (everydayTokens ??= new Set(tokenize(everydayWords).map(({ token }) => token)));
  const tokens = [...places.keys()].toSorted();
  const lists = tokens.map((token) => places.get(token) ?? []);
  let total = 0;
  const tokenEnds = Uint32Array.from(lists, ({ length }) => (total += length));
  const positions = new Uint32Array(total);
  for (const [at, list] of lists.entries()) positions.set(list, tokenEnds[at - 1]);
  const column = (key: keyof (typeof fields)[number]) => Uint32Array.from(fields, (field) => field[key]);
  return {
    entries,
    kinds,
    tokens,
    numbers: {
      isEveryday: Uint32Array.from(tokens, (token) => Number(everyday.has(token) || /^\d+$/.test(token))),
      tokenEnds,
      positions,
      fieldEntries: column("entry"),
      fieldKinds: column("kind"),
      fieldLengths: column("length"),
      fieldEnds: column("end"),
    },
  };
}

interface Occurrences {
  positions: Uint32Array;
  isEveryday: boolean;
}

export function lookUp({ tokens, numbers }: WordIndex, token: string): Occurrences | undefined {
  let [low, high] = [0, tokens.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((tokens[middle] ?? "") < token) low = middle + 1;
    else high = middle;
  }
  if (tokens[low] !== token) return undefined;
  return {
    positions: numbers.positions.subarray(numbers.tokenEnds[low - 1] ?? 0, numbers.tokenEnds[low]),
    isEveryday: numbers.isEveryday[low] === 1,
  };
}

/** The positions in `first` that are next to one in `second`, on its left. */
export function followedBy(first: Uint32Array, second: Uint32Array): number[] {
  const found: number[] = [];
  for (let left = 0, right = 0; left < first.length && right < second.length; ) {
    const gap = (second[right] ?? 0) - (first[left] ?? 0);
    if (gap === 1) found.push(first[left] ?? 0);
    if (gap < 1) right++;
    else left++;
  }
  return found;
}

export function fieldsIn({ entries, kinds, numbers }: WordIndex): Field[] {
  const fields: Field[] = [];
  numbers.fieldEnds.forEach((end, at) => {
    const entry = entries[numbers.fieldEntries[at] ?? 0];
    const kind = kinds[numbers.fieldKinds[at] ?? 0];
    const length = numbers.fieldLengths[at] ?? 0;
    if (entry && kind)
      fields.push({ label: kind.label, weight: kind.weight, form: kind.form, entry, length, end });
  });
  return fields;
}

export interface Hit {
  field: Field;
  count: number;
}

/** How many of these rising positions lie in each field of the entries in `among`. */
export function hitsAt(
  positions: ArrayLike<number>,
  fields: readonly Field[],
  among: ReadonlySet<Entry>,
): Hit[] {
  const hits: Hit[] = [];
  for (let at = 0, next = 0; at < positions.length && next < fields.length; next++) {
    const field = fields[next];
    const start = at;
    while (field && at < positions.length && (positions[at] ?? 0) < field.end) at++;
    if (field && at > start && among.has(field.entry)) hits.push({ field, count: at - start });
  }
  return hits;
}
