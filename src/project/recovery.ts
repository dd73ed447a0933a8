import { declaredConsumers } from "../activation/consumers/commands.js";
import { readPointer } from "../activation/history/generations.js";
import { statePath } from "../activation/history/state-folder.js";
import { type LockedContext, ownPartOf, readJournal } from "../activation/transaction/journal.js";
import {
  finishTransaction,
  uncertain,
  undoListOf,
  undoTransaction,
} from "../activation/transaction/transaction.js";
import { originalOf } from "../activation/transaction/work-folders.js";
import type { Journal } from "../manifest/schemas/journal.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { quotedCommand } from "../platform/hints.js";
import { isLocked } from "../platform/lock.js";
import type { CommitOptions } from "../types.js";
import { consumerGrants, outsideGrants } from "./grants.js";
import { readSettings } from "./state.js";
import { describeUntrusted, isTrusted, requireTrust } from "./trust.js";
import { atPresentPlaces, refuseStrayJournal } from "./writable-paths.js";

interface RecoveryOptions extends CommitOptions {
  /** Whether the user ran `recover`. Only then is an uncertain state retried, or a replay-unsafe consumer run again. */
  asked?: boolean;
  withoutConsumers?: boolean | undefined;
}

/** Finishes the journal's transaction if the pointer names it, and undoes it otherwise. */
export async function recoverJournal(
  context: LockedContext,
  options: RecoveryOptions,
): Promise<"finished" | "undone" | "nothing"> {
  const { scope } = context;
  const stored = readJournal(scope);
  if (!stored || stored.state === "prepared") return "nothing";
  const journal = atPresentPlaces(scope, stored);
  if (journal.state === "uncertain" && !options.asked) throw uncertain(journal.reason ?? "");
  const own = ownPartOf(scope, journal);
  const steps = own.steps.map(({ step }) => step);
  refuseStrayJournal(scope, { steps, folders: own.folders });
  await requireTrust(
    scope,
    outsideGrants(
      scope,
      steps.map(({ path }) => path),
    ),
    options,
  );
  if (steps.length < journal.steps.length)
    context.warn(
      "left-alone",
      `This is a copy of ${originalOf(scope)}, so the paths outside it are left for a recovery there.`,
    );
  context.progress("recover", `Recovering an interrupted ${journal.command}`);
  const pointer = readPointer(scope);
  if (pointer?.transaction === journal.transaction) {
    for (const { path, savedAs } of await finishTransaction(context, journal, pointer)) {
      context.warn("saved", `Your ${path} is now in ${savedAs}.`);
    }
    return "finished";
  }
  await undo(context, journal, options);
  return "undone";
}

async function undo(context: LockedContext, journal: Journal, options: RecoveryOptions): Promise<void> {
  const { scope } = context;
  const touched = new Set(options.withoutConsumers ? [] : [...journal.stopped, ...journal.started]);
  // The commands come from the project file, never from the journal, so that a bad one can be corrected.
  const all = touched.size === 0 ? {} : (readSettings(scope).settings.consumers ?? {});
  const declared = Object.fromEntries(Object.entries(all).filter(([name]) => touched.has(name)));
  const unsafe = Object.entries(declared).filter(([, { replay }]) => replay !== "safe" || options.filesOnly);
  const grants = consumerGrants(scope, declared);
  let withheld: string | undefined;
  if (!options.asked && unsafe.length > 0) {
    withheld = `The files are back, but ${unsafe.map(([name]) => name).join(", ")} may not be run again unasked.`;
  } else if (!(await isTrusted(scope, grants, options))) {
    withheld = describeUntrusted(scope, grants);
  }
  const consumers = declaredConsumers(
    context,
    declared,
    { old: journal.from, new: journal.to },
    new Map(journal.stopped.map((name) => [name, declared[name]?.start ?? []])),
  );
  await undoTransaction(context, journal, consumers, undoListOf(context, journal, consumers), {
    cause: `An earlier ${journal.command} did not finish.`,
    withheld,
    acceptLoss: options.withoutConsumers,
    afterCrash: true,
  });
}

type TransactionState = "idle" | "prepared" | "running" | "interrupted" | "uncertain";

/** Reads the transaction's state without taking the lock. An open journal with no lock holder means a crash. */
export function observeJournal(scope: Scope): { state: TransactionState; journal: Journal | undefined } {
  // The lock is checked before and after, because a transaction may begin or end while the journal is read.
  const wasLocked = isLocked(statePath(scope, "lock"));
  const journal = readJournal(scope);
  if (journal?.state !== "open") return { state: journal?.state ?? "idle", journal };
  return { state: wasLocked || isLocked(statePath(scope, "lock")) ? "running" : "interrupted", journal };
}

export function describeUnsettled({ state, journal }: ReturnType<typeof observeJournal>): string | undefined {
  if (state === "running") return `Another skillpm is in the middle of ${journal?.command}.`;
  if (state === "interrupted")
    return `An earlier ${journal?.command} was interrupted; run ${quotedCommand`recover`}.`;
  return state === "uncertain" ? `The state is uncertain; run ${quotedCommand`recover`}.` : undefined;
}

export function warnIfUnsettled(scope: Scope, context: Context): void {
  const message = describeUnsettled(observeJournal(scope));
  if (message) context.warn("interrupted", message);
}
