import { declaredParticipants } from "../activation/declared-consumers.js";
import { runningConsumers } from "../activation/generations.js";
import type { Held } from "../activation/journal.js";
import { leaseGeneration } from "../activation/leases.js";
import type { SavedWork } from "../activation/saved.js";
import { serverParticipants } from "../activation/server-checks.js";
import { type Phases, runTransaction } from "../activation/transaction.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Journal } from "../manifest/schemas/journal.js";
import { withAttachments } from "./attachments.js";
import type { CommitOptions } from "./types.js";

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
