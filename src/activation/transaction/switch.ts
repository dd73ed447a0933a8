import { closeSync, openSync } from "node:fs";
import { dirname } from "node:path";
import type { Journal } from "../../manifest/schemas/journal.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { flush } from "../../platform/durable.js";
import { messageOf, SkillpmError } from "../../platform/errors.js";
import { lstatIfExists, makeFolder, move } from "../../platform/files.js";
import { canRenameOver, readMounts } from "../../platform/mounts.js";
import { moveWhole, rewrite } from "../../platform/moves.js";
import { holds } from "../plan/disk.js";
import { type LockedContext, ownPartOf, pathsOfStep, viaOf } from "./journal.js";

/**
 * Applies the steps by renames, with no pause between them. A crash leaves each path old, new or (between its two
 * renames) absent; the work folders show which. Where a rename is impossible, it can also leave a part of a folder,
 * or a file that is partly rewritten.
 */
export async function switchFiles({ scope, lock }: LockedContext, journal: Journal): Promise<void> {
  lock.assertHeld();
  const mounts = readMounts();
  for (const folder of journal.folders) makeFolder(diskPath(scope, folder));
  for (const [index, step] of journal.steps.entries()) {
    const paths = pathsOfStep(scope, step, index);
    const { target, fresh, aside, withdrawn, overwrites } = paths;
    // A path that is moved aside is checked after the commit, when nobody can still be writing to it. A file
    // that is overwritten, or a path that should be empty, leaves nothing to check then, so it is checked now.
    if ((overwrites || !step.before) && !holds(target, step.before)) {
      throw new SkillpmError(
        "project-changed",
        `${step.path} changed while skillpm was working.`,
        "Run the command again.",
      );
    }
    if (overwrites && !canRenameOver(fresh, target, mounts)) {
      // This rename tells an undo that the writing may have begun, and keeps the bytes by which it knows a mixture.
      move(fresh, withdrawn);
      await flush([dirname(fresh)]);
      await rewrite(target, withdrawn);
      continue;
    }
    if (step.before && !overwrites) await moveWhole(target, aside, viaOf(paths, "target"));
    if (step.after) await moveWhole(fresh, target, viaOf(paths, "fresh"));
  }
  await flushSwitched(scope, journal);
}

/** Opens the placed files by the paths that agents use, so that a change that they could not read is undone. */
export function probeAgents(scope: Scope, journal: Journal): void {
  for (const probe of journal.probes) {
    try {
      closeSync(openSync(diskPath(scope, probe), "r"));
    } catch (error) {
      const message = `An agent could not read ${probe}. ${messageOf(error)}`;
      throw new SkillpmError("consumer-failed", message, "Check that folder's links and permissions.", error);
    }
  }
}

export async function flushSwitched(scope: Scope, journal: Journal): Promise<void> {
  const own = ownPartOf(scope, journal);
  const folders = new Set(own.folders.map((folder) => dirname(diskPath(scope, folder))));
  for (const { paths } of own.steps)
    for (const path of [paths.target, paths.fresh, paths.aside]) folders.add(dirname(path));
  await flush([...folders].filter((folder) => lstatIfExists(folder)));
}
