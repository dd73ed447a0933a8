import { statePath } from "../activation/history/state-folder.js";
import type { LockedContext } from "../activation/transaction/journal.js";
import { stageDraft } from "../activation/transaction/prepare.js";
import type { StagingContext } from "../install/sources/source.js";
import { lockfileName } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { messageOf, SkillpmError } from "../platform/errors.js";
import { operate, withScratchFolder, workspaceIn } from "../project/context.js";
import { refusePending, withSettled } from "../project/lock.js";
import { agentsOf, type Current, readCurrent } from "../project/project.js";
import { observeJournal, warnIfUnsettled } from "../project/recovery.js";
import { runGrants, untrusted } from "../project/trust.js";
import { distrust, outsideGrants, requireTrust } from "../project/writable-paths.js";
import type { ChangeOptions, ChangeResult, Report } from "../types.js";
import { checkAllowed } from "./admit-powers.js";
import { execute } from "./apply.js";
import { type Candidate, ownedPaths } from "./candidate.js";
import { draftChange } from "./decide.js";
import { warnOfVendoring } from "./git-files.js";
import { summarise } from "./summary.js";

type Compose = (current: Current, context: StagingContext) => Promise<Candidate>;

interface Settings extends ChangeOptions {
  /** Whether to merge a git conflict in the lockfile. */
  mayMerge?: boolean;
}

/** The one way that packages change: compose a candidate, draft the change, and execute it. */
export function change(command: string, options: Settings, compose: Compose): Promise<ChangeResult> {
  return operate(command, options, (scope, context) => {
    checkAllowed(options.allow);
    if (options.dryRun && options.prepare) {
      throw new SkillpmError("usage", "--dry-run and --prepare exclude each other.", "Give one of them.");
    }
    if (!options.dryRun) {
      return withSettled(scope, context, options, (held) => {
        refusePending(scope);
        return carryOut(scope, context, held, statePath(scope, "staging"), compose, options);
      });
    }
    warnIfUnsettled(scope, context);
    if (observeJournal(scope).state === "prepared")
      context.warn("pending", "A prepared change is pending, and must be committed or aborted first.");
    return withScratchFolder((folder) => carryOut(scope, context, undefined, folder, compose, options));
  });
}

/** Without the lock it is a dry run, which does everything short of preparing. */
async function carryOut(
  scope: Scope,
  base: Context,
  held: LockedContext | undefined,
  folder: string,
  compose: Compose,
  options: Settings,
): Promise<Omit<ChangeResult, keyof Report>> {
  const current = readCurrent(scope, options.mayMerge);
  if (current.isMerged && held)
    base.warn("lock-merged", `The git conflict in ${lockfileName} is merged; \`git add\` it.`);
  const owned = ownedPaths(scope, current);
  const context = workspaceIn(folder, scope, base, current, owned);
  const candidate = await compose(current, context);
  const { draft, wanted, project, pins, powers, signatures } = await draftChange(
    current,
    owned,
    candidate,
    context,
    options,
  );
  const agents = agentsOf(scope, project);
  const result = {
    generation: draft.to,
    agents: agents.map(({ id }) => id),
    ...summarise(current, { project, pins }, draft.moves),
    powers,
    signatures,
    saved: [],
  };
  if (draft.to === draft.from && draft.moves.length + draft.archives.length + draft.records.length === 0) {
    return { outcome: held ? "unchanged" : "dry-run", ...result };
  }

  const toWrite = outsideGrants(
    scope,
    draft.moves.map(({ path }) => path),
  );
  const toRun = runGrants(scope, project, draft);
  const later = !held ? [...toWrite, ...toRun] : options.prepare ? toRun : [];
  if (options.trust !== true && untrusted(scope, later).length > 0)
    context.warn("untrusted", distrust(scope, later));
  if (!held) return { outcome: "dry-run", ...result };
  await requireTrust(scope, options.prepare ? toWrite : [...toWrite, ...toRun], options);

  const journal = await stageDraft(held, draft);
  const saved = await execute(held, journal, project, { prepare: true, commit: !options.prepare }, options);
  if (options.prepare) return { outcome: "prepared", ...result };
  if (candidate.locks) return { outcome: draft.moves.length > 0 ? "locked" : "unchanged", ...result };
  await warnOfVendoring(scope, project.settings.vendor, agents, wanted, context).catch((error: unknown) =>
    context.warn("vendor-ignored", `Could not ask git what it ignores: ${messageOf(error)}`),
  );
  return { outcome: "committed", ...result, saved };
}
