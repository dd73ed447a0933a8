// Tells a value that somebody made up from one that an issuer drew at random. Only the value counts: a real key is
// as much a leak in a README or a test as anywhere else.

import { placeholder } from "../platform/secrets.js";

/** Matches these words in lower case, in capitals or capitalised. Chance spells a word in any mix far more often. */
function spellings(words: string): RegExp {
  const forms = words
    .split(" ")
    .flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)]);
  return new RegExp(forms.toSorted((left, right) => right.length - left.length).join("|"), "g");
}

/** Each of these is too long to turn up by chance, so one is enough. */
const labels = spellings("dummy sample testing invalid changeme replace notreal");
/** These only account for their own letters. */
const fillers = spellings(
  "access api bad demo fake for here just key mock not only private real secret test this token valid value",
);
/** Three or more words or numbers, with `-` or `_` between them. */
const phrase = /^(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,14})(?:[-_]+|$)){3,}$/;

/** The shortest run or repeat that counts. Shorter ones are common in random text. */
const shortest = 4;
/** More characters than this, with no pattern to them, could be a secret whatever stands beside them. */
const mostUnexplained = 15;

/** `value` is the part of a token or a key that should be random, so without its issuer's prefix. */
export function isMadeUp(value: string): boolean {
  if (placeholder.test(value) || value.search(labels) >= 0) return true;
  if (/[-_][^-_]+[-_]/.test(value) && phrase.test(value)) return true;
  const isExplained = Array.from(value, (character) => "-_".includes(character));
  for (const [from, to] of patternsIn(value)) isExplained.fill(true, from, to);
  const unexplained = isExplained.filter((one) => !one).length;
  return unexplained <= Math.min(value.length / 3, mostUnexplained);
}

/** The spans that a person would type: words, repeats, and runs such as `0000`, `aBcD` and `a1b2c3`. */
function* patternsIn(value: string): Generator<[from: number, to: number]> {
  for (const { index, 0: word } of value.matchAll(fillers)) yield [index, index + word.length];
  for (let at = 0; at + shortest <= value.length; at++) {
    const first = value.indexOf(value.slice(at, at + shortest));
    if (first === at) continue;
    yield [first, first + shortest];
    yield [at, at + shortest];
  }
  const folded = value.toLowerCase();
  for (const stride of [1, 2, 3]) {
    for (const step of [1, 0, -1]) {
      let from = 0;
      for (let at = stride; at <= folded.length; at++) {
        if (follows(folded.charAt(at - stride), folded.charAt(at), step)) continue;
        if (at - from >= shortest + 2 * (stride - 1)) yield [from, at];
        from = at - stride + 1;
      }
    }
  }
}

/** Digits wrap round, as they do on a keyboard. */
function follows(earlier: string, later: string, step: number): boolean {
  return /\d\d/.test(earlier + later)
    ? (Number(earlier) + step + 10) % 10 === Number(later)
    : earlier.charCodeAt(0) + step === later.charCodeAt(0);
}
