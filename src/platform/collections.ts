import pLimit from "p-limit";

const surrogate = /[\ud800-\udfff]/;

/** Orders by UTF-8 bytes, as git does, so that no result depends on a locale. */
export function byBytes(left: string, right: string): number {
  // UTF-16 order is the same except where a surrogate meets a higher code unit.
  if (surrogate.test(left) || surrogate.test(right))
    return Buffer.compare(Buffer.from(left), Buffer.from(right));
  return left < right ? -1 : left > right ? 1 : 0;
}

export function sortedEntries<T>(map: ReadonlyMap<string, T>): [string, T][] {
  return [...map].toSorted(([left], [right]) => byBytes(left, right));
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * Runs the tasks with limited concurrency. It waits for all of them before it throws, so that none is still
 * writing while the caller cleans up.
 */
export async function mapConcurrently<T, R>(
  items: Iterable<T>,
  concurrency: number,
  task: (item: T) => Promise<R>,
): Promise<R[]> {
  const limit = pLimit(concurrency);
  const results = await Promise.allSettled([...items].map((item) => limit(task, item)));
  return results.map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}

/** Unwraps a value that the caller's own logic guarantees. A missing one is a bug. */
export function assertDefined<T>(value: T | undefined | null): T {
  if (value === undefined || value === null) throw new Error("A value that must exist is missing.");
  return value;
}

/** Caches a function's result for each object. The objects must never change. */
export function memoised<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}

/** Gives a function that works the value out when it is first asked for, and then keeps it. */
export function lazy<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => (made ??= { value: make() }).value;
}
