import type { Scope } from "../../manifest/scope.js";
import { installedDigest } from "../../manifest/transforms.js";
import type { Context } from "../../platform/context.js";
import { flush } from "../../platform/durable.js";
import { SkillpmError } from "../../platform/errors.js";
import { lstatIfExists, removeIfEmpty, removeTree } from "../../platform/files.js";
import {
  describeDamage,
  numbersOf,
  readOrDamage,
  readPointer,
  recordPath,
  requireGeneration,
  tombstonePath,
} from "./generations.js";
import { readLeases } from "./leases.js";
import { baseHashes, baseName } from "./records.js";
import { statePath } from "./state-folder.js";
import { archiveName, storedDigests, storedPatchHashes, storedPatchName } from "./store.js";

export const defaultKeep = 10;

interface Garbage {
  generations: number[];
  /** The archives, patches and bases that no kept generation holds. */
  files: string[];
  bytes: number;
}

interface Keeping {
  keep?: number;
  alsoKeep?: readonly number[];
  /** Whether an old generation that cannot be read is dropped. Only `gc` itself gives up on one. */
  dropsDamaged?: boolean;
}

/** Finds all but the newest `keep` generations, the active one and leased ones, and what only those hold. */
export function findGarbage(
  scope: Scope,
  context: Context,
  { keep = defaultKeep, alsoKeep = [], dropsDamaged = false }: Keeping = {},
): Garbage {
  const pointer = readPointer(scope);
  const numbers = numbersOf(scope, "json");
  const leased = readLeases(scope)
    .filter(({ isLive }) => isLive)
    .map(({ generation }) => generation);
  const inUse = new Set([pointer?.generation, ...leased, ...alsoKeep]);
  const newest = numbers
    .filter((number) => number <= (pointer?.newest ?? Number.POSITIVE_INFINITY))
    .toReversed()
    .slice(0, keep);
  const kept = new Set([...inUse, ...newest]);
  const [archives, patches, bases] = [
    storedDigests(scope),
    storedPatchHashes(scope),
    new Set(baseHashes(scope)),
  ];
  for (const number of numbers.filter((one) => kept.has(one))) {
    const generation =
      number === pointer?.generation
        ? requireGeneration(scope, number)
        : readOrDamage(scope, number, () => dropsDamaged);
    if (!(generation instanceof SkillpmError)) {
      const hidden = Object.values(generation?.personal?.hidden ?? {});
      for (const pin of [...(generation?.packages.values() ?? []), ...hidden]) {
        archives.delete(installedDigest(pin));
        patches.delete(pin.patch?.hash ?? "");
      }
      bases.delete(generation?.base.hash ?? "");
    } else if (dropsDamaged && !inUse.has(number)) {
      context.warn(
        "cleanup",
        `Generation ${number} cannot be read, so it is not kept: ${generation.message}`,
      );
      kept.delete(number);
    } else {
      // Nobody can tell what it holds, and the user may yet restore it, so no bytes are deleted.
      context.warn("cleanup", describeDamage(number, generation));
      archives.clear();
      patches.clear();
      bases.clear();
    }
  }
  const files = [
    ...[...archives].map((digest) => statePath(scope, "store", archiveName(digest))),
    ...[...patches].map((hash) => statePath(scope, "store", storedPatchName(hash))),
    ...[...bases].map((hash) => statePath(scope, "generations", baseName(hash))),
  ];
  const generations = numbers.filter((number) => !kept.has(number));
  const all = [...files, ...generations.map((number) => recordPath(scope, number))];
  return {
    generations,
    files,
    bytes: all.reduce((total, file) => total + (lstatIfExists(file)?.size ?? 0), 0),
  };
}

/** Records go first, durably: a crash may leave a file that no record holds, but never the reverse. */
export async function collectGarbage(scope: Scope, { generations, files }: Garbage): Promise<void> {
  for (const number of generations) removeTree(recordPath(scope, number));
  if (generations.length > 0) await flush([statePath(scope, "generations")]);
  for (const file of files) removeTree(file);
  const newest = readPointer(scope)?.newest ?? -1;
  for (const number of numbersOf(scope, "undone"))
    if (number < newest) removeTree(tombstonePath(scope, number));
  for (const { file, isLive } of readLeases(scope)) if (!isLive) removeTree(file);
  if (newest < 0) for (const part of ["store", "generations"] as const) removeIfEmpty(statePath(scope, part));
}
