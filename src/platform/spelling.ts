import leven from "leven";

/** The known word that `typed` is probably a misspelling of. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  const most = typed.length > 5 ? 2 : 1;
  const distanceTo = (word: string) => leven(typed.toLowerCase(), word.toLowerCase());
  return [...known]
    .filter((word) => Math.abs(word.length - typed.length) <= most && distanceTo(word) <= most)
    .toSorted((left, right) => distanceTo(left) - distanceTo(right))[0];
}

/** A "Did you mean" sentence to start a hint with, or an empty text if no known word is near. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const word = nearest(typed, known);
  return word === undefined ? "" : `Did you mean ${word}? `;
}
