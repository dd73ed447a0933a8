// Which packages an error is about, for a command that can go on without them.

import { groupBy } from "./collections.js";
import { SkillpmError } from "./errors.js";

/** One package's share of an error: what the error would be if no other package had a part in it. */
export interface Fault {
  name: string;
  error: SkillpmError;
}

const faults = new WeakMap<SkillpmError, () => Fault[]>();

/** The error that `refuse` makes of these items. It is blamed on each package that they name. */
export function blaming<T extends { name: string }>(
  items: readonly T[],
  refuse: (items: readonly T[]) => SkillpmError,
): SkillpmError {
  return withFaults(refuse(items), () =>
    [...groupBy(items, ({ name }) => name)].map(([name, own]) => ({ name, error: refuse(own) })),
  );
}

/** For an error that sums up others, each of which is some package's fault. */
export function withFaults(error: SkillpmError, shares: () => Fault[]): SkillpmError {
  faults.set(error, shares);
  return error;
}

/** Blames these packages for the error, unless it has been blamed on others already. */
export function blame<E>(names: readonly string[], error: E): E {
  if (error instanceof SkillpmError && !faults.has(error))
    faults.set(error, () => names.map((name) => ({ name, error })));
  return error;
}

/** Does work for one package, which is blamed if it fails. */
export function onBehalfOf<T>(name: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw blame([name], error);
  });
}

/** None if the error is about the whole project. A cancellation or a failing disk is no package's fault. */
export function faultsOf(error: unknown): Fault[] {
  if (!(error instanceof SkillpmError) || ["interrupted", "io", "uncertain"].includes(error.code)) return [];
  return faults.get(error)?.() ?? [];
}
