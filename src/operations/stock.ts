import type { Compare } from "../activation/compare.js";
import type { Placement } from "../activation/placements.js";
import { storedDigests, withArchive } from "../activation/store.js";
import { restorePins } from "../install/restore.js";
import type { Workspace } from "../install/sources/source.js";
import type { StagedPackage } from "../install/stage.js";
import { writeKnownFiles } from "../install/write-files.js";
import { installedDigest, installedFiles } from "../manifest/digest.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { groupBy, present } from "../platform/collections.js";
import { checkpoint } from "../platform/context.js";
import { folderTree } from "../platform/folder-tree.js";

/** Where pinned bytes can be had, by their installed digest. */
export interface Stock {
  /** What the store has, as far as is known. */
  stored: Set<string>;
  /** Folders in the workspace. */
  staged: Map<string, string>;
  inProject(digest: string): string | undefined;
  /** Stages pins from the store, else from the project, and only else from their sources. Gives those last. */
  stage(pins: Iterable<readonly [string, Pin]>): Promise<StagedPackage[]>;
}

/** `places` are paths that may hold a package already, as in a clone with committed folders. */
export function openStock(
  resolved: readonly StagedPackage[],
  places: readonly ReadonlyMap<string, Placement>[],
  compare: Compare,
  workspace: Workspace,
): Stock {
  const { scope, context } = workspace;
  const stored = storedDigests(scope);
  const staged = new Map(resolved.map(({ pin, folder }) => [installedDigest(pin), folder]));
  const known = places.flatMap((placements) => [...placements].filter(([, { pin }]) => pin));
  const byDigest = groupBy(known, ([, { pin }]) => installedDigest(present(pin)));

  function inProject(digest: string): string | undefined {
    const place = byDigest.get(digest)?.find(([path, placement]) => {
      const { found, differences } = compare(path, placement);
      return found.content?.type === "folder" && differences.every(({ kind }) => kind === "other-form");
    });
    return place && diskPath(scope, place[0]);
  }

  async function stageFromHere(pin: Pin, digest: string): Promise<string | undefined> {
    const files = installedFiles(pin);
    const unpacked = workspace.newFolder();
    if (
      stored.has(digest) &&
      (await withArchive(scope, pin, (tree) => writeKnownFiles(tree, files, unpacked)))
    )
      return unpacked;
    stored.delete(digest);
    const [copy, copied] = [inProject(digest), workspace.newFolder()];
    return copy !== undefined && (await writeKnownFiles(folderTree(copy, new Map()), files, copied))
      ? copied
      : undefined;
  }

  async function stage(pins: Iterable<readonly [string, Pin]>): Promise<StagedPackage[]> {
    const missing = new Map<string, Pin>();
    for (const [name, pin] of pins) {
      const digest = installedDigest(pin);
      if (staged.has(digest) || missing.has(name)) continue;
      await checkpoint(context.signal);
      const folder = await stageFromHere(pin, digest);
      if (folder === undefined) missing.set(name, pin);
      else staged.set(digest, folder);
    }
    const restored = await restorePins(missing, workspace);
    for (const { pin, folder } of restored) staged.set(installedDigest(pin), folder);
    return restored;
  }

  return { stored, staged, inProject, stage };
}
