import type { Entry } from "./entry.js";
import { everydayWords } from "./everyday-words.js";
import { type FieldKind, fieldsOf } from "./fields.js";
import { createTokenizer } from "./tokens.js";
import type { WordIndex } from "./word-index.js";

let everydayTokens: ReadonlySet<string> | undefined;

export function createIndex(entries: readonly Entry[]): WordIndex {
  const tokenize = createTokenizer();
  const kinds: FieldKind[] = [];
  const fields: { entry: number; kind: number; length: number; end: number }[] = [];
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
      const known = kinds.findIndex(({ label }) => label === kind.label);
      const length = position - start - texts.length;
      fields.push({ entry: at, kind: known < 0 ? kinds.push(kind) - 1 : known, length, end: position });
    }
  }
  const everyday = (everydayTokens ??= new Set(tokenize(everydayWords).map(({ token }) => token)));
  const tokens: WordIndex["tokens"] = new Map();
  for (const [token, positions] of places) {
    const isEveryday = everyday.has(token) || /^\d+$/.test(token);
    tokens.set(token, { positions: new Uint32Array(positions), isEveryday });
  }
  const column = (key: keyof (typeof fields)[number]) => Uint32Array.from(fields, (field) => field[key]);
  return {
    entries,
    kinds,
    tokens,
    fields: {
      entries: column("entry"),
      kinds: column("kind"),
      lengths: column("length"),
      ends: column("end"),
    },
  };
}
