// What the words of a request earn in the fields that hold them.

import { type Entry, isOrdinarySkill } from "./entry.js";
import type { Word } from "./tokens.js";
import { createLocator, type Field, followedBy, type Hit, type WordIndex } from "./word-index.js";

/**
 * Told of each match. Its `points` rank the entry among others. Its `evidence` is the part of them that is unlikely
 * to be chance, and says whether the entry fits at all.
 */
export type Credit = (entry: Entry, field: string, match: string, points: number, evidence: number) => void;

/** The multiplier for a token that only one entry has. Two such words in a description are enough to win. */
export const rarest = 1.5;
/** A handful of entries says little about which words are common, so rarity assumes at least this many. */
const fewestEntries = 20;
/** A phrase is two of the request's words side by side. These weights come on top of those of its words. */
const phraseWeights = { body: 4, elsewhere: 2 };
/** Usual lengths, in words. They are fixed, so that a few entries are scored as they would be among many. */
const usualLengths = { request: 15, description: 20, body: 1000 };
/** How much of their points are evidence: for an everyday word, and for a word that another field has counted. */
const evidenceShares = { everyday: 0.5, repeated: 0.25 };

/** Gives a function that credits `entries` for a request's words. The index may hold other entries too. */
export function createMatcher(
  entries: readonly Entry[],
  index: WordIndex,
): (words: readonly Word[], credit: Credit) => void {
  const total = Math.max(entries.length, fewestEntries);
  const hitsOf = createLocator(index, new Set(entries));
  const rarityOf = (hits: readonly Hit[]) =>
    (rarest * Math.log(1 + total / Math.max(entriesAmong(hits), 1))) / Math.log(1 + total);

  function matchWords(words: ReadonlyMap<string, string>, credit: Credit): void {
    const shared = [...words]
      .flatMap(([token, text]) => {
        const found = index.tokens.get(token);
        if (!found) return [];
        const hits = hitsOf(found.positions);
        const inBodies = rarityOf(hits);
        // Many bodies mention a word that few entries are about, so outside a body both counts matter.
        const rarity = (inBodies + rarityOf(hits.filter(({ field }) => field.form !== "body"))) / 2;
        return { text, hits, rarity, inBodies, isEveryday: found.isEveryday };
      })
      // The rarest tokens come first, because a path earns points only for the first token that it holds.
      .toSorted((left, right) => right.rarity - left.rarity);
    const whole = wholeFields(shared.map(({ hits }) => hits));
    const counted = new Set<Field>();
    for (const { text, hits, rarity, inBodies, isEveryday } of shared) {
      let previous: Entry | undefined;
      for (const { field, count } of hits) {
        if (counted.has(field)) continue;
        if (field.form === "paths") counted.add(field);
        const isBody = field.form === "body";
        const points = field.weight * (isBody ? inBodies : rarity) * shareOf(field, count);
        // Prose repeats its words from field to field. An entry's heavier fields come first.
        const isRepeated = isBody || (field.entry === previous && isOrdinarySkill(field.entry));
        previous = field.entry;
        const share = evidenceShare(isEveryday && (isRepeated || !whole.has(field)), isRepeated);
        credit(field.entry, field.label, text, points, points * share);
      }
    }
  }

  function matchPhrase(first: Word, second: Word, credit: Credit): void {
    const [left, right] = [index.tokens.get(first.token), index.tokens.get(second.token)];
    if (!left || !right || first.token === second.token) return;
    const hits = hitsOf(followedBy(left.positions, right.positions));
    const rarity = rarityOf(hits);
    const share = evidenceShare(left.isEveryday && right.isEveryday, false);
    let previous: Entry | undefined;
    for (const { field, count } of hits) {
      const isBody = field.form === "body";
      if (!isOrdinarySkill(field.entry) || field.form === "paths") continue;
      if (field.entry === previous && !isBody) continue;
      previous = field.entry;
      const points = rarity * (isBody ? phraseWeights.body * shareOf(field, count) : phraseWeights.elsewhere);
      credit(field.entry, "phrases", `${first.text} ${second.text}`, points, points * share);
    }
  }

  return (written, credit) => {
    // A compound such as `DataSource` counts whole if some entry has it, and otherwise by its parts.
    const words = written.flatMap((word) =>
      word.parts.length === 0 || index.tokens.has(word.token) ? word : word.parts,
    );
    const distinct = new Map(words.map(({ token, text }) => [token, text]));
    // A long request, such as a pasted log, shares some words with every entry.
    const trust = Math.min(1, Math.sqrt(usualLengths.request / distinct.size));
    const discounted: Credit = (entry, field, match, points, evidence) =>
      credit(entry, field, match, points, evidence * trust);
    matchWords(distinct, discounted);
    const seen = new Set<string>();
    for (const [at, second] of words.entries()) {
      const first = words[at - 1];
      if (!first || seen.has(`${first.token} ${second.token}`)) continue;
      seen.add(`${first.token} ${second.token}`);
      matchPhrase(first, second, discounted);
    }
  };
}

/** The share of a field's weight that a token earns. A longer text holds more words by chance, as in BM25. */
function shareOf({ form, label, length }: Field, count: number): number {
  if (form === "body") return count / (count + 0.5 + (1.5 * length) / usualLengths.body);
  return label === "description" ? Math.min(1, 4 / (3 + length / usualLengths.description)) : 1;
}

function evidenceShare(isEveryday: boolean, isRepeated: boolean): number {
  if (isRepeated) return isEveryday ? 0 : evidenceShares.repeated;
  return isEveryday ? evidenceShares.everyday : 1;
}

/**
 * The names and descriptions of which the request has every word. That is no chance, even if they are everyday words
 * such as those of `code-review`.
 */
function wholeFields(hitsOfWords: readonly (readonly Hit[])[]): Set<Field> {
  const counts = new Map<Field, number>();
  const whole = new Set<Field>();
  for (const hits of hitsOfWords) {
    for (const { field, count } of hits) {
      if (field.label !== "name" && field.label !== "description") continue;
      const sum = (counts.get(field) ?? 0) + count;
      counts.set(field, sum);
      if (sum >= field.length) whole.add(field);
    }
  }
  return whole;
}

/** Hits come in the order of their entries. */
function entriesAmong(hits: readonly Hit[]): number {
  let count = 0;
  let previous: Entry | undefined;
  for (const { field } of hits) {
    if (field.entry !== previous) count++;
    previous = field.entry;
  }
  return count;
}
