import type { Compare } from "../activation/compare.js";
import type { Placement } from "../activation/placements.js";
import type { Move } from "../activation/plan.js";
import { isArchiveSound, storedDigests, withArchive } from "../activation/store.js";
import { restorePins } from "../install/resolve.js";
import type { Workspace } from "../install/sources/open.js";
import type { StagedPackage } from "../install/stage.js";
import { writeKnownFiles } from "../install/write-files.js";
import { installedDigest, installedFiles } from "../manifest/digest.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { groupBy, present } from "../platform/collections.js";
import { checkpoint } from "../platform/context.js";
import { folderTree } from "../platform/folder-tree.js";

export interface Supply {
  /** A staged folder for each digest that a move places. */
  staged: Map<string, string>;
  /** What the store lacks, and where to read it. */
  archives: { pin: Pin; folder: string }[];
  /** Packages that had to come from their sources. */
  restored: StagedPackage[];
  /** Whether the store will hold this pin's bytes. */
  isAtHand: (pin: Pin) => boolean;
}

export interface Demand {
  moves: readonly Move[];
  resolved: readonly StagedPackage[];
  /** The pins that generations will hold. */
  held: readonly Pins[];
  /** Paths that may hold a package already, as in a clone with committed folders. */
  places: readonly ReadonlyMap<string, Placement>[];
}

/** Finds the bytes that a plan needs: in the store, else in the project, and only else at their source. */
export async function supplyBytes(demand: Demand, compare: Compare, workspace: Workspace): Promise<Supply> {
  const { scope, context } = workspace;
  const stored = storedDigests(scope);
  const staged = new Map(demand.resolved.map(({ pin, folder }) => [installedDigest(pin), folder]));
  const known = demand.places.flatMap((placements) => [...placements].filter(([, { pin }]) => pin));
  const places = groupBy(known, ([, { pin }]) => installedDigest(present(pin)));
  const inProject = (digest: string) => {
    const place = places.get(digest)?.find(([path, placement]) => {
      const { found, differences } = compare(path, placement);
      return found.content?.type === "folder" && differences.every(({ kind }) => kind === "other-form");
    });
    return place && diskPath(scope, place[0]);
  };

  const missing = new Map<string, Pin>();
  for (const { after, wanted } of demand.moves) {
    if (after?.type !== "folder" || !wanted?.pin) continue;
    const { name, pin } = wanted;
    const digest = installedDigest(pin);
    if (staged.has(digest) || missing.has(name)) continue;
    await checkpoint(context.signal);
    const files = installedFiles(pin);
    let folder = workspace.newFolder();
    if (
      !(stored.has(digest) && (await withArchive(scope, pin, (tree) => writeKnownFiles(tree, files, folder))))
    ) {
      stored.delete(digest);
      folder = workspace.newFolder();
      const copy = inProject(digest);
      if (copy === undefined || !(await writeKnownFiles(folderTree(copy, new Map()), files, folder))) {
        missing.set(name, pin);
        continue;
      }
    }
    staged.set(digest, folder);
  }
  const restored = await restorePins(missing, workspace);
  for (const { pin, folder } of restored) staged.set(installedDigest(pin), folder);

  // The archive of a folder that is about to go is the only way back, so this is the time to check it.
  const outgoing = demand.moves.flatMap(({ path, before }) =>
    before?.type === "folder" ? demand.places.flatMap((placements) => placements.get(path)?.pin ?? []) : [],
  );
  const doubtful = new Map(
    [...outgoing, ...demand.resolved.map(({ pin }) => pin)].map((pin) => [installedDigest(pin), pin]),
  );
  for (const [digest, pin] of doubtful) {
    if (stored.has(digest) && !(await isArchiveSound(scope, pin))) stored.delete(digest);
  }

  const archives: Supply["archives"] = [];
  for (const pin of [...demand.held.flatMap((pins) => [...pins.values()]), ...outgoing]) {
    const digest = installedDigest(pin);
    const folder = stored.has(digest) ? undefined : (staged.get(digest) ?? inProject(digest));
    if (folder === undefined) continue;
    archives.push({ pin, folder });
    stored.add(digest);
  }
  return { staged, archives, restored, isAtHand: (pin) => stored.has(installedDigest(pin)) };
}
