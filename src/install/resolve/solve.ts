// Runs the search as often as it takes to get the solution that disturbs least, or to find every conflict.

import { assertDefined } from "../../platform/collections.js";
import { type DeadEnd, type Need, type Needs, type Problem, SearchTooLong, type Version } from "./problem.js";
import { type Choice, type Outcome, search, type Terms } from "./search.js";

type Chosen<N, V> = Map<string, Choice<N, V>>;
type Variation<N, V> = Pick<Terms<N, V>, "requests" | "fixed" | "refuses" | "isHasty">;

export interface Solution<N, V> {
  /** With conflicts, it has stand-ins for the names that they are about. It is missing if the search gave up. */
  chosen: Chosen<N, V> | undefined;
  conflicts: DeadEnd<N, V>[];
  /** If the search was too long: the names that it spent most on. */
  busiest?: string[];
}

// Each further conflict takes a search of its own, and so does each request that a conflict names.
const mostConflicts = 20;
const mostRequestsChecked = 10;

/**
 * Finds a version for each name that is needed, if there is any way to. No pin moves that could have stayed along with
 * those that do stay. `steps` is the limit for each of the few stages.
 */
export async function solve<N extends Need, V extends Version<N>>(
  problem: Problem<N, V>,
  steps: number,
): Promise<Solution<N, V>> {
  const seen = new Map<string, Map<string, N>>();
  const spent = new Map<string, number>();
  let left = 0;
  // The needs under which names ran out of versions, and how many needs on each had been seen by then.
  let exhausted: { needs: Needs<N>; seenThen: number }[] = [];
  const seenOn = ([{ name }]: Needs<N>) => seen.get(name) ?? new Map<string, N>();

  const attempt: Attempt<N, V> = (variation) =>
    search(problem, {
      ...variation,
      seen,
      spend(name) {
        spent.set(name, (spent.get(name) ?? 0) + 1);
        if (--left < 0) throw new SearchTooLong();
      },
      onDeadEnd: (needs) => exhausted.push({ needs, seenThen: seenOn(needs).size }),
    }).catch((error: unknown) => {
      if (error instanceof SearchTooLong) return undefined;
      throw error;
    });

  const variations: Variation<N, V>[] = [
    // An update first tries to take no package back. Any other change first tries to leave all pins, and so all their
    // sources, alone.
    problem.isUpdate
      ? { refuses: ({ isDowngrade }) => isDowngrade === true }
      : { fixed: (name) => problem.pinned(name) },
    {},
    // If it takes too long to spare the pins, or leads to a package that cannot be read, they move.
    { isHasty: true },
    { refuses: ({ isAvoidable }) => isAvoidable === true },
  ];
  for (;;) {
    exhausted = [];
    let [failing, deadEnd]: [Chosen<N, V>?, DeadEnd<N, V>?] = [];
    for (const [at, variation] of variations.entries()) {
      if (at > 0 && variation.refuses && !failing) break;
      left = steps;
      const outcome = await attempt(variation);
      if (!outcome) continue;
      if ("deadEnd" in outcome) {
        // The first variation leaves versions out, so its dead end proves nothing.
        if (at === 0) continue;
        deadEnd = outcome.deadEnd;
        break;
      }
      left = steps;
      if (!hasFailure(outcome.chosen))
        return { chosen: await withPinsKept(problem, outcome.chosen, attempt), conflicts: [] };
      failing ??= outcome.chosen;
    }
    if (failing) return { chosen: failing, conflicts: [] };
    if (!deadEnd) {
      const names = [...spent].toSorted(([, one], [, other]) => other - one).map(([name]) => name);
      return { chosen: undefined, conflicts: [], busiest: names.slice(0, 5) };
    }
    const solution = await withOtherConflicts(problem, deadEnd, attempt);
    // A need that turned up too late may lead to versions that a dead end did not reckon with.
    const isOutdated = exhausted.some(({ needs, seenThen }) =>
      [...seenOn(needs).values()].slice(seenThen).some((other) => problem.widens(needs, other)),
    );
    if (!isOutdated) return solution;
  }
}

/** Gives undefined at the limit. */
type Attempt<N, V> = (variation: Variation<N, V>) => Promise<Outcome<N, V> | undefined>;

function hasFailure<N, V extends Version<N>>(chosen: Chosen<N, V>): boolean {
  return [...chosen.values()].some(({ version }) => version.isFailure);
}

/** Tries for each pin that has moved whether it could stay. At the limit it settles for what it has. */
async function withPinsKept<N extends Need, V extends Version<N>>(
  problem: Problem<N, V>,
  first: Chosen<N, V>,
  attempt: Attempt<N, V>,
): Promise<Chosen<N, V>> {
  let best = first;
  const hasMoved = (name: string) => {
    const [pin, now] = [problem.pinned(name), best.get(name)?.version];
    return pin !== undefined && now !== undefined && now !== pin;
  };
  const settled = (name: string) =>
    problem.refreshes(name) ? first.get(name)?.version : hasMoved(name) ? undefined : problem.pinned(name);
  const moved = [...first.keys()].filter(hasMoved);
  if (moved.length === 0) return first;

  // A pin must move if it misses a need that only packages without a choice lead to. That takes no search to see.
  const certain = new Set(problem.requests.map(({ name }) => name));
  const mustMove = new Set<string>();
  for (const name of certain) {
    const { version } = assertDefined(first.get(name));
    for (const need of version.isOnly || settled(name) ? version.needs : []) {
      certain.add(need.name);
      if (problem.pinned(need.name)?.meets(need) === false) mustMove.add(need.name);
    }
  }
  for (const name of moved) {
    if (mustMove.has(name) || !hasMoved(name)) continue;
    const outcome = await attempt({ fixed: (one) => (one === name ? problem.pinned(one) : settled(one)) });
    if (!outcome) break;
    if ("chosen" in outcome && !hasFailure(outcome.chosen)) best = outcome.chosen;
  }
  // Only the first search knows why a refreshed package is not at its newest.
  return new Map(
    [...best].map(([name, choice]) => [name, (problem.refreshes(name) && first.get(name)) || choice]),
  );
}

/** Sets aside the names that a conflict is about, and searches again, so that one run reports all that is wrong. */
async function withOtherConflicts<N extends Need, V extends Version<N>>(
  problem: Problem<N, V>,
  first: DeadEnd<N, V>,
  attempt: Attempt<N, V>,
): Promise<Solution<N, V>> {
  const conflicts: DeadEnd<N, V>[] = [];
  const aside = new Set<string>();
  const fixed = (name: string) => (aside.has(name) ? problem.standIn(name) : undefined);
  let outcome: Outcome<N, V> | undefined = { deadEnd: first };
  while (outcome && "deadEnd" in outcome && conflicts.length < mostConflicts) {
    let conflict: DeadEnd<N, V> = outcome.deadEnd;
    // The explanation should name no request that has no part in the conflict.
    for (const spared of conflict.needs.length <= mostRequestsChecked ? conflict.needs : []) {
      const requests: N[] = conflict.needs.filter(({ key }) => key !== spared.key);
      const smaller = requests.length < conflict.needs.length && (await attempt({ requests, fixed }));
      if (smaller && "deadEnd" in smaller) conflict = smaller.deadEnd;
    }
    conflicts.push(conflict);
    for (const name of contestedIn(conflict)) aside.add(name);
    outcome = await attempt({ fixed });
  }
  return { chosen: outcome && "chosen" in outcome ? outcome.chosen : undefined, conflicts };
}

/** A dead end and all that it follows from, each after its causes. */
export function proofOf<N, V>(last: DeadEnd<N, V>): DeadEnd<N, V>[] {
  const proof = new Set<DeadEnd<N, V>>();
  const opened = new Set<DeadEnd<N, V>>();
  const stack = [last];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    if (opened.has(top)) proof.add(assertDefined(stack.pop()));
    else {
      opened.add(top);
      for (const { cause } of top.rejections.toReversed()) if (cause && !opened.has(cause)) stack.push(cause);
    }
  }
  return [...proof];
}

/** Whether a name ran out of versions through what others ask of it, and not through what its versions need. */
export function isContested<N, V>({ rejections }: DeadEnd<N, V>): boolean {
  return rejections.every(({ declared }) => declared.length === 0);
}

/** The names of which a conflict would take a version that there is not, or two at once. */
export function contestedIn<N extends Need, V>(conflict: DeadEnd<N, V>): string[] {
  const names = proofOf(conflict).flatMap((step) =>
    isContested(step)
      ? step.name
      : step.rejections.flatMap(({ declared, cause }) => (cause ? [] : declared.map((need) => need.name))),
  );
  return [...new Set(names)];
}
