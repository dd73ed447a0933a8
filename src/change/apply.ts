import { declaredConsumers } from "../activation/consumers/commands.js";
import type { ConsumerHandle } from "../activation/consumers/consumers.js";
import { serverChecks } from "../activation/consumers/mcp-check.js";
import { runningConsumers } from "../activation/history/generations.js";
import { leaseGeneration } from "../activation/history/leases.js";
import type { Placements } from "../activation/plan/placement.js";
import type { LockedContext } from "../activation/transaction/journal.js";
import type { StagedChange } from "../activation/transaction/prepare.js";
import { runTransaction } from "../activation/transaction/transaction.js";
import type { Journal } from "../manifest/schemas/journal.js";
import { messageOf } from "../platform/errors.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { layerStates } from "../project/state.js";
import type { ChangeOptions, ChangeResult, CommitOptions, Report } from "../types.js";
import { keepingFromGit } from "./git-exclude.js";
import { settleWithGit } from "./git-files.js";
import { withAttachments } from "./host-consumers.js";
import { summarise } from "./summary.js";

/** What is known of a change once it is decided, whether by this process or by the one that prepared it. */
export interface Decided {
  project: Project;
  /** What the project file and the lockfile hold afterwards. */
  final: ProjectState;
  /** What agents have afterwards. */
  wanted: Placements;
  /** What they would have without the personal layer. */
  shared: Placements;
  powers: ChangeResult["powers"];
  signatures: ChangeResult["signatures"];
  /** Whether it writes the two files, and activates nothing. */
  writesOnlyFiles: boolean;
}

/** Runs a staged change, and says what came of it. A direct change and `commit` both end here. */
export async function apply(
  context: LockedContext,
  decided: Decided,
  staged: StagedChange,
  options: CommitOptions & Pick<ChangeOptions, "prepare">,
): Promise<Omit<ChangeResult, keyof Report>> {
  const { journal } = staged;
  const summary = summarise(decided, journal);
  const transact = () =>
    withConsumers(context, journal, decided.final, options, (consumers) =>
      runTransaction(context, staged, consumers, { commit: !options.prepare }),
    );
  const saved = await (options.prepare ? transact() : keepingFromGit(context, decided, transact));
  if (options.prepare) return { outcome: "prepared", ...summary };
  if (decided.writesOnlyFiles)
    return { outcome: journal.steps.length > 0 ? "locked" : "unchanged", ...summary };
  await settleWithGit(layerStates(decided.final).team, decided.shared, context).catch((error: unknown) =>
    context.warn("vendor-ignored", `Could not ask git what it ignores: ${messageOf(error)}`),
  );
  return { outcome: "committed", ...summary, saved };
}

/** Gives `transact` the consumers in their order: new MCP servers, the project's own, and then this process's. */
function withConsumers<T>(
  context: LockedContext,
  journal: Journal,
  { settings: { consumers = {} } }: ProjectState,
  options: CommitOptions,
  transact: (consumers: ConsumerHandle[]) => Promise<T>,
): Promise<T> {
  const { scope } = context;
  if (journal.filesOnly) return transact([]);
  const running = runningConsumers(scope);
  for (const name of running.keys()) {
    if (!Object.hasOwn(consumers, name))
      context.warn("consumer-dropped", `The consumer ${name} is no longer declared, so it is not stopped.`);
  }
  const declared = declaredConsumers(context, consumers, { old: journal.from, new: journal.to }, running);
  return withAttachments(
    scope,
    options.consumers ?? [],
    () => leaseGeneration(scope, journal.to),
    (attached) => transact([...serverChecks(context, journal.servers), ...declared, ...attached]),
  );
}
