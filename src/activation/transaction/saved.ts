import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskPath, type Scope, scopePath } from "../../manifest/scope.js";
import { flushablePaths } from "../../platform/durable.js";
import { hasCode } from "../../platform/errors.js";
import { flush, lstatIfExists, makeFolder, move, removeTree } from "../../platform/files.js";
import { statePath } from "../history/state-folder.js";

export interface SavedWork {
  path: string;
  savedAs: string;
}

export function savedPathOf(scope: Scope, transaction: string, path: string): string {
  return scopePath(scope, statePath(scope, "saved", transaction, path.replace(":", "")));
}

/** Copies a file or a folder exactly, including modes, times, links and litter. */
export function copyExactly(from: string, to: string): void {
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
}

/**
 * Moves a set-aside path to `saved/`, durably. A crash leaves a whole copy in at least one of the two places, and the
 * call is safe to repeat.
 */
export async function saveAside(
  scope: Scope,
  transaction: string,
  path: string,
  aside: string,
): Promise<SavedWork> {
  const savedAs = savedPathOf(scope, transaction, path);
  const target = diskPath(scope, savedAs);
  const parents = [];
  for (let folder = target; folder !== statePath(scope); folder = dirname(folder))
    parents.push(dirname(folder));
  if (!lstatIfExists(target)) {
    makeFolder(dirname(target));
    // The new folders are flushed first, or a power cut could lose them along with the only copy of the work.
    await flush(parents);
    try {
      move(aside, target);
    } catch (error) {
      if (!hasCode(error, "EXDEV")) throw error;
      const copy = join(statePath(scope, "staging"), "saving");
      removeTree(copy);
      copyExactly(aside, copy);
      await flush(flushablePaths(copy));
      move(copy, target);
    }
  }
  await flush([dirname(target)]);
  return { path, savedAs };
}
