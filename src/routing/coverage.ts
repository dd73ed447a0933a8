import { overLimit } from "../manifest/limits.js";
import { assertDefined } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { handoffsOf } from "./briefing.js";
import { createRouter, type Decision } from "./decide.js";
import { belongTogether, type Entry, idOf, keyOf, ofKind, ownSkillKeys, targetOf } from "./entry.js";
import { standInField } from "./score.js";
import { rounded } from "./tally.js";
import { createTokenizer } from "./tokens.js";
import type { Coverage } from "./types.js";
import type { WordIndex } from "./word-index.js";

/** Each entry is scored against all others, so the work grows with the square of their number. */
const mostEntries = 2000;
/**
 * Only this many similar entries are named for each, since a hundred alike would print thousands of lines.
 */
const nearest = 5;
/** Near duplicates are looked for only among this many best matches, since a duplicate always scores high. */
const compared = 50;
/** Two descriptions are near duplicates if they have this share of their tokens in common. */
const leastSimilarity = 0.7;

/** Routes each entry's own name and description, and reports those that do not lead back to the entry. */
export async function coverageOf(
  entries: readonly Entry[],
  index: WordIndex,
  signal: AbortSignal | undefined,
): Promise<Coverage> {
  if (entries.length > mostEntries) throw overLimit("The project", `${mostEntries} entries for --coverage`);
  const route = createRouter(entries, index);
  const tokenize = createTokenizer();
  const tokens = new Map(
    entries.map((one) => [one, new Set(tokenize(one.description).map(({ token }) => token))]),
  );
  const unreachable: Coverage["unreachable"] = [];
  const misses: Coverage["misses"] = [];
  const pairs = new Map<string, Coverage["nearDuplicates"][number]>();
  for (const entry of entries) {
    await yieldIfDue(signal);
    const tries = {
      name: route({ request: entry.name }),
      description: route({ request: entry.description }),
    };
    const failed = (["name", "description"] as const).filter((by) => !reaches(tries[by], entry));
    if (failed.length === 2) unreachable.push(targetOf(entry));
    for (const by of failed) {
      const { outcome, winner, rivals } = tries[by];
      const instead = (winner ? [winner] : rivals.filter((rival) => rival !== entry)).slice(0, nearest);
      misses.push({ ...targetOf(entry), by, outcome, instead: instead.map(targetOf) });
    }
    const alike = tries.description.candidates
      .slice(0, compared)
      .map(({ entry: other }) => ({
        other,
        share: similarity(assertDefined(tokens.get(entry)), assertDefined(tokens.get(other))),
      }))
      .filter(
        ({ other, share }) => share >= leastSimilarity && other !== entry && !belongTogether(entry, other),
      );
    for (const { other, share } of alike.slice(0, nearest)) {
      const key = JSON.stringify([idOf(entry), idOf(other)].toSorted());
      if (!pairs.has(key))
        pairs.set(key, { entries: [targetOf(entry), targetOf(other)], similarity: rounded(share) });
    }
  }
  const used = new Set(
    ofKind(entries, "workflow").flatMap((one) => [...ownSkillKeys(one), ...handoffsOf(one).map(keyOf)]),
  );
  return {
    checked: entries.length,
    unreachable,
    misses,
    nearDuplicates: [...pairs.values()],
    unusedSkills: ofKind(entries, "skill").flatMap(({ name }) => (used.has(keyOf(name)) ? [] : name)),
  };
}

/** A skill that scores best is reached, even if its workflow then stands in for it. */
function reaches({ winner, candidates: [best, second] }: Decision, entry: Entry): boolean {
  const isStoodInFor =
    second?.entry === entry && best?.why.some(({ field }) => field === standInField) === true;
  return winner === entry || (winner !== undefined && isStoodInFor);
}

function similarity(left: ReadonlySet<string>, right: ReadonlySet<string>): number {
  let shared = 0;
  for (const token of left) if (right.has(token)) shared++;
  return shared === 0 ? 0 : shared / (left.size + right.size - shared);
}
