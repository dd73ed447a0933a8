import { installedDigest } from "../../manifest/digest.js";
import type { Scope } from "../../manifest/scope.js";
import { flush, lstatIfExists, removeIfEmpty, removeTree } from "../../platform/files.js";
import { numbersOf, readPointer, recordPath, requireGeneration, tombstonePath } from "./generations.js";
import { readLeases } from "./leases.js";
import { statePath } from "./state-folder.js";
import { archiveName, storedDigests } from "./store.js";

export const defaultKeep = 10;

interface Garbage {
  generations: number[];
  archives: string[];
  bytes: number;
}

/**
 * All but the newest `keep` generations, the active one, leased ones and `alsoKeep`, and what only those
 * hold.
 */
export function findGarbage(scope: Scope, keep: number, alsoKeep: readonly number[]): Garbage {
  const pointer = readPointer(scope);
  const numbers = numbersOf(scope, "json").toReversed();
  const leased = readLeases(scope)
    .filter(({ isLive }) => isLive)
    .map(({ generation }) => generation);
  const newest = numbers
    .filter((number) => number <= (pointer?.newest ?? Number.POSITIVE_INFINITY))
    .slice(0, keep);
  const kept = new Set([pointer?.generation, ...newest, ...leased, ...alsoKeep]);
  const unheld = storedDigests(scope);
  for (const number of numbers.filter((one) => kept.has(one))) {
    if (unheld.size === 0) break;
    for (const pin of Object.values(requireGeneration(scope, number).packages ?? {}))
      unheld.delete(installedDigest(pin));
  }
  const archives = [...unheld].map((digest) => statePath(scope, "store", archiveName(digest)));
  const generations = numbers.filter((number) => !kept.has(number)).toReversed();
  const files = [...archives, ...generations.map((number) => recordPath(scope, number))];
  return {
    generations,
    archives,
    bytes: files.reduce((total, file) => total + (lstatIfExists(file)?.size ?? 0), 0),
  };
}

/** Records go first, durably: a crash may leave an archive that nothing holds, but never the reverse. */
export async function collectGarbage(scope: Scope, { generations, archives }: Garbage): Promise<void> {
  for (const number of generations) removeTree(recordPath(scope, number));
  if (generations.length > 0) await flush([statePath(scope, "generations")]);
  for (const archive of archives) removeTree(archive);
  const newest = readPointer(scope)?.newest ?? -1;
  for (const number of numbersOf(scope, "undone"))
    if (number < newest) removeTree(tombstonePath(scope, number));
  for (const { file, isLive } of readLeases(scope)) if (!isLive) removeTree(file);
  if (newest < 0) for (const part of ["store", "generations"] as const) removeIfEmpty(statePath(scope, part));
}
