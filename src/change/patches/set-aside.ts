import { newTransactionId } from "../../activation/transaction/prepare.js";
import { type SavedWork, saveAside } from "../../activation/transaction/saved.js";
import { patchFileOf } from "../../manifest/patches/record.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { quotedCommand } from "../../platform/hints.js";
import { refusePending, withSettled } from "../../project/lock.js";
import { patchPlace } from "../../project/patch-files.js";
import { openProject } from "../../project/project.js";
import type { ChangeOptions, ChangeResult, Report } from "../../types.js";

/**
 * Drops patches while git has left the project's files in conflict. Only `install` can finish that merge, and a patch
 * may be what stops it, so just the patch files move. Each does so in one rename, and a crash loses none.
 */
export async function setAsideInMerge(
  scope: Scope,
  context: Context,
  names: readonly string[],
  options: ChangeOptions,
): Promise<Omit<ChangeResult, keyof Report>> {
  const paths = names.map((name) => patchPlace(scope, patchFileOf(name)));
  const { active, activeState } = await openProject(scope, context, true);
  const saved: SavedWork[] = [];
  if (!options.dryRun) {
    await withSettled(scope, context, options, async () => {
      refusePending(scope);
      const id = newTransactionId();
      for (const path of paths) saved.push(await saveAside(scope, id, path, diskPath(scope, path)));
    });
  }
  context.warn(
    "patch-dropped",
    `A git merge is under way, so only the patch files move. Run ${quotedCommand`install`} to finish it without them.`,
  );
  return {
    outcome: options.dryRun ? "dry-run" : "committed",
    generation: active?.number ?? 0,
    agents: active
      ? activeState()
          .agents()
          .map(({ id }) => id)
      : [],
    changes: [],
    powers: [],
    signatures: [],
    plan: paths.map((path) => ({ path, action: "delete", type: "file", entries: [], saves: true })),
    saved,
  };
}
