import { declaredParticipants } from "../activation/consumers/commands.js";
import { serverParticipants } from "../activation/consumers/mcp-check.js";
import { runningConsumers } from "../activation/history/generations.js";
import { leaseGeneration } from "../activation/history/leases.js";
import type { Held } from "../activation/transaction/journal.js";
import type { SavedWork } from "../activation/transaction/saved.js";
import { type Phases, runTransaction } from "../activation/transaction/transaction.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import type { CommitOptions } from "../types.js";
import { withAttachments } from "./host-consumers.js";

/** Runs a journal with its consumers: new MCP servers first, then the project file's, then this process's. */
export function execute(
  held: Held,
  journal: Journal,
  project: ProjectFile,
  phases: Phases,
  options: CommitOptions,
): Promise<SavedWork[]> {
  const { scope } = held;
  if (journal.filesOnly) return runTransaction(held, journal, [], phases);
  const generations = { old: journal.from, new: journal.to };
  const { consumers = {} } = project.settings;
  const running = runningConsumers(scope);
  for (const name of running.keys()) {
    if (!Object.hasOwn(consumers, name))
      held.context.warn(
        "consumer-dropped",
        `The consumer ${name} is no longer declared, so it is not stopped.`,
      );
  }
  const declared = declaredParticipants(held, consumers, generations, running);
  return withAttachments(
    scope,
    options.consumers ?? [],
    () => leaseGeneration(scope, journal.to),
    (attached) =>
      runTransaction(
        held,
        journal,
        [...serverParticipants(held, journal.servers), ...declared, ...attached],
        phases,
      ),
  );
}
