import { copyFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { readDocument } from "../../manifest/documents.js";
import type { Journal, Step } from "../../manifest/schemas/journal.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { flush } from "../../platform/durable.js";
import { removeTree } from "../../platform/files.js";
import type { Lock } from "../../platform/lock.js";
import { copyAttributes } from "../../platform/ownership.js";
import { isWithin } from "../../platform/paths.js";
import { homeOf } from "../history/rehome.js";
import { statePath, writeState } from "../history/state-folder.js";
import { originalOf } from "./work-folders.js";

/** The context of an operation that holds its scope's lock. */
export interface LockedContext extends Context {
  scope: Scope;
  lock: Lock;
}

export function readJournal(scope: Scope): Journal | undefined {
  return readDocument("journal", statePath(scope, "journal"));
}

export async function writeJournal({ scope, lock }: LockedContext, journal: Journal): Promise<void> {
  lock.assertHeld();
  await writeState(scope, "journal", journal);
  await flush([statePath(scope)]);
}

/**
 * Removes the journal durably, before staging is cleared. Otherwise a power cut could bring the journal back without
 * the set-aside files that recovery needs.
 */
export async function closeJournal(scope: Scope): Promise<void> {
  removeTree(statePath(scope, "journal"));
  await flush([statePath(scope)]);
}

export interface StepPaths {
  target: string;
  /** Where the new content waits until the switch moves it to `target`. */
  fresh: string;
  /** Where the old content is kept after the switch, so that an undo can put it back. */
  aside: string;
  /** What an undo takes out of `target` and may have to save. For a file that is rewritten in place, its new bytes. */
  withdrawn: string;
  /** Whether a file replaces a file. `aside` is then a copy that was made before the switch. */
  overwrites: boolean;
}

export function pathsOfStep(scope: Scope, step: Step, index: number): StepPaths {
  const work = diskPath(scope, step.work);
  const slot = step.config?.revision ? `${index}.${step.config.revision}` : String(index);
  const fresh = join(work, "new", slot);
  return {
    target: diskPath(scope, step.path),
    fresh,
    withdrawn: `${fresh}-withdrawn`,
    aside: join(work, "old", slot),
    overwrites: isOverwrite(step),
  };
}

export function isOverwrite({ before, after, save, config }: Omit<Step, "work">): boolean {
  return before?.type === "file" && after?.type === "file" && (!save || config !== undefined);
}

/** Where a folder's files gather when they must leave one of a step's paths one by one. */
export function viaOf(paths: StepPaths, from: "target" | "fresh" | "aside"): string {
  return `${paths.aside}-from-${from}`;
}

/** The steps and folders that this scope may act on. In a copy of a scope, those outside it are the original's. */
export function ownPartOf(
  scope: Scope,
  { steps, folders, home }: Journal,
): { steps: { step: Step; paths: StepPaths }[]; folders: string[] } {
  const isCopy = originalOf(scope) !== undefined;
  // A home folder that was copied whole has its own agents' folders.
  const ownHome = [homeOf(scope)].find((now) => home !== undefined && home !== now);
  const isOwn = (path: string) =>
    !isCopy || !isAbsolute(path) || (ownHome !== undefined && isWithin(ownHome, join(path)));
  return {
    steps: steps.flatMap((step, index) =>
      isOwn(step.path) && isOwn(step.work) ? { step, paths: pathsOfStep(scope, step, index) } : [],
    ),
    folders: folders.filter(isOwn),
  };
}

/**
 * Prepares a step that overwrites a file: the new file gets the old one's owner and mode, and the old one is copied
 * aside for an undo. Returns the paths that the caller must flush.
 */
export function keepForUndo({ target, fresh, aside, overwrites }: StepPaths): string[] {
  if (!overwrites) return [];
  copyFileSync(target, aside);
  for (const copy of [fresh, aside]) copyAttributes(statSync(target), copy);
  return [aside];
}
