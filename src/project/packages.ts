import { storedDigests, withArchive } from "../activation/history/store.js";
import type { Compare } from "../activation/plan/compare.js";
import { comparer } from "../activation/plan/compare.js";
import type { Placement } from "../activation/plan/placement.js";
import { configFinder } from "../agents/components/targets.js";
import { ownedPaths } from "../change/candidate.js";
import type { StagingContext } from "../install/sources/source.js";
import { restorePins } from "../install/stage/restore.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { writeKnownFiles } from "../install/stage/write.js";
import { installedDigest, installedFiles } from "../manifest/digest.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { folderTree } from "../platform/folder-tree.js";
import type { Inspection } from "./inspection.js";
import { inspectInstalled } from "./inspection.js";
import type { Current } from "./project.js";

/** Where pinned bytes can be had, by their installed digest. */
export interface Stock {
  /** What the store has, as far as is known. */
  stored: Set<string>;
  /** Folders in the workspace. */
  staged: Map<string, string>;
  inProject(digest: string): string | undefined;
  /** Reads a package that is on this machine. It never fetches one. */
  inspect: (name: string, pin: Pin) => Promise<Inspection | undefined>;
  /** Stages pins from the store, else from the project, and only else from their sources. */
  stage(pins: Iterable<readonly [string, Pin]>): Promise<void>;
}

/** `places` are paths that may hold a package already, as in a clone with committed folders. */
export function openStock(
  resolved: readonly StagedPackage[],
  places: readonly ReadonlyMap<string, Placement>[],
  compare: Compare,
  context: StagingContext,
): Stock {
  const { scope } = context;
  const stored = storedDigests(scope);
  const staged = new Map<string, string>();
  const inspections = new Map<string, Inspection>();
  const keyOf = (pin: Pin) => JSON.stringify([installedDigest(pin), pin.kind, pin.entry]);
  const keep = (one: StagedPackage) => {
    staged.set(installedDigest(one.pin), one.folder);
    inspections.set(keyOf(one.pin), one);
  };
  for (const one of resolved) keep(one);
  const known = places.flatMap((placements) => [...placements].filter(([, { pin }]) => pin));
  const byDigest = groupBy(known, ([, { pin }]) => installedDigest(assertDefined(pin)));

  function inProject(digest: string): string | undefined {
    const place = byDigest.get(digest)?.find(([path, placement]) => {
      const { found, differences } = compare(path, placement);
      return found.content?.type === "folder" && differences.every(({ kind }) => kind === "other-form");
    });
    return place && diskPath(scope, place[0]);
  }

  async function stageFromHere(pin: Pin, digest: string): Promise<string | undefined> {
    const files = installedFiles(pin);
    const unpacked = context.newFolder();
    if (
      stored.has(digest) &&
      (await withArchive(scope, pin, (tree) => writeKnownFiles(tree, files, unpacked)))
    )
      return unpacked;
    stored.delete(digest);
    const [copy, copied] = [inProject(digest), context.newFolder()];
    return copy !== undefined && (await writeKnownFiles(folderTree(copy, new Map()), files, copied))
      ? copied
      : undefined;
  }

  async function stage(pins: Iterable<readonly [string, Pin]>): Promise<void> {
    const missing = new Map<string, Pin>();
    for (const [name, pin] of pins) {
      const digest = installedDigest(pin);
      if (staged.has(digest) || missing.has(name)) continue;
      await yieldIfDue(context.signal);
      const folder = await stageFromHere(pin, digest);
      if (folder === undefined) missing.set(name, pin);
      else staged.set(digest, folder);
    }
    for (const one of await restorePins(missing, context)) keep(one);
  }

  async function inspect(name: string, pin: Pin): Promise<Inspection | undefined> {
    const digest = installedDigest(pin);
    const inspection =
      inspections.get(keyOf(pin)) ??
      (await inspectInstalled(scope, name, pin, staged.get(digest) ?? inProject(digest)));
    if (inspection) inspections.set(keyOf(pin), inspection);
    return inspection;
  }

  return { stored, staged, inProject, inspect, stage };
}

/** The stock of a project as it stands, for readers. */
export function stockOf(current: Current, context: StagingContext): Stock {
  const { pinned, placed } = ownedPaths(context.scope, current);
  return openStock([], [pinned, placed], comparer(context.scope, configFinder(context.scope)), context);
}
