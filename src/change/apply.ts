import { declaredConsumers } from "../activation/consumers/commands.js";
import { serverChecks } from "../activation/consumers/mcp-check.js";
import { runningConsumers } from "../activation/history/generations.js";
import { leaseGeneration } from "../activation/history/leases.js";
import type { LockedContext } from "../activation/transaction/journal.js";
import type { SavedWork } from "../activation/transaction/saved.js";
import { type Phases, runTransaction } from "../activation/transaction/transaction.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import type { CommitOptions } from "../types.js";
import { withAttachments } from "./host-consumers.js";

/** Runs a journal with its consumers: new MCP servers first, then the project file's, then this process's. */
export function execute(
  context: LockedContext,
  journal: Journal,
  project: ProjectFile,
  phases: Phases,
  options: CommitOptions,
): Promise<SavedWork[]> {
  const { scope } = context;
  if (journal.filesOnly) return runTransaction(context, journal, [], phases);
  const generations = { old: journal.from, new: journal.to };
  const { consumers = {} } = project.settings;
  const running = runningConsumers(scope);
  for (const name of running.keys()) {
    if (!Object.hasOwn(consumers, name))
      context.warn("consumer-dropped", `The consumer ${name} is no longer declared, so it is not stopped.`);
  }
  const declared = declaredConsumers(context, consumers, generations, running);
  return withAttachments(
    scope,
    options.consumers ?? [],
    () => leaseGeneration(scope, journal.to),
    (attached) =>
      runTransaction(
        context,
        journal,
        [...serverChecks(context, journal.servers), ...declared, ...attached],
        phases,
      ),
  );
}
