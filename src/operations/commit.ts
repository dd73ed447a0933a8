import { type LockedContext, readJournal, writeJournal } from "../activation/transaction/journal.js";
import { verifyPrepared } from "../activation/transaction/verify-prepared.js";
import { apply } from "../change/apply.js";
import { resumePrepared } from "../change/prepared.js";
import type { Journal } from "../manifest/schemas/journal.js";
import { SkillpmError } from "../platform/errors.js";
import { operate } from "../project/context.js";
import { grantsFor } from "../project/grants.js";
import { withSettled } from "../project/lock.js";
import { recoverJournal } from "../project/recovery.js";
import { requireTrust, untrusted } from "../project/trust.js";
import { refuseStrayJournal } from "../project/writable-paths.js";
import type { ChangeResult, CommitOptions, Report, TrustOptions } from "../types.js";

/** Applies exactly the bytes that were prepared. Contacts no source. */
export function commit(options: CommitOptions = {}): Promise<ChangeResult> {
  return operate("commit", options, (scope, base) =>
    withSettled(scope, base, options, async (context) => {
      const pending = pendingChange(context);
      const journal = { ...pending, filesOnly: pending.filesOnly || (options.filesOnly ?? false) };
      refuseStrayJournal(scope, journal);
      await verifyPrepared(scope, journal);
      const decided = await resumePrepared(context, journal, options.policy);
      const { toWrite, toRun } = grantsFor(decided.final, journal);
      const mustAsk = untrusted(scope, [...toWrite, ...toRun]).length > 0 && options.trust !== true;
      await requireTrust(scope, [...toWrite, ...toRun], options);
      // Staging was open to edits for as long as the user took to answer.
      if (mustAsk) await verifyPrepared(scope, journal);
      return apply(context, decided, { journal, unpublished: [] }, { ...options, prepare: false });
    }),
  );
}

export interface AbortResult extends Report {
  /** The command whose change was discarded. */
  aborted: string;
}

export function abort(options: TrustOptions = {}): Promise<AbortResult> {
  return operate("abort", options, (scope, base) =>
    withSettled(scope, base, options, async (context) => {
      const journal = pendingChange(context);
      // Nothing was switched, so the change is rewritten as an interrupted one with no steps, and recovery drops its
      // records. After a crash between the two calls, the next change finishes the abort.
      await writeJournal(context, { ...journal, state: "open", steps: [], folders: [] });
      await recoverJournal(context, options);
      return { aborted: journal.command };
    }),
  );
}

function pendingChange({ scope }: LockedContext): Journal {
  const journal = readJournal(scope);
  if (journal?.state === "prepared") return journal;
  throw new SkillpmError(
    "nothing-pending",
    "No change is prepared.",
    "Prepare one by adding --prepare to a command that changes packages.",
  );
}
