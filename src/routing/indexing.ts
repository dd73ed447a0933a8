import type { Entry } from "./entry.js";
import { everydayWords } from "./everyday-words.js";
import { fieldsOf } from "./fields.js";
import { createTokenizer } from "./tokens.js";
import type { WordIndex } from "./word-index.js";

let everydayTokens: ReadonlySet<string> | undefined;

export function createIndex(entries: readonly Entry[]): WordIndex {
  const tokenize = createTokenizer();
  const index: WordIndex = {
    entries,
    kinds: [],
    fields: { entries: [], kinds: [], lengths: [], ends: [] },
    tokens: new Map(),
  };
  const places = new Map<string, number[]>();
  let position = 0;
  function note(token: string): void {
    const known = places.get(token);
    if (known) known.push(position);
    else places.set(token, [position]);
  }
  for (const [at, entry] of entries.entries()) {
    for (const { texts, ...kind } of fieldsOf(entry, tokenize)) {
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
      const known = index.kinds.findIndex(({ label }) => label === kind.label);
      index.fields.entries.push(at);
      index.fields.kinds.push(known < 0 ? index.kinds.push(kind) - 1 : known);
      index.fields.lengths.push(position - start - texts.length);
      index.fields.ends.push(position);
    }
  }
  const everyday = (everydayTokens ??= new Set(tokenize(everydayWords).map(({ token }) => token)));
  for (const [token, positions] of places) {
    const isEveryday = everyday.has(token) || /^\d+$/.test(token);
    index.tokens.set(token, { positions: new Uint32Array(positions), isEveryday });
  }
  return index;
}
