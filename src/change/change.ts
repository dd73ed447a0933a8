import { statePath } from "../activation/history/state-folder.js";
import { storedDigests } from "../activation/history/store.js";
import type { LockedContext } from "../activation/transaction/journal.js";
import type { PlannedChange } from "../activation/transaction/prepare.js";
import { stageChange } from "../activation/transaction/prepare.js";
import { verifyStaged } from "../activation/transaction/verify-prepared.js";
import type { SideChoices } from "../manifest/merge.js";
import type { Scope } from "../manifest/scope.js";
import { faultsOf } from "../platform/blame.js";
import { lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { whileFlushing } from "../platform/durable.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { lastChangeOf } from "../platform/stamp.js";
import type { LayerChoice } from "../project/chosen-layer.js";
import { operate } from "../project/context.js";
import { grantsFor } from "../project/grants.js";
import { refusePending, withSettled } from "../project/lock.js";
import { closeUnmarked, warnOfMerge } from "../project/merge.js";
import { openProject } from "../project/project.js";
import { observeJournal, warnIfUnsettled } from "../project/recovery.js";
import { stagingContext, withScratchFolder } from "../project/staging.js";
import { requireTrust, warnIfUntrusted } from "../project/trust.js";
import type { ChangeOptions, ChangeResult, Report } from "../types.js";
import { recordAccepted } from "./accept.js";
import { checkAllowed } from "./admit-powers.js";
import { apply } from "./apply.js";
import { proposeAndDecide, type Retrying } from "./attempts.js";
import { warnOfBudgets } from "./budget-warning.js";
import { isUnattended, onlyRemoves } from "./candidate.js";
import { refuseToMendCommit } from "./committed-state.js";
import { keepingFromGit } from "./git-exclude.js";
import { warnOfKeptIgnored } from "./git-files.js";
import type { Propose } from "./in-layer.js";
import { rememberDisk } from "./remember.js";
import { summarise } from "./summary.js";

interface Options extends ChangeOptions, LayerChoice, Retrying {
  /** Whether to merge a git conflict in the team's files, and with which choices. */
  mayMerge?: SideChoices | false;
}

type Result = Omit<ChangeResult, keyof Report>;

/** The one way that packages change: open the project, propose a candidate, decide the change, and apply it. */
export function change(command: string, options: Options, propose: Propose): Promise<ChangeResult> {
  return operate(command, options, (scope, context) => changeIn(scope, context, options, propose));
}

/** As `change`, within an operation that has begun already. */
export function changeIn(
  scope: Scope,
  context: Context,
  options: Options,
  propose: Propose,
): Promise<Result> {
  checkAllowed(options.allow);
  if (options.dryRun && options.prepare)
    throw new SkillpmError("usage", "--dry-run and --prepare exclude each other.", "Give one of them.");
  return options.dryRun
    ? preview(scope, context, options, propose)
    : withSettled(scope, context, options, (locked) => carryOut(locked, options, propose)).catch(
        (error: unknown) => {
          // A package's server is started only after the switch, so the next attempt follows an undone transaction.
          if (!hasCode(error, "consumer-failed") || !options.retry?.(faultsOf(error))) throw error;
          return changeIn(scope, context, options, propose);
        },
      );
}

/** A dry run takes no lock, and does everything short of preparing. */
function preview(scope: Scope, context: Context, options: Options, propose: Propose): Promise<Result> {
  warnIfUnsettled(scope, context);
  if (observeJournal(scope).state === "prepared")
    context.warn("pending", "A prepared change is pending, and must be committed or aborted first.");
  return withScratchFolder(async (folder) => {
    const project = await openProject(scope, context, options.mayMerge);
    const staging = stagingContext(context, project, folder);
    const { proposal, decided, planned } = await proposeAndDecide(staging, project, propose, options);
    await refuseToMendCommit(context, project, planned, proposal.intent);
    if (!doesNothing(planned)) {
      const { toWrite, toRun } = grantsFor(decided.final, planned);
      warnIfUntrusted(scope, context, [...toWrite, ...toRun], options);
    }
    return { outcome: "dry-run", ...summarise(decided, planned) };
  });
}

async function carryOut(locked: LockedContext, given: Options, propose: Propose): Promise<Result> {
  const { scope } = locked;
  const { options, hasAsked } = notingQuestions(given);
  refusePending(scope);
  // Taking the lock has just changed the state folder, so this is a moment before anything is read.
  const since = lastChangeOf(statePath(scope));
  let hasWarned = false;
  const context: LockedContext = {
    ...locked,
    warn(code, message) {
      hasWarned = true;
      locked.warn(code, message);
    },
  };
  const project = await openProject(scope, context, options.mayMerge);
  const staging = stagingContext(
    context,
    project,
    statePath(scope, "staging"),
    lazy(() => storedDigests(scope)),
  );
  const { proposal, decided, planned, tidyUp } = await proposeAndDecide(
    staging,
    project,
    propose,
    options,
    (fileCount, work) => whileFlushing(statePath(scope), fileCount, work),
  );
  await refuseToMendCommit(context, project, planned, proposal.intent);
  const isUnchanged = doesNothing(planned);

  let result: Result;
  if (isUnchanged) {
    await keepingFromGit(context, decided, async () => {});
    result = { outcome: "unchanged", ...summarise(decided, planned) };
  } else {
    // Staging can already write beside a folder outside the project. What runs is needed only by the commit.
    const { toWrite, toRun } = grantsFor(decided.final, planned);
    if (options.prepare) warnIfUntrusted(scope, context, toRun, options);
    await requireTrust(scope, options.prepare ? toWrite : [...toWrite, ...toRun], options);
    const staged = await stageChange(context, planned);
    // Staging was open to edits for as long as the user took to answer.
    if (hasAsked()) verifyStaged(scope, staged.journal);
    result = await apply(context, decided, staged, options);
    if (!options.prepare) tidyUp();
  }

  if (project.merge) warnOfMerge(context, project.merge);
  if (project.merge && result.outcome !== "prepared") await closeUnmarked(scope, context);

  const { intent } = proposal;
  if (intent.kind === "remove" && intent.keepFiles && result.outcome === "committed")
    await warnOfKeptIgnored(project, intent.names, context);
  if (result.outcome !== "prepared") await recordAccepted(context, decided.final, proposal);
  if (
    result.outcome === "committed" &&
    !isUnattended(intent) &&
    intent.kind !== "patch" &&
    !onlyRemoves(intent)
  )
    await warnOfBudgets(context, decided, result.changes);
  // The hook would otherwise make the router's index at the next prompt, which with thousands of skills outlasts its time.
  if (result.outcome === "committed" && decided.final.settings.suggest && !options.filesOnly)
    await (await import("../project/routing-inputs.js")).warmIndex(scope, context);
  const isQuiet = isUnchanged && !hasWarned && result.signatures.length === 0;
  await rememberDisk(context, decided, {
    since,
    steps: planned.steps,
    quietSync: isQuiet && intent.kind === "sync" && !intent.held ? intent : undefined,
  });
  return result;
}

/** The same options, and a way to learn whether the user was asked to approve or trust anything. */
function notingQuestions(given: Options): { options: Options; hasAsked: () => boolean } {
  let hasAsked = false;
  const noting =
    <T>(ask: (subject: T) => Promise<boolean>) =>
    (subject: T) => {
      hasAsked = true;
      return ask(subject);
    };
  const { approve, approveSigners, trust } = given;
  const options = {
    ...given,
    approve: approve && noting(approve),
    approveSigners: approveSigners && noting(approveSigners),
    trust: typeof trust === "function" ? noting(trust) : trust,
  };
  return { options, hasAsked: () => hasAsked };
}

function doesNothing({ from, to, steps, archives, patches, records }: PlannedChange): boolean {
  return from === to && steps.length + archives.length + patches.length + records.length === 0;
}
