import { collectGarbage, findGarbage } from "../activation/history/gc.js";
import { dropUnusedState, ignoreStateFolder, statePath } from "../activation/history/state-folder.js";
import { type LockedContext, readJournal } from "../activation/transaction/journal.js";
import { clearStaging } from "../activation/transaction/work-folders.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { messageOf, SkillpmError } from "../platform/errors.js";
import { dropIfUnused, lstatIfExists } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { acquireLock } from "../platform/lock.js";
import type { CommitOptions } from "../types.js";
import { recoverJournal } from "./recovery.js";

/**
 * Runs `body` under the scope's lock. Afterwards it clears what this process or a crashed one left in staging, unless a
 * journal still needs it.
 */
export async function withLock<T>(
  scope: Scope,
  context: Context,
  body: (context: LockedContext) => Promise<T>,
  breakUnverified = false,
): Promise<T> {
  const tidily = tidier(scope, context);
  try {
    const remedy = `run ${quotedCommand`recover --force`}`;
    const lock = await acquireLock(statePath(scope, "lock"), context, { breakUnverified, remedy });
    try {
      ignoreStateFolder(scope);
      return await body({ ...context, scope, lock });
    } finally {
      await tidily(async () => {
        lock.assertHeld();
        if (isStagingDebris(scope)) {
          // Staging is cleared last, so that after a crash here it tells the next command to collect garbage.
          await tidily(() => collectGarbage(scope, findGarbage(scope, context)));
          clearStaging(scope, context);
        }
        dropUnusedState(scope);
      });
      await lock.release();
    }
  } finally {
    await tidily(() => dropIfUnused(statePath(scope)));
  }
}

/** No outcome depends on tidying, so a failure in it is only a warning. */
function tidier(scope: Scope, context: Context): (work: () => void | Promise<void>) => Promise<void> {
  return async (work) => {
    try {
      await work();
    } catch (error) {
      context.warn("cleanup", `${statePath(scope)} is not tidied: ${messageOf(error)}`);
    }
  };
}

/** Runs `body` like `withLock`, after first finishing or undoing any interrupted transaction. */
export function withSettled<T>(
  scope: Scope,
  context: Context,
  options: CommitOptions,
  body: (context: LockedContext) => Promise<T>,
): Promise<T> {
  return withLock(scope, context, async (context) => {
    const outcome = await recoverJournal(context, options);
    if (outcome !== "nothing") context.warn("recovered", `An interrupted change was ${outcome} first.`);
    if (isStagingDebris(scope)) {
      const garbage = findGarbage(scope, context);
      await tidier(scope, context)(() => collectGarbage(scope, garbage));
      clearStaging(scope, context);
    }
    return body(context);
  });
}

export function refusePending(scope: Scope): void {
  const journal = readJournal(scope);
  if (!journal) return;
  if (journal.state !== "prepared") {
    throw new SkillpmError(
      "io",
      "An interrupted change could not be tidied away.",
      `Run ${quotedCommand`recover`}.`,
    );
  }
  throw new SkillpmError(
    "change-pending",
    `A prepared ${journal.command} is pending.`,
    `Run ${quotedCommand`commit`} or ${quotedCommand`abort`} first.`,
  );
}

function isStagingDebris(scope: Scope): boolean {
  return (
    lstatIfExists(statePath(scope, "staging")) !== undefined && !lstatIfExists(statePath(scope, "journal"))
  );
}
