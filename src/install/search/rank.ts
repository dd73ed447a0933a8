import { normaliseName } from "../../manifest/names.js";
import { nameFit, nameFits, nearest } from "../../platform/spelling.js";
import type { Entry, Skill } from "../../routing/entry.js";
import { createRanker } from "../../routing/score.js";
import { createTokenizer } from "../../routing/tokens.js";

export interface Searchable {
  name: string;
  description: string | null;
  body?: string | undefined;
  /** Set if someone else has found that it matches, so that it is kept even if none of its words do. */
  isMatch?: boolean;
}

/** A shorter word is a part of too many names, and one slip away from too many others. */
const shortestPart = 3;

/**
 * Returns the packages that match, best first, and the word that was put in for each mistyped one. A name that holds
 * all that was typed comes before the router's order, since a person who searches often knows the name.
 */
export function rankPackages<T extends Searchable>(
  packages: readonly T[],
  typed: readonly string[],
): { ranked: T[]; corrections: Map<string, string> } {
  const entries = packages.map(entryOf);
  const rank = createRanker(entries);
  const names = packages.flatMap(({ name, isMatch }) => (isMatch ? [] : name));
  const nameWords = [...new Set(names.flatMap((name) => name.split("-")))];
  const tokenize = createTokenizer();
  const corrections = new Map<string, string>();
  const completions: string[] = [];
  for (const word of typed) {
    const plain = normaliseName(word);
    if (plain.length < shortestPart || tokenize(word).length === 0) continue;
    // Every word of a mistyped name but one may be known, so such a name is corrected as a whole.
    const isCompound = plain.includes("-");
    const fields = isCompound ? [] : rank(word).flatMap(({ why }) => why.map(({ field }) => field));
    // A body may well mention `kube`, and yet the packages that are called kubernetes are meant.
    if (fields.some((field) => field === "name" || field === "description")) continue;
    completions.push(...nameWords.filter((one) => one.includes(plain)));
    if (fields.length > 0 || names.some((name) => name.includes(plain))) continue;
    const meant = nearest(plain, isCompound ? names : [...names, ...nameWords]);
    if (meant !== undefined) corrections.set(word, meant);
  }
  const words = typed.map((word) => corrections.get(word) ?? word);
  const scored = rank([...words, ...completions].join(" "));
  const scores = new Map<Entry | undefined, number>(scored.map(({ entry, score }) => [entry, score]));
  const whole = normaliseName(words.join(" "));
  const ranked = packages
    .map((one, at) => {
      const fit = nameFit(whole, one.name);
      const isNamed = fit <= nameFits.words || (whole.length >= shortestPart && fit < nameFits.none);
      const score = scores.get(entries[at]);
      const tier = isNamed ? Math.min(fit, nameFits.inside) : nameFits.inside;
      return { one, tier, score: score ?? 0, matches: isNamed || score !== undefined || one.isMatch };
    })
    .filter(({ matches }) => matches)
    .toSorted((left, right) => left.tier - right.tier || right.score - left.score);
  return { ranked: ranked.map(({ one }) => one), corrections };
}

function entryOf({ name, description, body }: Searchable): Skill {
  return {
    kind: "skill",
    name,
    description: description ?? "",
    ...(body === undefined ? {} : { body }),
    whenToUse: [],
    isManual: false,
    contract: {},
    file: "",
    path: "",
    extension: undefined,
  };
}
