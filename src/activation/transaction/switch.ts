import { closeSync, openSync } from "node:fs";
import { dirname } from "node:path";
import type { Journal, Step } from "../../manifest/schemas/journal.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { messageOf, SkillpmError } from "../../platform/errors.js";
import { flush, lstatIfExists, makeFolder, move, removeIfEmpty } from "../../platform/files.js";
import { holds } from "../plan/disk.js";
import { revertEntries } from "./config-steps.js";
import { type LockedContext, pathsOfStep, type StepPaths } from "./journal.js";
import { type SavedWork, saveAside } from "./saved.js";

/**
 * Applies the steps by renames alone, with no pause between them. A crash leaves each path old, new or
 * (between its two renames) absent; the work folders show which.
 */
export async function switchFiles({ scope, lock }: LockedContext, journal: Journal): Promise<void> {
  lock.assertHeld();
  for (const folder of journal.folders) makeFolder(diskPath(scope, folder));
  for (const [index, step] of journal.steps.entries()) {
    const { target, fresh, aside, overwrites } = pathsOfStep(scope, step, index);
    // A path that is moved aside is checked after the commit, when nobody can still be writing to it. A file
    // that is overwritten, or a path that should be empty, leaves nothing to check then, so it is checked now.
    if ((overwrites || !step.before) && !holds(target, step.before)) {
      throw new SkillpmError(
        "project-changed",
        `${step.path} changed while skillpm was working.`,
        "Run the command again.",
      );
    }
    if (step.before && !overwrites) move(target, aside);
    if (step.after) move(fresh, target);
  }
  await flushSwitched(scope, journal);
}

/** Opens the placed files by the paths that agents use, so that a change that they could not read is undone. */
export function probeAgents(scope: Scope, journal: Journal): void {
  for (const probe of journal.probes) {
    try {
      closeSync(openSync(diskPath(scope, probe), "r"));
    } catch (error) {
      const message = `An agent could not read ${probe}: ${messageOf(error)}`;
      throw new SkillpmError("consumer-failed", message, "Check that folder's links and permissions.", error);
    }
  }
}

/** Undoes whatever part of the switch happened. It can be stopped anywhere and run again. */
export async function restoreFiles(
  context: LockedContext,
  journal: Journal,
  acceptLoss: boolean,
): Promise<void> {
  const { scope, lock } = context;
  lock.assertHeld();
  for (const [index, step] of [...journal.steps.entries()].toReversed()) {
    const paths = pathsOfStep(scope, step, index);
    if (restoreStep(step, paths, acceptLoss) || (await revertEntries(step, paths))) continue;
    context.warn(
      "left-alone",
      `${step.path} holds neither what it held nor what skillpm put there, so it is left alone.`,
    );
    await keepIfWork(context, journal, step, paths);
  }
  await flushSwitched(scope, journal);
  const made = journal.folders.map((folder) => diskPath(scope, folder));
  for (const folder of made.toReversed()) removeIfEmpty(folder);
  await flush(made.map((folder) => dirname(folder)).filter((folder) => lstatIfExists(folder)));
}

/**
 * Undoes one step. Returns false if someone else has changed the path since, or if its old content is lost and
 * `acceptLoss` allows that.
 */
function restoreStep(
  step: Step,
  { target, fresh, aside, overwrites }: StepPaths,
  acceptLoss: boolean,
): boolean {
  const wasMovedIn = step.after !== null && !lstatIfExists(fresh);
  if (wasMovedIn && holds(target, step.after)) {
    if (step.before && !lstatIfExists(aside)) {
      if (acceptLoss) return false;
      throw new Error(`what ${step.path} held is gone from the staging area`);
    }
    if (overwrites) move(aside, target);
    else move(target, fresh);
  } else if (wasMovedIn && (overwrites || lstatIfExists(target))) {
    return holds(target, step.before);
  }
  if (overwrites || !lstatIfExists(aside)) return true;
  if (lstatIfExists(target)) return false;
  makeFolder(dirname(target));
  move(aside, target);
  return true;
}

/** Moves the user's work out of staging after the commit, because staging is about to be deleted. */
export async function keepSetAsideWork(context: LockedContext, journal: Journal): Promise<SavedWork[]> {
  const saved = [];
  for (const [index, step] of journal.steps.entries()) {
    const kept = await keepIfWork(context, journal, step, pathsOfStep(context.scope, step, index));
    if (kept) saved.push(kept);
  }
  return saved;
}

async function keepIfWork(
  context: LockedContext,
  journal: Journal,
  step: Step,
  paths: StepPaths,
): Promise<SavedWork | undefined> {
  const { scope } = context;
  if (!lstatIfExists(paths.aside) || (!step.save && (paths.overwrites || holds(paths.aside, step.before))))
    return undefined;
  const saved = await saveAside(scope, journal.transaction, step.path, paths.aside);
  if (!step.save)
    context.warn(
      "saved",
      `${step.path} was edited while it was being replaced; it is now in ${saved.savedAs}.`,
    );
  return saved;
}

async function flushSwitched(scope: Scope, journal: Journal): Promise<void> {
  const folders = new Set(journal.folders.map((folder) => dirname(diskPath(scope, folder))));
  for (const [index, step] of journal.steps.entries()) {
    const { target, fresh, aside } = pathsOfStep(scope, step, index);
    for (const path of [target, fresh, aside]) folders.add(dirname(path));
  }
  await flush([...folders].filter((folder) => lstatIfExists(folder)));
}
