import { filesOf, requireGeneration } from "../activation/history/generations.js";
import { type LockedContext, readJournal, writeJournal } from "../activation/transaction/journal.js";
import { verifyPending } from "../activation/transaction/verify-prepared.js";
import { enforcePolicies } from "../change/admit-policy.js";
import { execute } from "../change/apply.js";
import { ownedPaths } from "../change/candidate.js";
import { summarise } from "../change/summary.js";
import { enabledPins } from "../manifest/dependencies.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { SkillpmError } from "../platform/errors.js";
import { operate, withScratchFolder, workspaceIn } from "../project/context.js";
import { withSettled } from "../project/lock.js";
import { stockOf } from "../project/packages.js";
import { agentsOf, type Current, readCurrent } from "../project/project.js";
import { recoverJournal } from "../project/recovery.js";
import { runGrants } from "../project/trust.js";
import { outsideGrants, refuseStrayJournal, requireTrust } from "../project/writable-paths.js";
import { readPolicies } from "../provenance/policy.js";
import type { ChangeResult, CommitOptions, Report, TrustOptions } from "../types.js";

/** Applies exactly the bytes that were prepared. Contacts no source. */
export function commit(options: CommitOptions = {}): Promise<ChangeResult> {
  return operate("commit", options, (scope, context) =>
    withSettled(scope, context, options, async (context) => {
      const pending = pendingChange(context);
      const journal = { ...pending, filesOnly: pending.filesOnly || (options.filesOnly ?? false) };
      refuseStrayJournal(scope, journal);
      await verifyPending(scope, journal);
      // The lockfile is as it was when the change was prepared, and that may be with a git conflict.
      const current = readCurrent(scope, true);
      const next = filesOf(requireGeneration(scope, journal.to));
      await vetAgain(context, current, next, journal, options.policy);
      const toRun = runGrants(scope, current.project, journal);
      await requireTrust(
        scope,
        [
          ...outsideGrants(
            scope,
            journal.steps.map(({ path }) => path),
          ),
          ...toRun,
        ],
        options,
      );
      return {
        outcome: "committed" as const,
        generation: journal.to,
        agents: agentsOf(scope, next.project).map(({ id }) => id),
        ...summarise(current, next, journal.steps),
        powers: [],
        signatures: [],
        saved: await execute(context, journal, current.project, { prepare: false, commit: true }, options),
      };
    }),
  );
}

/** An outer policy, or a key that a policy names, may have changed since the change was prepared. */
async function vetAgain(
  context: LockedContext,
  current: Current,
  { project, pins }: { project: ProjectFile; pins: Pins },
  { steps }: Journal,
  outer: string | undefined,
): Promise<void> {
  const { scope } = context;
  const placed = new Set(steps.flatMap(({ name, after }) => (after && name) || []));
  const names = [...enabledPins(project, pins)].flatMap(([name, { digest }]) =>
    placed.has(name) || current.activePins.get(name)?.digest !== digest ? name : [],
  );
  const policies = names.length === 0 ? [] : readPolicies(scope, current.project, outer);
  if (policies.length === 0) return;
  await withScratchFolder((folder) => {
    const workspace = workspaceIn(
      folder,
      scope,
      { ...context, offline: true },
      current,
      ownedPaths(scope, current),
    );
    const stock = stockOf(current, workspace);
    return enforcePolicies(
      { context: workspace, project, pins, policies, stock, isProved: () => false },
      names,
      () => true,
    );
  });
}

export interface AbortResult extends Report {
  /** The command whose change was discarded. */
  aborted: string;
}

export function abort(options: TrustOptions = {}): Promise<AbortResult> {
  return operate("abort", options, (scope, context) =>
    withSettled(scope, context, options, async (context) => {
      const journal = pendingChange(context);
      // Nothing was switched, so with no steps it is an interrupted change that only has records to drop.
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
