import { assertDefined, byBytes, groupBy } from "../platform/collections.js";
import { type Entry, isOfKind, isSpoke, keyOf, kinds, ofKind } from "./entry.js";
import { fieldsOf, nameWeight, type ScoredField } from "./fields.js";
import { createOwnership } from "./ownership.js";
import { createTokenizer, type Word } from "./tokens.js";
import type { RouteKind, RouteReason } from "./types.js";

export interface Scored {
  entry: Entry;
  score: number;
  why: RouteReason[];
}

/** Scores a request and its changed paths. It returns every entry that matches at all, best first. */
export type Ranker = (request: string, paths?: readonly string[], kind?: RouteKind) => Scored[];

/** The fields that hold a token, and the number of different entries that they belong to. */
interface TokenUses {
  places: { entry: Entry; field: ScoredField }[];
  entries: number;
}

const changedPathPoints = 3;
/** The multiplier for a token that only one entry has. Two such words in a description are enough to win. */
const rarest = 1.5;
/** A handful of entries says little about which words are common, so rarity assumes at least this many. */
const fewestEntries = 20;

/** Indexes the entries once, and gives a function that ranks them for any number of requests. */
export function createRanker(entries: readonly Entry[]): Ranker {
  const tokenize = createTokenizer();
  const index = indexOf(entries, tokenize);
  const names = groupBy(entries, ({ name }) => keyOf(name));
  const total = Math.max(entries.length, fewestEntries);
  const rarityOf = (uses: TokenUses) => (rarest * Math.log(1 + total / uses.entries)) / Math.log(1 + total);

  return (request, paths = [], kind) => {
    const reasons = new Map<Entry, RouteReason[]>();
    function add(entry: Entry, field: string, match: string, points: number): void {
      if (!isOfKind(entry, kind)) return;
      const why = reasons.get(entry) ?? [];
      reasons.set(entry, why);
      let reason = why.find((one) => one.field === field);
      if (!reason) why.push((reason = { field, matches: [], points: 0 }));
      if (reason.matches.at(-1) !== match) reason.matches.push(match);
      reason.points += points;
    }

    // A name that is written out, as in "run docs-sync now", means that entry and no other with its words.
    const mentioned = new Set<string>();
    const rest = request.replace(/[^\s,.;:!?"'`()]+/g, (written) => {
      const key = /[-_]/.test(written) ? keyOf(written) : "";
      if (!key.includes("-") || !names.get(key)?.some((entry) => isOfKind(entry, kind))) return written;
      mentioned.add(key);
      return " ";
    });
    for (const key of mentioned)
      for (const entry of assertDefined(names.get(key)))
        add(entry, "name", key, nameWeight * rarest * key.split("-").length);

    // A compound such as `DataSource` counts whole if some entry has it, and otherwise by its parts.
    const words = tokenize(rest).flatMap((word) => (index.has(word.token) ? word : word.parts));
    const shared = [...new Map(words.map(({ token, text }) => [token, text]))]
      .flatMap(([token, text]) => {
        const uses = index.get(token);
        return uses ? { text, places: uses.places, rarity: rarityOf(uses) } : [];
      })
      // The rarest tokens come first, because a path earns points only for the first token that it holds.
      .toSorted((left, right) => right.rarity - left.rarity);
    const counted = new Set<ScoredField>();
    for (const { text, places, rarity } of shared) {
      for (const { entry, field } of places) {
        if (counted.has(field)) continue;
        if (field.countsOnce) counted.add(field);
        add(entry, field.label, text, field.weight * rarity);
      }
    }

    if (paths.length > 0) {
      const ownersOf = createOwnership(ofKind(entries, "skill"));
      const rewarded = new Set<Entry>();
      for (const path of paths) {
        for (const skill of ownersOf(path)) {
          add(skill, "changed paths", path, rewarded.has(skill) ? 0 : changedPathPoints);
          rewarded.add(skill);
        }
      }
    }
    return Array.from(reasons, ([entry, why]) => totalOf(entry, why)).toSorted(bestFirst);
  };
}

function indexOf(entries: readonly Entry[], tokenize: (text: string) => Word[]): Map<string, TokenUses> {
  const index = new Map<string, TokenUses>();
  for (const entry of entries) {
    for (const field of fieldsOf(entry, tokenize)) {
      const place = { entry, field };
      for (const token of field.tokens) {
        let uses = index.get(token);
        if (!uses) index.set(token, (uses = { places: [], entries: 0 }));
        if (uses.places.at(-1)?.entry !== entry) uses.entries++;
        uses.places.push(place);
      }
    }
  }
  return index;
}

/** Rounds to the two decimals that are shown, so that sums that look equal do tie. */
export function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}

function totalOf(entry: Entry, why: RouteReason[]): Scored {
  let score = 0;
  for (const reason of why) score += reason.points = rounded(reason.points);
  return { entry, score: rounded(score), why: why.toSorted((left, right) => right.points - left.points) };
}

export function bestFirst(left: Scored, right: Scored): number {
  return right.score - left.score || byPrecedence(left.entry, right.entry);
}

function byPrecedence(left: Entry, right: Entry): number {
  return (
    kinds.indexOf(left.kind) - kinds.indexOf(right.kind) ||
    Number(isSpoke(right)) - Number(isSpoke(left)) ||
    byBytes(left.name, right.name)
  );
}
