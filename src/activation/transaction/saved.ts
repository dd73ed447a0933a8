import { cpSync, lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stateFolderName } from "../../manifest/names.js";
import type { Journal, Step } from "../../manifest/schemas/journal.js";
import { diskPath, type Scope, scopePath } from "../../manifest/scope.js";
import { flush, flushablePaths } from "../../platform/durable.js";
import { hasCode } from "../../platform/errors.js";
import { lstatIfExists, makeFolder, removeTree } from "../../platform/files.js";
import { handOver, moveEvenIfReadOnly } from "../../platform/moves.js";
import { closeLike, heirIn } from "../../platform/ownership.js";
import { statePath } from "../history/state-folder.js";
import { exactContent, holds } from "../plan/disk.js";
import { type LockedContext, ownPartOf, type StepPaths } from "./journal.js";

export interface SavedWork {
  path: string;
  savedAs: string;
}

export function savedPathOf(scope: Scope, transaction: string, path: string): string {
  return scopePath(scope, statePath(scope, "saved", transaction, path.replace(":", "")));
}

/** Copies a file or a folder exactly, including modes, times, links and litter. Sockets and pipes hold nothing. */
export function copyExactly(from: string, to: string): void {
  // A filter also keeps Node 22 from its native copy, which crashes under Wine on accented paths.
  const filter = (path: string) => {
    const stats = lstatSync(path);
    return !stats.isSocket() && !stats.isFIFO();
  };
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter });
}

/** Moves the user's work out of staging after the commit, because staging is about to be deleted. */
export async function keepSetAsideWork(context: LockedContext, journal: Journal): Promise<SavedWork[]> {
  const saved = [];
  for (const { step, paths } of ownPartOf(context.scope, journal).steps) {
    const kept = await keepIfWork(context, journal, step, paths);
    if (kept) saved.push(kept);
  }
  return saved;
}

export async function keepIfWork(
  context: LockedContext,
  journal: Journal,
  step: Step,
  { aside, overwrites }: StepPaths,
): Promise<SavedWork | undefined> {
  if (!lstatIfExists(aside) || (!step.save && (overwrites || holds(aside, step.before)))) return undefined;
  const saved = await saveAside(context.scope, journal.transaction, step.path, aside);
  if (!step.save)
    context.warn(
      "saved",
      `${step.path} was edited while it was being replaced; it is now in ${saved.savedAs}.`,
    );
  return saved;
}

/**
 * Moves a path in a work folder to `saved/`, durably. A crash leaves a whole copy in at least one of the two places,
 * and the call is safe to repeat.
 */
export async function saveAside(
  scope: Scope,
  transaction: string,
  path: string,
  aside: string,
): Promise<SavedWork> {
  let target = diskPath(scope, savedPathOf(scope, transaction, path));
  // An undo can have two different things to save of one path.
  while (lstatIfExists(target) && !isDeepStrictEqual(exactContent(target), exactContent(aside)))
    target += "~";
  try {
    await moveToSaved(scope, aside, target);
    return { path, savedAs: scopePath(scope, target) };
  } catch (error) {
    if (!hasCode(error, "EACCES")) throw error;
    // What cannot be read cannot be copied to another mount. It stays on its own, so that it blocks nothing.
    const work = dirname(dirname(aside));
    const folder = join(dirname(work), `${stateFolderName}-saved-${transaction}`);
    makeFolder(folder);
    await flush([dirname(folder)]);
    moveEvenIfReadOnly(aside, join(folder, basename(aside)));
    await flush([folder]);
    return { path, savedAs: scopePath(scope, join(folder, basename(aside))) };
  }
}

async function moveToSaved(scope: Scope, aside: string, target: string): Promise<void> {
  const parents = [];
  for (let folder = target; folder !== statePath(scope); folder = dirname(folder))
    parents.push(dirname(folder));
  if (!lstatIfExists(target)) {
    makeFolder(dirname(target));
    closeLike(dirname(target), dirname(aside));
    // The new folders are flushed first, or a power cut could lose them along with the only copy of the work.
    await flush(parents);
    try {
      moveEvenIfReadOnly(aside, target);
    } catch (error) {
      if (!hasCode(error, "EXDEV")) throw error;
      const copy = join(statePath(scope, "staging"), "saving");
      removeTree(copy);
      copyExactly(aside, copy);
      handOver(copy, heirIn(dirname(target)));
      await flush(flushablePaths(copy));
      moveEvenIfReadOnly(copy, target);
    }
  }
  await flush([dirname(target)]);
}
