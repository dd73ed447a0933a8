// The order in which the search decides names. What is decided first gives way last.

import { assertDefined } from "../../platform/collections.js";

export const ranks = { refreshed: 0, pinned: 1, other: 2, postponed: 3 } as const;
export type Rank = (typeof ranks)[keyof typeof ranks];

export interface Agenda {
  add(name: string): void;
  /** The name to decide now, or undefined if none is open. */
  next(): string | undefined;
  /** Puts a name after all the others, and after `leader` if that is postponed too. */
  postpone(name: string, leader?: string): void;
  /** Whether it has been postponed, for this leader if one is given. */
  isPostponed(name: string, leader?: string): boolean;
  /** Returns a function that takes the agenda back to this moment. Postponed names stay postponed. */
  mark(): () => void;
}

/** A name's rank may grow while it waits, but must not shrink. Within a rank, names come in the order of their adding. */
export function newAgenda(rankOf: (name: string) => Rank, isOpen: (name: string) => boolean): Agenda {
  const queues = Object.values(ranks).map(() => ({ names: [] as string[], at: 0 }));
  const leaders = new Map<string, Set<string>>();
  const rankNow = (name: string) => (leaders.has(name) ? ranks.postponed : rankOf(name));
  const add = (name: string) => void assertDefined(queues[rankNow(name)]).names.push(name);

  function foremost(name: string): string {
    const line = new Set([name]);
    let last = name;
    for (last of line) {
      const leader = [...(leaders.get(last) ?? [])].find((one) => isOpen(one) && !line.has(one));
      if (leader !== undefined) line.add(leader);
    }
    return last;
  }

  return {
    add,
    next() {
      for (const [rank, queue] of queues.entries()) {
        for (; queue.at < queue.names.length; queue.at++) {
          const name = assertDefined(queue.names[queue.at]);
          if (!isOpen(name)) continue;
          if (rankNow(name) <= rank) return foremost(name);
          add(name);
        }
      }
      return undefined;
    },
    postpone(name, leader) {
      const own = leaders.get(name) ?? new Set();
      leaders.set(name, leader === undefined ? own : own.add(leader));
    },
    isPostponed: (name, leader) =>
      leader === undefined ? leaders.has(name) : leaders.get(name)?.has(leader) === true,
    mark() {
      const marks = queues.map((queue) => ({ queue, at: queue.at, length: queue.names.length }));
      return () => {
        for (const { queue, at, length } of marks) {
          queue.at = at;
          queue.names.length = length;
        }
      };
    },
  };
}
