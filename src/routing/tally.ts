import type { Entry } from "./entry.js";
import type { RouteReason } from "./types.js";

export interface Scored {
  entry: Entry;
  /** How well it matches, compared with other entries. */
  score: number;
  /** The part of the score that is unlikely to be chance. It says whether the entry fits at all. */
  evidence: number;
  why: RouteReason[];
}

/** What each entry has earned so far for one request. */
export type Tally = Map<Entry, Scored>;

export function credit(
  tally: Tally,
  entry: Entry,
  field: string,
  match: string,
  points: number,
  evidence = points,
): void {
  const scored = tally.get(entry);
  if (!scored) {
    tally.set(entry, { entry, score: 0, evidence, why: [{ field, matches: [match], points }] });
    return;
  }
  scored.evidence += evidence;
  const reason = scored.why.find((one) => one.field === field);
  if (reason) {
    if (reason.matches.at(-1) !== match) reason.matches.push(match);
    reason.points += points;
  } else scored.why.push({ field, matches: [match], points });
}

/** Sets the score to the sum of the reasons as they are shown, and puts the weightiest reason first. */
export function addUp(scored: Scored): void {
  scored.score = rounded(scored.why.reduce(addReason, 0));
  scored.evidence = rounded(scored.evidence);
  if (scored.why.length > 1) scored.why.sort((left, right) => right.points - left.points);
}

function addReason(sum: number, reason: RouteReason): number {
  return sum + (reason.points = rounded(reason.points));
}

/** Rounds to the two decimals that are shown, so that sums that look equal do tie. */
export function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
