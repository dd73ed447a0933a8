import { collectGarbage, defaultKeep, findGarbage } from "../activation/history/gc.js";
import { readJournal } from "../activation/transaction/journal.js";
import { emptyTrash } from "../activation/transaction/work-folders.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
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
  async function collect(scope: Scope, context: Context) {
    const journal = readJournal(scope);
    const garbage = findGarbage(scope, context, {
      keep,
      alsoKeep: journal ? [journal.to, ...journal.records.map(({ number }) => number)] : [],
      dropsDamaged: true,
    });
    if (!dryRun) {
      await collectGarbage(scope, garbage);
      emptyTrash(scope, context);
    }
    return { removed: garbage.generations, freedBytes: garbage.bytes };
  }
  return operate("gc", options, (scope, context) => {
    if (!Number.isInteger(keep) || keep < 0)
      throw new SkillpmError("usage", "--keep takes a whole number.", "For example: --keep 3");
    if (!dryRun) return withSettled(scope, context, options, () => collect(scope, context));
    warnIfUnsettled(scope, context);
    return collect(scope, context);
  });
}
