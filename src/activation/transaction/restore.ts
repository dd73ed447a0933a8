import { dirname } from "node:path";
import type { Journal, Step } from "../../manifest/schemas/journal.js";
import { diskPath } from "../../manifest/scope.js";
import { flush, replaceFile } from "../../platform/durable.js";
import { dropIfUnused, lstatIfExists, makeFolder, move, removeTree } from "../../platform/files.js";
import { canRenameOver, type Mounts, readMounts } from "../../platform/mounts.js";
import { isMixtureOf, moveWhole, pour, rewrite } from "../../platform/moves.js";
import { holds } from "../plan/disk.js";
import { revertEntries } from "./config-steps.js";
import { type LockedContext, ownPartOf, type StepPaths, viaOf } from "./journal.js";
import { keepIfWork, saveAside } from "./saved.js";
import { flushSwitched } from "./switch.js";
import { isExtraWorkFolder } from "./work-folders.js";

export interface RestoreOptions {
  /** Whether to go on where a path's old content is lost. */
  acceptLoss: boolean;
  /** Whether a crash lies between the switch and this undo, so that the user may have worked on the new files. */
  afterCrash: boolean;
}

/** Undoes whatever part of the switch happened. It can be stopped anywhere and run again. */
export async function restoreFiles(
  context: LockedContext,
  journal: Journal,
  { acceptLoss, afterCrash }: RestoreOptions,
): Promise<void> {
  const { scope, lock } = context;
  lock.assertHeld();
  const mounts = readMounts();
  const own = ownPartOf(scope, journal);
  // Without its work folder, a path that was switched would look like one that was never touched.
  for (const work of new Set(acceptLoss ? [] : own.steps.map(({ step }) => step.work)))
    if (isExtraWorkFolder(work) && !lstatIfExists(diskPath(scope, work)))
      throw new Error(`${work} is missing; mount the folders as they were when the change began`);
  const started = new Set(journal.filesOnly ? [] : journal.servers.map((server) => server.package));
  const save = async (step: Step, from: string) =>
    (await saveAside(scope, journal.transaction, step.path, from)).savedAs;

  for (const { step, paths } of own.steps.toReversed()) {
    const restore = () => restoreStep(step, paths, mounts, acceptLoss);
    for (const via of await undoHalfMoves(paths))
      context.warn("saved", `What could not go back to ${step.path} is now in ${await save(step, via)}.`);
    // A command that fails must leave nothing of its change, and a server may have written into its own folder.
    const mayWithdraw = !afterCrash || (step.name !== undefined && started.has(step.name));
    const isRestored =
      (await restore()) ||
      (await revertEntries(step, paths, mounts)) ||
      (mayWithdraw && (await withdraw(step, paths)) && (await restore()));
    if (!isRestored) {
      context.warn(
        "left-alone",
        `${step.path} holds neither what it held nor what skillpm put there, so it is left alone.`,
      );
      await keepIfWork(context, journal, step, paths);
    } else if (lstatIfExists(paths.withdrawn) && !holds(paths.withdrawn, step.after)) {
      const savedAs = await save(step, paths.withdrawn);
      context.warn(
        "saved",
        `${step.path} was written to before the change was undone; that copy is now in ${savedAs}.`,
      );
    }
  }
  await flushSwitched(scope, journal);
  const made = own.folders.map((folder) => diskPath(scope, folder));
  for (const folder of made.toReversed()) dropIfUnused(folder);
  await flush(made.map((folder) => dirname(folder)).filter((folder) => lstatIfExists(folder)));
}

/** Takes back each move that stopped part of the way, and gives the folders of the files whose places are taken. */
async function undoHalfMoves(paths: StepPaths): Promise<string[]> {
  const left: string[] = [];
  for (const from of ["target", "fresh", "aside"] as const) {
    const via = viaOf(paths, from);
    if (!lstatIfExists(via)) continue;
    await pour(via, paths[from]);
    if (lstatIfExists(via)) left.push(via);
  }
  return left;
}

/**
 * Undoes one step. Returns false if someone else has changed the path since, or if its old content is lost and
 * `acceptLoss` allows that.
 */
async function restoreStep(
  step: Step,
  paths: StepPaths,
  mounts: Mounts,
  acceptLoss: boolean,
): Promise<boolean> {
  const { target, fresh, aside, withdrawn, overwrites } = paths;
  const wasMovedIn = step.after !== null && !lstatIfExists(fresh);
  if (wasMovedIn && (holds(target, step.after) || (overwrites && isMixtureOf(target, aside, withdrawn)))) {
    if (step.before && !lstatIfExists(aside)) {
      if (acceptLoss) return false;
      throw new Error(`what ${step.path} held is gone from the staging area`);
    }
    if (!overwrites) await moveWhole(target, fresh, viaOf(paths, "target"));
    else if (canRenameOver(aside, target, mounts)) move(aside, target);
    else {
      if (!lstatIfExists(withdrawn)) await copyToWithdrawn(paths);
      await (holds(target, step.before) ? flush([target]) : rewrite(target, aside));
      removeTree(aside);
    }
  } else if (wasMovedIn && lstatIfExists(target)) {
    return holds(target, step.before);
  } else if (wasMovedIn && overwrites) {
    return false;
  }
  if (overwrites || !lstatIfExists(aside)) return true;
  if (lstatIfExists(target)) return false;
  makeFolder(dirname(target));
  await moveWhole(aside, target, viaOf(paths, "aside"));
  return true;
}

/** Takes out what somebody has written at a path since the switch, so that the old content can go back. */
async function withdraw(step: Step, paths: StepPaths): Promise<boolean> {
  const { target, aside, withdrawn, overwrites } = paths;
  const stats = lstatIfExists(target);
  if (!stats || (step.before && !lstatIfExists(aside))) return false;
  if (overwrites ? !stats.isFile() : lstatIfExists(withdrawn)) return false;
  if (overwrites) await copyToWithdrawn(paths);
  else await moveWhole(target, withdrawn, viaOf(paths, "target"));
  return true;
}

async function copyToWithdrawn({ target, withdrawn }: StepPaths): Promise<void> {
  await replaceFile(withdrawn, { copyOf: target }, dirname(withdrawn));
  await flush([dirname(withdrawn)]);
}
