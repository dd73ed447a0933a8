// What the words of a request earn in the fields that hold them.

import { type Entry, isOrdinarySkill } from "./entry.js";
import { credit, type Tally } from "./tally.js";
import type { Word } from "./tokens.js";
import { createLocator, followedBy, type Hit, type Hits, type WordIndex } from "./word-index.js";

/** The multiplier for a token that only one entry has. Two such words in a description are enough to win. */
export const rarest = 1.5;
/** A handful of entries says little about which words are common, so rarity assumes at least this many. */
export const fewestEntries = 20;
/** A phrase is two of the request's words side by side. These weights come on top of those of its words. */
const phraseWeights = { body: 4, head: 2 };
/** Usual lengths, in words. They are fixed, so that a few entries are scored as they would be among many. */
const usualLengths = { request: 15, description: 20, body: 1000 };
/** How much of their points are evidence: for an everyday word, and for a word that another field has counted. */
const evidenceShares = { everyday: 0.5, repeated: 0.25 };

/** A word or a phrase of the request, and where it is found. */
interface Term extends Hits {
  text: string;
  isEveryday: boolean;
  rarity: number;
  headRarity: number;
}

/** Gives a function that credits `entries` for a request's words. The index may hold other entries too. */
export function createMatcher(
  entries: readonly Entry[],
  index: WordIndex,
): (words: readonly Word[], tally: Tally) => void {
  const locate = createLocator(index, new Set(entries));
  const total = Math.max(entries.length, fewestEntries);
  const rarityAmong = (count: number) => (rarest * Math.log(1 + total / (count || 1))) / Math.log(1 + total);
  function termOf(text: string, positions: Uint32Array, isEveryday: boolean): Term {
    const hits = locate(positions);
    const rarity = rarityAmong(hits.entries);
    // Many bodies mention a word that few entries are about, so outside a body both counts matter.
    return { ...hits, text, isEveryday, rarity, headRarity: (rarity + rarityAmong(hits.heads)) / 2 };
  }

  return (written, tally) => {
    // A compound such as `DataSource` counts whole if some entry has it, and otherwise by its parts.
    const request = written.flatMap((word) =>
      word.parts.length === 0 || index.tokens.has(word.token) ? word : word.parts,
    );
    const words = new Map<string, Term>();
    const phrases = new Map<string, Term>();
    for (const [at, { token, text }] of request.entries()) {
      const found = index.tokens.get(token);
      if (found && !words.has(token)) words.set(token, termOf(text, found.positions, found.isEveryday));
      const previous = request[at - 1];
      const before = previous?.token === token ? undefined : previous && index.tokens.get(previous.token);
      const pair = `${previous?.token} ${token}`;
      if (!found || !before || phrases.has(pair)) continue;
      const positions = followedBy(before.positions, found.positions);
      phrases.set(
        pair,
        termOf(`${previous?.text} ${text}`, positions, before.isEveryday && found.isEveryday),
      );
    }
    // A long request, such as a pasted log, shares some words with every entry.
    const trust = Math.min(
      1,
      Math.sqrt(usualLengths.request / new Set(request.map(({ token }) => token)).size),
    );
    // The rarest words come first, because a path earns points only for the first word that it holds.
    const rarestFirst = [...words.values()].toSorted((left, right) => right.headRarity - left.headRarity);
    creditHeads(rarestFirst, trust, tally);
    for (const phrase of phrases.values()) creditPhrase(phrase, trust, tally);
    creditBodies(rarestFirst, trust, tally);
  };
}

function creditHeads(words: readonly Term[], trust: number, tally: Tally): void {
  const matched = new Map<number, number>();
  for (const { inHeads } of words)
    inHeads.forEach(({ field, count }) => matched.set(field, (matched.get(field) ?? 0) + count));
  const countedPaths = new Set<number>();
  for (const { text, inHeads, headRarity, isEveryday } of words) {
    inHeads.forEach(({ field, entry, kind, length }, at) => {
      if (countedPaths.has(field)) return;
      if (kind.form === "paths") countedPaths.add(field);
      const isDescription = kind.label === "description";
      // A longer text holds more words by chance, as in BM25.
      const damping = isDescription ? Math.min(1, 4 / (3 + length / usualLengths.description)) : 1;
      const points = kind.weight * headRarity * damping;
      // It is no chance if the request has every word of a name, even everyday ones such as those of `code-review`.
      const isWhole = (isDescription || kind.label === "name") && (matched.get(field) ?? 0) >= length;
      // Prose repeats its words from field to field. An entry's heavier fields come first.
      const isRepeated = inHeads[at - 1]?.entry === entry && isOrdinarySkill(entry);
      const share = evidenceShare(isEveryday && (isRepeated || !isWhole), isRepeated);
      credit(tally, entry, kind.label, text, points, points * share * trust);
    });
  }
}

function creditPhrase(
  { text, inHeads, inBodies, rarity, isEveryday }: Term,
  trust: number,
  tally: Tally,
): void {
  const share = evidenceShare(isEveryday, false) * trust;
  const earn = (entry: Entry, weight: number) =>
    credit(tally, entry, "phrases", text, weight * rarity, weight * rarity * share);
  const having = inHeads.filter(({ entry, kind }) => kind.form !== "paths" && isOrdinarySkill(entry));
  for (const entry of new Set(having.map((hit) => hit.entry))) earn(entry, phraseWeights.head);
  for (const hit of inBodies) earn(hit.entry, phraseWeights.body * saturation(hit));
}

function creditBodies(words: readonly Term[], trust: number, tally: Tally): void {
  const earn = ({ text, rarity, isEveryday }: Term, hits: readonly Hit[]) => {
    const share = evidenceShare(isEveryday, true) * trust;
    hits.forEach((hit) => {
      const points = hit.kind.weight * rarity * saturation(hit);
      credit(tally, hit.entry, hit.kind.label, text, points, points * share);
    });
  };
  for (const word of words) if (!word.isEveryday) earn(word, word.inBodies);
  // Nearly every body has some everyday word. That alone makes a match only if there is no other.
  const isOnlyMatch = tally.size === 0;
  for (const word of words)
    if (word.isEveryday)
      earn(
        word,
        word.inBodies.filter((hit) => isOnlyMatch || tally.has(hit.entry)),
      );
}

/** The share of a body's weight that a term earns. As in BM25, it grows with its count, and falls with the length. */
function saturation({ count, length }: Hit): number {
  return count / (count + 0.5 + (1.5 * length) / usualLengths.body);
}

function evidenceShare(isEveryday: boolean, isRepeated: boolean): number {
  if (isRepeated) return isEveryday ? 0 : evidenceShares.repeated;
  return isEveryday ? evidenceShares.everyday : 1;
}
