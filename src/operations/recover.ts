import { readPointer } from "../activation/history/generations.js";
import { readJournal } from "../activation/transaction/journal.js";
import { emptyTrash } from "../activation/transaction/work-folders.js";
import { quotedCommand } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { withLock } from "../project/lock.js";
import { recoverJournal } from "../project/recovery.js";
import type { Report, TrustOptions } from "../types.js";

export interface RecoverOptions extends TrustOptions {
  /** Accept the restored files without consumers, and break a lock whose holder cannot be verified. */
  force?: boolean | undefined;
}

export interface RecoverResult extends Report {
  outcome: "undone" | "finished" | "nothing";
  generation: number | null;
}

export function recover(options: RecoverOptions = {}): Promise<RecoverResult> {
  return operate("recover", options, (scope, context) =>
    withLock(
      scope,
      context,
      async (held) => {
        const outcome = await recoverJournal(held, {
          ...options,
          asked: true,
          withoutConsumers: options.force,
        });
        emptyTrash(scope, context);
        if (readJournal(scope)?.state === "prepared")
          context.warn(
            "pending",
            `A prepared change waits for ${quotedCommand`commit`} or ${quotedCommand`abort`}.`,
          );
        return { outcome, generation: readPointer(scope)?.generation ?? null };
      },
      options.force,
    ),
  );
}
