import { groupBy } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { belongTogether, type Entry, isOfKind, isOrdinarySkill, keyOf, kinds } from "./entry.js";
import { fewestEntries } from "./matches.js";
import { bestFirst, createRanker, type Ranker, type Scored } from "./score.js";
import { createTokenizer } from "./tokens.js";
import type { RouteKind, RouteOutcome } from "./types.js";
import type { WordIndex } from "./word-index.js";

interface Question {
  request: string;
  kind?: RouteKind | undefined;
  /** The changed paths, relative to the project's root. */
  paths?: readonly string[] | undefined;
  /**
   * The request is a prompt meant for the agent, so a short reply such as "go" is not taken for a name's
   * prefix.
   */
  isFromHook?: boolean | undefined;
}

export interface Decision {
  outcome: RouteOutcome;
  winner: Entry | undefined;
  candidates: Scored[];
  rivals: Entry[];
}

/** With less evidence than this nothing wins, and the catalog is shown. */
const leastEvidence = 10;
/** A candidate with this share of the best score makes the result ambiguous. */
const rivalShare = 0.8;
/** People say what they want before or after what they paste, so only this much of each end is read. */
const endCharacters = 4000;
/** The fixed score of a match by name. Entries with that name are then the only candidates. */
const nameScore = 100;

/** Gives a function that picks an entry for a request: by its name, by a prefix of one name, or else by score. */
export function createRouter(entries: readonly Entry[], index?: WordIndex): (question: Question) => Decision {
  const keys = entries.map(({ name }) => keyOf(name));
  let rank: Ranker | undefined;

  return (question) => {
    const { request, kind } = withKind(question);
    const key = keyOf(request);
    const started = entries.filter((entry, at) => keys[at]?.startsWith(key) && isOfKind(entry, kind));
    const names = groupBy(started, ({ name }) => keyOf(name));
    const exact = names.get(key);
    if (exact) return byName("exact", request, exact);
    if (key !== "" && !question.isFromHook && names.size === 1) return byName("prefix", request, started);
    rank ??= createRanker(entries, index);
    const candidates = rank(request, question.paths, kind);
    const [best] = candidates;
    if (best && best.evidence >= evidenceNeeded(best.entry, request, entries.length))
      return byScore(best, candidates);
    return { outcome: "catalog", winner: undefined, candidates, rivals: [] };
  };
}

/** Every token that routing this request may look up. */
export function tokensOf(request: string): string[] {
  const words = createTokenizer()(endsOf(request));
  return [...new Set(words.flatMap((word) => [word, ...word.parts]).map(({ token }) => token))];
}

function endsOf(request: string): string {
  return request.length > 2 * endCharacters
    ? `${request.slice(0, endCharacters)}\n${request.slice(-endCharacters)}`
    : request;
}

/** Turns a prefix such as `skill:` on the request into the kind to look for. */
function withKind({ request, kind }: Question): Question {
  const text = endsOf(request).trim();
  const written = kinds.find((one) => text.slice(0, one.length + 1).toLowerCase() === `${one}:`);
  if (!written) return { request: text, kind };
  if (kind !== undefined && kind !== written)
    throw new SkillpmError(
      "usage",
      `The request starts with ${written}:, but --kind is ${kind}.`,
      "Drop one.",
    );
  return { request: text.slice(written.length + 1).trim(), kind: written };
}

function byName(outcome: "exact" | "prefix", request: string, namesakes: readonly Entry[]): Decision {
  const why = [{ field: `${outcome} name`, matches: [request], points: nameScore }];
  const candidates = namesakes
    .map((entry) => ({ entry, score: nameScore, evidence: nameScore, why }))
    .toSorted(bestFirst);
  return { outcome, winner: candidates[0]?.entry, candidates, rivals: [] };
}

/**
 * The best of many chance matches grows with the root of the logarithm of their number, and so must the evidence. That
 * is not so for a request that has the first word of the skill's name, which mostly is its subject.
 */
function evidenceNeeded(entry: Entry, request: string, count: number): number {
  const [subject] = tokensOf(entry.name);
  if (!isOrdinarySkill(entry) || subject === undefined || tokensOf(request).includes(subject))
    return leastEvidence;
  return leastEvidence * Math.sqrt(Math.log(Math.max(count, fewestEntries)) / Math.log(fewestEntries));
}

function byScore(best: Scored, candidates: Scored[]): Decision {
  // Scores are compared in hundredths, so that rounding errors cannot drop a rival that has exactly 20% less.
  const least = Math.round(best.score * 100) * rivalShare - 0.01;
  const rivals = candidates
    .filter(({ entry, score }) => score * 100 >= least && !belongTogether(best.entry, entry))
    .map(({ entry }) => entry);
  return rivals.length > 1
    ? { outcome: "ambiguous", winner: undefined, candidates, rivals }
    : { outcome: "scored", winner: best.entry, candidates, rivals: [] };
}
