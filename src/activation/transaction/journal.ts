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

/** Durable before staging is cleared: a journal that came back without its set-aside folders would mislead. */
export async function closeJournal(scope: Scope): Promise<void> {
  removeTree(statePath(scope, "journal"));
  await flush([statePath(scope)]);
}

export interface StepPaths {
  target: string;
  /** Holds `after` until the switch, and again once it is undone. */
  fresh: string;
  /** Holds `before` from the switch on. */
  aside: string;
  /** A file over a file is one rename, so `aside` is a copy that was made beforehand. */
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
 * Where `fresh` will overwrite a file: gives it that file's mode, and copies the file aside. Gives what to
 * flush.
 */
export function keepForUndo({ target, fresh, aside, overwrites }: StepPaths): string[] {
  if (!overwrites) return [];
  chmodSync(fresh, statSync(target).mode);
  copyFileSync(target, aside);
  return [aside];
}
