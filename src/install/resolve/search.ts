// Chooses one version for each name. At a dead end it learns why, and goes back to the last choice that had a part in
// that. It uses no recursion, and where nothing conflicts it looks at each name and each need once.

import { assertDefined } from "../../platform/collections.js";
import { newAgenda, type Rank, ranks } from "./agenda.js";
import type { DeadEnd, Need, Needs, Problem, Rejection, Version } from "./problem.js";

/** How one search differs from others of the same problem. */
export interface Terms<N, V> {
  /** Some of the project's requests, in the place of all. */
  requests?: readonly N[];
  /** The only version that a name may have, if it is needed at all. */
  fixed?: (name: string) => V | undefined;
  /** Leaves versions out. A dead end then proves nothing of the whole problem. */
  refuses?: (version: V) => boolean;
  /** Whether a pin gives way to the first version that it does not suit, without a look at older ones. */
  isHasty?: boolean;
  /** Every need that any search has come across, by name and key. This search adds to it. */
  seen: Map<string, Map<string, N>>;
  /** Is told of each step, and throws to end the search. */
  spend: (name: string) => void;
  /** Is told that no version of a name would do under these needs. */
  onDeadEnd: (needs: Needs<N>) => void;
}

export interface Choice<N, V> {
  version: V;
  /** The versions that would have been better. */
  rejections: readonly Rejection<N, V>[];
}

export type Outcome<N, V> = { chosen: Map<string, Choice<N, V>> } | { deadEnd: DeadEnd<N, V> };

/** One name's turn. Its level is its place among the turns. */
interface Turn<N, V> {
  name: string;
  level: number;
  needs: Needs<N>;
  versions: AsyncIterator<V>;
  rejections: Rejection<N, V>[];
  version?: V | undefined;
  /** The needs that its version was the first to declare. */
  added: N[];
  rewindAgenda: () => void;
}

const projectLevel = -1;

export async function search<N extends Need, V extends Version<N>>(
  problem: Problem<N, V>,
  { requests = problem.requests, fixed, refuses, isHasty, seen, spend, onDeadEnd }: Terms<N, V>,
): Promise<Outcome<N, V>> {
  const turns: Turn<N, V>[] = [];
  const decided = new Map<string, Turn<N, V>>();
  const needsOn = new Map<string, [N, ...N[]]>();
  const levels = new Map<string, number>();
  const unprepared = new Set<string>();
  // A dead end is filed under whatever could complete it: the keys of its needs, and the names of its unmet ones.
  const [byNeed, byUnmet] = [new Map<string, DeadEnd<N, V>[]>(), new Map<string, DeadEnd<N, V>[]>()];
  const isOpen = (name: string) => needsOn.has(name) && !decided.has(name);
  const agenda = newAgenda(rankOf, isOpen);

  function rankOf(name: string, version = problem.pinned(name)): Rank {
    if (problem.refreshes(name)) return ranks.refreshed;
    const isPin = version !== undefined && version === problem.pinned(name);
    return isPin && needsOn.get(name)?.every((need) => version.meets(need)) ? ranks.pinned : ranks.other;
  }

  function see(need: N): void {
    const known = seen.get(need.name) ?? new Map<string, N>();
    if (!known.has(need.key)) seen.set(need.name, known.set(need.key, need));
  }

  /** Returns those that are new. */
  function addNeeds(needs: readonly N[], level: number): N[] {
    return needs.filter((need) => {
      if (levels.has(need.key)) return false;
      levels.set(need.key, level);
      unprepared.add(need.name);
      if (file(needsOn, need.name, need) === 1) agenda.add(need.name);
      return true;
    });
  }

  /** Takes back the version of the turn at this level, and all later turns. Returns that turn. */
  function goBackTo(level: number): Turn<N, V> {
    for (const turn of turns.splice(level).toReversed()) {
      for (const { name, key } of turn.added) {
        levels.delete(key);
        const needs = assertDefined(needsOn.get(name));
        if (needs.length === 1) needsOn.delete(name);
        else needs.pop();
      }
      decided.delete(turn.name);
      if (turn.level !== level) continue;
      turn.rewindAgenda();
      return turn;
    }
    throw new Error("The search went back to a turn that it never took.");
  }

  async function* versionsFor(needs: Needs<N>, rulesOut: (sketch: V) => boolean): AsyncGenerator<V> {
    const [{ name }] = needs;
    const only = fixed?.(name);
    if (only) return yield only;
    yield* problem.versions(needs, rulesOut);
    for (const other of seen.get(name)?.values() ?? [])
      if (problem.widens(needs, other)) yield* problem.versions([...needs, other], rulesOut);
  }

  async function begin(name: string): Promise<Turn<N, V>> {
    const isFetched = (one: string) => isOpen(one) && !fixed?.(one) && rankOf(one) !== ranks.pinned;
    if (unprepared.has(name) && isFetched(name)) {
      const open = [...unprepared].filter(isFetched).map((one) => assertDefined(needsOn.get(one)));
      unprepared.clear();
      await problem.prepare(open);
    }
    const needs: Needs<N> = [...assertDefined(needsOn.get(name))];
    const turn: Turn<N, V> = {
      name,
      level: turns.length,
      needs,
      versions: versionsFor(needs, (sketch) => rejects(turn, sketch)),
      rejections: [],
      added: [],
      rewindAgenda: agenda.mark(),
    };
    return turn;
  }

  function misses(need: N): boolean {
    return decided.get(need.name)?.version?.meets(need) === false;
  }

  /** A dependency gives way to a package that needs another version of it, unless it ranks higher. It does so once. */
  function givesWay(name: string, turn: Turn<N, V>, version: V): boolean {
    if (fixed?.(name) || agenda.isPostponed(name, turn.name)) return false;
    const [own, other] = [rankOf(name, decided.get(name)?.version), rankOf(turn.name, version)];
    return own === ranks.pinned ? isHasty === true || other < own : other <= own;
  }

  /** Notes why, if it does. */
  function rejects(turn: Turn<N, V>, version: V): boolean {
    const rejection = objectionTo(turn, version);
    if (rejection) turn.rejections.push(rejection);
    return rejection !== undefined;
  }

  function objectionTo(turn: Turn<N, V>, version: V): Rejection<N, V> | undefined {
    const { name } = turn;
    spend(name);
    const missed = turn.needs.find((need) => !version.meets(need));
    if (missed) return { version, missed, declared: [] };
    if (refuses?.(version)) return { version, declared: [] };
    for (const need of version.needs) see(need);
    const own = new Set(version.needs.map(({ key }) => key));
    const learnt = [byUnmet.get(name), ...version.needs.map(({ key }) => byNeed.get(key))];
    for (const deadEnd of learnt.flatMap((some) => some ?? [])) {
      spend(name);
      const isComplete =
        deadEnd.needs.every(({ key }) => levels.has(key) || own.has(key)) &&
        deadEnd.unmet.every((need) => (need.name === name ? !version.meets(need) : misses(need)));
      if (isComplete) return leadingTo(deadEnd, version);
    }
    const clash = version.needs.find((need) =>
      need.name === name ? !version.meets(need) : misses(need) && !givesWay(need.name, turn, version),
    );
    return clash && { version, declared: [clash] };
  }

  function learn(turn: Turn<N, V>): DeadEnd<N, V> {
    const deadEnd = deadEndOf(turn, problem.basis(turn.needs));
    for (const { key } of deadEnd.needs) file(byNeed, key, deadEnd);
    for (const name of new Set(deadEnd.unmet.map((need) => need.name))) file(byUnmet, name, deadEnd);
    onDeadEnd(turn.needs);
    return deadEnd;
  }

  function levelOf({ needs, unmet }: DeadEnd<N, V>): number {
    return [
      ...needs.map(({ key }) => assertDefined(levels.get(key))),
      ...unmet.map(({ name }) => assertDefined(decided.get(name)).level),
    ].reduce((last, level) => Math.max(last, level), projectLevel);
  }

  addNeeds(requests, projectLevel);
  for (let name = agenda.next(); name !== undefined; name = agenda.next()) {
    for (let turn = await begin(name); ; ) {
      const { done, value: version }: IteratorResult<V, undefined> = await turn.versions.next();
      if (done) {
        const deadEnd = learn(turn);
        const level = levelOf(deadEnd);
        if (level === projectLevel) return { deadEnd };
        turn = goBackTo(level);
        turn.rejections.push(leadingTo(deadEnd, assertDefined(turn.version)));
        continue;
      }
      if (rejects(turn, version)) continue;
      const inTheWay = version.needs.find(misses)?.name;
      if (inTheWay !== undefined) {
        agenda.postpone(inTheWay, turn.name);
        goBackTo(assertDefined(decided.get(inTheWay)).level);
      } else if (version.isFailure && !agenda.isPostponed(turn.name)) {
        // A need that is yet to come may lead to a version that can be read.
        agenda.postpone(turn.name);
      } else {
        turns.push(turn);
        decided.set(turn.name, turn);
        turn.version = version;
        turn.added = addNeeds(version.needs, turn.level);
      }
      break;
    }
  }
  const choices = turns.map(({ name, version, rejections }) => {
    return [name, { version: assertDefined(version), rejections }] as const;
  });
  return { chosen: new Map(choices) };
}

/** Returns how many items the key has now. */
function file<T>(index: Map<string, T[]>, key: string, item: T): number {
  const items = index.get(key) ?? [];
  index.set(key, items);
  return items.push(item);
}

function leadingTo<N extends Need, V extends Version<N>>(cause: DeadEnd<N, V>, version: V): Rejection<N, V> {
  const keys = new Set(cause.needs.map(({ key }) => key));
  return { version, declared: version.needs.filter(({ key }) => keys.has(key)), cause };
}

/** Gathers all that the rejections rest on, less what the rejected versions brought with them. */
function deadEndOf<N extends Need, V>({ name, rejections }: Turn<N, V>, basis: readonly N[]): DeadEnd<N, V> {
  const needs = [...basis];
  const unmet: N[] = [];
  for (const { missed, declared, cause } of rejections) {
    if (missed) needs.push(missed);
    const own = new Set(declared.map(({ key }) => key));
    for (const need of cause?.needs ?? []) if (!own.has(need.key)) needs.push(need);
    for (const need of cause?.unmet ?? declared) if (need.name !== name) unmet.push(need);
  }
  return { name, needs: distinct(needs), unmet: distinct(unmet), rejections };
}

export function distinct<N extends Need>(needs: readonly N[]): N[] {
  return [...new Map(needs.map((need) => [need.key, need])).values()];
}
