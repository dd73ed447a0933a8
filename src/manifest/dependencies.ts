import { byBytes, groupBy } from "../platform/collections.js";
import type { Pins } from "./schemas/lockfile.js";

function dependencyNames(pins: Pins, name: string): string[] {
  return Object.keys(pins.get(name)?.dependencies ?? {}).toSorted(byBytes);
}

/**
 * These names and all their dependencies, direct or not. Each maps to the package that it was first reached
 * from, or to null if it is one of `names`.
 */
export function neededBy(names: Iterable<string>, pins: Pins): Map<string, string | null> {
  const parents = new Map<string, string | null>([...names].toSorted(byBytes).map((name) => [name, null]));
  // A map's iterator also visits what is added on the way, so a cycle ends when nothing is new.
  for (const name of parents.keys()) {
    for (const dependency of dependencyNames(pins, name))
      if (!parents.has(dependency)) parents.set(dependency, name);
  }
  return parents;
}

/** The chain of dependencies that leads to `name`, given the result of `neededBy`. */
export function chainTo(name: string, parents: ReadonlyMap<string, string | null>): string[] {
  const chain = [name];
  for (let parent = parents.get(name); parent; parent = parents.get(parent)) chain.push(parent);
  return chain.toReversed();
}

/** For each name, the packages that depend on it. */
export function dependentsOf(pins: Pins): Map<string, string[]> {
  const edges = [...pins.keys()]
    .toSorted(byBytes)
    .flatMap((by) => dependencyNames(pins, by).map((name) => ({ name, by })));
  return new Map(
    [...groupBy(edges, ({ name }) => name)].map(([name, all]) => [name, all.map(({ by }) => by)]),
  );
}

/** The packages whose pins wait for an approval. */
export function proposedNames(pins: Pins): string[] {
  return [...pins].flatMap(([name, { proposed }]) => (proposed ? name : [])).toSorted(byBytes);
}

/** The pins that agents get: all but the proposed ones, the disabled packages and what only those need. */
export function enabledPins(
  { requests, disabled }: { requests: ReadonlyMap<string, unknown>; disabled: ReadonlySet<string> },
  pins: Pins,
): Pins {
  if (disabled.size === 0 && proposedNames(pins).length === 0) return pins;
  const off = neededBy(disabled, pins);
  const on = neededBy(
    [...requests.keys()].filter((name) => !disabled.has(name)),
    pins,
  );
  return new Map([...pins].filter(([name, { proposed }]) => !proposed && (on.has(name) || !off.has(name))));
}
