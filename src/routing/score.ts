import { assertDefined, byBytes, groupBy } from "../platform/collections.js";
import { belongTogether, type Entry, isOfKind, isSpoke, keyOf, kinds, ofKind } from "./entry.js";
import { nameWeight } from "./fields.js";
import { createIndex } from "./indexing.js";
import { createMatcher, rarest } from "./matches.js";
import { createOwnership } from "./ownership.js";
import { addUp, credit, type Scored, type Tally } from "./tally.js";
import { createTokenizer } from "./tokens.js";
import type { RouteKind } from "./types.js";

export type { Scored };

/** Scores a request and its changed paths. It returns every entry that matches at all, best first. */
export type Ranker = (request: string, paths?: readonly string[], kind?: RouteKind) => Scored[];

const changedPathPoints = 3;
/** Each word of a name that is written out earns more than it could in any other entry's name and description. */
const mentionWeight = 3 * nameWeight;
/** A workflow stands in for its own skill if it scores this share of what the skill does. */
const workflowShare = 0.5;
export const standInField = "its skill";

/** Gives a function that ranks the entries for any number of requests. An index that is given must hold them all. */
export function createRanker(entries: readonly Entry[], index = createIndex(entries)): Ranker {
  const tokenize = createTokenizer();
  const match = createMatcher(entries, index);
  let names: Map<string, Entry[]> | undefined;
  const named = (key: string) => (names ??= groupBy(entries, ({ name }) => keyOf(name))).get(key) ?? [];

  return (request, paths = [], kind) => {
    const tally: Tally = new Map();

    // A name that is written out, as in "run docs-sync now", means that entry and no other with its words.
    const mentioned = new Set<string>();
    const rest = request.replace(/[^\s,.;:!?"'`()]+/g, (written) => {
      const key = /[-_]/.test(written) ? keyOf(written) : "";
      if (!key.includes("-") || !named(key).some((entry) => isOfKind(entry, kind))) return written;
      mentioned.add(key);
      return " ";
    });
    for (const key of mentioned) {
      const points = mentionWeight * rarest * key.split("-").length;
      for (const entry of named(key)) credit(tally, entry, "name", key, points);
    }
    match(tokenize(rest), tally);
    if (paths.length > 0) creditOwners(entries, paths, tally);
    const matching = [...tally.values()].filter(({ entry }) => isOfKind(entry, kind));
    matching.forEach(addUp);
    return withWorkflowsFirst(matching.toSorted(bestFirst));
  };
}

function creditOwners(entries: readonly Entry[], paths: readonly string[], tally: Tally): void {
  const ownersOf = createOwnership(ofKind(entries, "skill"));
  const rewarded = new Set<Entry>();
  for (const path of paths) {
    for (const skill of ownersOf(path)) {
      const points = rewarded.has(skill) ? 0 : changedPathPoints;
      credit(tally, skill, "changed paths", path, points);
      rewarded.add(skill);
    }
  }
}

/**
 * A skill has more text than a workflow, and so outscores the workflows that run on it. Yet a workflow's briefing
 * has that skill's duties too. So the best workflow of the best skill gets its score, and with that wins the tie.
 */
function withWorkflowsFirst(ranked: Scored[]): Scored[] {
  const [best] = ranked;
  if (best?.entry.kind !== "skill") return ranked;
  const at = ranked.findIndex(
    ({ entry, score }) =>
      score >= best.score * workflowShare && entry.kind === "workflow" && belongTogether(entry, best.entry),
  );
  if (at < 0) return ranked;
  const raised = assertDefined(ranked[at]);
  raised.why.push({ field: standInField, matches: [best.entry.name], points: best.score - raised.score });
  raised.evidence = Math.max(raised.evidence, best.evidence);
  addUp(raised);
  return [raised, ...ranked.toSpliced(at, 1)];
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
