import { chmodSync, copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { readDocument } from "../../manifest/documents.js";
import type { Journal, Step } from "../../manifest/schemas/journal.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { flush, removeTree } from "../../platform/files.js";
import type { Lock } from "../../platform/lock.js";
import { statePath, writeState } from "../history/state-folder.js";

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
  /** Whether one rename replaces a file with a file. `aside` is then a copy that was made before the switch. */
  overwrites: boolean;
}

export function pathsOfStep(scope: Scope, step: Step, index: number): StepPaths {
  const work = diskPath(scope, step.work);
  const slot = step.config?.revision ? `${index}.${step.config.revision}` : String(index);
  return {
    target: diskPath(scope, step.path),
    fresh: join(work, "new", slot),
    aside: join(work, "old", slot),
    overwrites:
      step.before?.type === "file" &&
      step.after?.type === "file" &&
      (!step.save || step.config !== undefined),
  };
}

/**
 * Prepares a step that overwrites a file: the new file gets the old one's mode, and the old one is copied aside for an
 * undo. Returns the paths that the caller must flush.
 */
export function keepForUndo({ target, fresh, aside, overwrites }: StepPaths): string[] {
  if (!overwrites) return [];
  chmodSync(fresh, statSync(target).mode);
  copyFileSync(target, aside);
  return [aside];
}
