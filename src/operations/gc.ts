import { collectGarbage, defaultKeep, findGarbage } from "../activation/history/gc.js";
import { recordPath } from "../activation/history/generations.js";
import { statePath } from "../activation/history/state-folder.js";
import { readJournal } from "../activation/transaction/journal.js";
import { emptyTrash } from "../activation/transaction/work-folders.js";
import { discardUneditedCopies } from "../change/patches/copies.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { removeTree } from "../platform/files.js";
import { isLocked } from "../platform/lock.js";
import { operate } from "../project/context.js";
import { withSettled } from "../project/lock.js";
import { warnIfUnsettled } from "../project/recovery.js";
import type { Report, TrustOptions } from "../types.js";

export interface GcOptions extends TrustOptions {
  /** How many of the newest generations to keep, besides active, prepared and leased ones. Default: 10. */
  keep?: number | undefined;
  dryRun?: boolean | undefined;
}

export interface GcResult extends Report {
  removed: number[];
  freedBytes: number;
}

export function gc(options: GcOptions = {}): Promise<GcResult> {
  const { keep = defaultKeep, dryRun } = options;
  function find(scope: Scope, context: Context) {
    const journal = readJournal(scope);
    return findGarbage(scope, context, {
      keep,
      alsoKeep: journal ? [journal.to, ...journal.records.map(({ number }) => number)] : [],
      dropsDamaged: true,
    });
  }
  async function collect(scope: Scope, context: Context) {
    const garbage = find(scope, context);
    if (!dryRun) {
      await collectGarbage(scope, garbage);
      emptyTrash(scope, context);
      discardUneditedCopies(scope);
    }
    return { removed: garbage.generations, freedBytes: garbage.bytes };
  }
  return operate("gc", options, async (scope, context) => {
    if (!Number.isInteger(keep) || keep < 0)
      throw new SkillpmError("usage", "--keep takes a whole number.", "For example: --keep 3");
    if (dryRun) {
      warnIfUnsettled(scope, context);
      return collect(scope, context);
    }
    const locked = () => withSettled(scope, context, options, () => collect(scope, context));
    return locked().catch(async (error: unknown) => {
      if (!hasCode(error, "ENOSPC", "EDQUOT") || isLocked(statePath(scope, "lock"))) throw error;
      // Even the lock needs room, which no rival has either. Two records make enough, and their bytes wait for the lock.
      const first = find(scope, context).generations.slice(0, 2);
      for (const path of [statePath(scope, "stats"), ...first.map((number) => recordPath(scope, number))])
        removeTree(path);
      const { removed, freedBytes } = await locked();
      return { removed: [...first, ...removed], freedBytes };
    });
  });
}
