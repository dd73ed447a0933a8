import leven from "leven";

/** The known word that `typed` is probably a misspelling of. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  const most = typed.length > 5 ? 2 : 1;
  const distanceTo = (word: string) => distance(typed.toLowerCase(), word.toLowerCase());
  return [...known]
    .filter((word) => Math.abs(word.length - typed.length) <= most && distanceTo(word) <= most)
    .toSorted((left, right) => distanceTo(left) - distanceTo(right))[0];
}

/** Two neighbours that have changed places are one slip of the fingers, though they take two edits. */
function distance(typed: string, word: string): number {
  const edits = leven(typed, word);
  const at = typed.split("").findIndex((letter, index) => letter !== word[index]);
  const swapped = typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2);
  return edits === 2 && swapped === word ? 1 : edits;
}

/** A "Did you mean" sentence to start a hint with, or an empty text if no known word is near. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const word = nearest(typed, known);
  return word === undefined ? "" : `Did you mean ${word}? `;
}

/** The ways in which a name can hold what was typed, best first. */
export const nameFits = { exact: 0, words: 1, start: 2, inside: 3, none: 4 } as const;

/** Both must be in the plain form of a name: in lower case, with hyphens between words. */
export function nameFit(typed: string, name: string): number {
  if (name === typed) return nameFits.exact;
  if (`-${name}-`.includes(`-${typed}-`)) return nameFits.words;
  if (`-${name}`.includes(`-${typed}`)) return nameFits.start;
  return name.includes(typed) ? nameFits.inside : nameFits.none;
}
