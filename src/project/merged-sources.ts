// Where both sides of a merge edited a source that lies in the repository, git has merged the source itself. Neither
// side's pin is right then, and there is nothing to choose: the package is pinned again from what the folder holds.

import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { sourceFolderOf } from "../install/sources/folder.js";
import type { Sides } from "../manifest/git-conflicts.js";
import { hasConflictMarkers } from "../manifest/git-conflicts.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { scopePath } from "../manifest/scope.js";
import { checkedOutFiles, openCheckout } from "../platform/checkout.js";
import { lstatIfExists } from "../platform/files.js";
import { inside } from "../platform/paths.js";
import { findGitRoot } from "../platform/work-tree.js";

/** Those of the disputed packages whose source git merges, each with the files in which it has left conflicts. */
export async function mergedSources(
  scope: Scope,
  disputed: readonly string[],
  locks: Sides<Pins>,
): Promise<Map<string, string[]>> {
  const merged = new Map<string, string[]>();
  for (const name of disputed) {
    const [ours, theirs] = [locks.ours.get(name), locks.theirs.get(name)];
    if (ours?.source.type !== "folder" || ours.digest === theirs?.digest) continue;
    if (!isDeepStrictEqual([ours.source, ours.request], [theirs?.source, theirs?.request])) continue;
    const folder = sourceFolderOf(scope, ours.source.url, ours.source.path);
    const checkout = findGitRoot(folder) === findGitRoot(scope.root) ? await openCheckout(folder) : undefined;
    const files = checkout && (await checkedOutFiles(checkout, [""]));
    if (!files?.size) continue;
    const open = [...files].flatMap(([path, { entry }]) => {
      const file = inside(folder, path);
      const isOpen =
        entry?.isConflicted &&
        lstatIfExists(file)?.isFile() &&
        hasConflictMarkers(readFileSync(file, "utf8"));
      return isOpen ? scopePath(scope, file) : [];
    });
    merged.set(name, open);
  }
  return merged;
}
