import { dirname } from "node:path";
import { formats } from "../../manifest/formats.js";
import { withoutEmpty } from "../../manifest/json.js";
import type { Pointer } from "../../manifest/schemas/generation.js";
import type { Journal } from "../../manifest/schemas/journal.js";
import { diskPath } from "../../manifest/scope.js";
import { checkpoint } from "../../platform/context.js";
import { flush } from "../../platform/durable.js";
import { listed, messageOf, SkillpmError } from "../../platform/errors.js";
import { dropIfUnused, lstatIfExists, move } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { isWithin } from "../../platform/paths.js";
import {
  askConsumers,
  type ConsumerHandle,
  restartStopped,
  startAll,
  stopRunning,
  stopStarted,
  type UndoList,
} from "../consumers/consumers.js";
import { readPointer, recordPath, tombstonePath } from "../history/generations.js";
import { migrateRecords } from "../history/migrate.js";
import { statePath, writeState } from "../history/state-folder.js";
import { restageConfigs } from "./config-steps.js";
import { closeJournal, type LockedContext, ownPartOf, writeJournal } from "./journal.js";
import type { StagedChange } from "./prepare.js";
import { publish } from "./prepare.js";
import { restoreFiles } from "./restore.js";
import { keepSetAsideWork, type SavedWork } from "./saved.js";
import { probeAgents, switchFiles } from "./switch.js";

/**
 * Runs a staged change. The rename of the pointer commits it: a failure or a crash before that is undone, and one after
 * it is finished by the next command. Without `commit` it stops before the switch, leaving the change prepared.
 */
export async function runTransaction(
  context: LockedContext,
  staged: StagedChange,
  consumers: readonly ConsumerHandle[],
  { commit }: { commit: boolean },
): Promise<SavedWork[]> {
  const { journal } = staged;
  const { scope, lock } = context;
  const undoList = undoListOf(context, journal, consumers);
  let pointer: Pointer;
  try {
    await writeJournal(context, { ...journal, state: "open" });
    await publish(scope, staged);
    await askConsumers(consumers);
    await checkpoint(context.signal);
    if (!commit) {
      await writeJournal(context, { ...journal, state: "prepared" });
      return [];
    }
    await stopRunning(consumers, undoList);
    context.progress("switch", `Switching to generation ${journal.to}`);
    if (await restageConfigs(scope, journal)) await undoList.record();
    await switchFiles(context, journal);
    probeAgents(scope, journal);
    await startAll(consumers, undoList, context.signal);
    await checkpoint(context.signal);
    pointer = nextPointer(context, journal, consumers);
    lock.assertHeld();
    await writeState(scope, "pointer", pointer);
  } catch (error) {
    await undoTransaction(context, journal, consumers, undoList, { cause: messageOf(error) });
    throw error;
  }
  try {
    return await finishTransaction(context, journal, pointer);
  } catch (error) {
    context.warn(
      "cleanup",
      `The change is committed, and the next command will finish tidying up: ${messageOf(error)}`,
    );
    return [];
  }
}

/** Builds the undo list from the consumers that the journal names as stopped or started. */
export function undoListOf(
  context: LockedContext,
  journal: Journal,
  consumers: readonly ConsumerHandle[],
): UndoList {
  const named = (names: string[]) =>
    new Set(consumers.filter(({ name, declared }) => declared && names.includes(name)));
  const names = (set: Set<ConsumerHandle>) =>
    [...set].filter(({ declared }) => declared).map(({ name }) => name);
  const undoList: UndoList = {
    stopped: named(journal.stopped),
    started: named(journal.started),
    record: (reason?: string) =>
      writeJournal(context, {
        ...journal,
        ...(reason === undefined ? { state: "open" } : { state: "uncertain", reason }),
        stopped: names(undoList.stopped),
        started: names(undoList.started),
      }),
  };
  return undoList;
}

interface UndoOptions {
  cause: string;
  /** Set to the reason if consumers may not be run. The files are still put back, and the state becomes uncertain. */
  withheld?: string | undefined;
  acceptLoss?: boolean | undefined;
  afterCrash?: boolean;
}

/** Puts files and consumers back, or records that it could not and throws `uncertain`. */
export async function undoTransaction(
  context: LockedContext,
  journal: Journal,
  consumers: readonly ConsumerHandle[],
  undoList: UndoList,
  { cause, withheld, acceptLoss = false, afterCrash = false }: UndoOptions,
): Promise<void> {
  const { scope } = context;
  context.progress("undo", "Undoing the change");
  const problems = withheld === undefined ? await stopStarted(undoList) : [withheld];
  try {
    await restoreFiles(context, journal, { acceptLoss, afterCrash });
    if (withheld === undefined) problems.push(...(await restartStopped(consumers, undoList)));
  } catch (error) {
    problems.push(`The files could not all be put back: ${messageOf(error)}`);
  }
  if (problems.length > 0) {
    // If even this fails, the open journal makes the next command try again.
    await undoList.record(problems.join("\n")).catch((error: unknown) => problems.push(messageOf(error)));
    throw uncertain([cause, ...problems].join("\n"));
  }
  try {
    const published = journal.records.filter(({ number }) => lstatIfExists(recordPath(scope, number)));
    for (const { number } of published) move(recordPath(scope, number), tombstonePath(scope, number));
    if (lstatIfExists(statePath(scope, "generations"))) await flush([statePath(scope, "generations")]);
    await closeJournal(scope);
  } catch (error) {
    context.warn(
      "cleanup",
      `The change is undone, and the next command will finish tidying up: ${messageOf(error)}`,
    );
  }
}

export function uncertain(reason: string): SkillpmError {
  return new SkillpmError(
    "uncertain",
    `A change could not be proved undone, so the state is uncertain:${listed(reason.split("\n"))}`,
    `Correct the cause and run ${quotedCommand`recover`}; ${quotedCommand`recover --force`} accepts the files without consumers.`,
  );
}

/** Does the tidying that follows the commit. A crash here leaves the journal, so the next command runs this again. */
export async function finishTransaction(
  context: LockedContext,
  journal: Journal,
  pointer: Pointer,
): Promise<SavedWork[]> {
  const { scope } = context;
  // The pointer is made durable before anything old is deleted. Otherwise a power cut could bring back the old pointer,
  // and the undo would lack the files that it needs.
  await flush([statePath(scope)]);
  const saved = await keepSetAsideWork(context, journal);
  const removals = ownPartOf(scope, journal).steps.filter(({ step }) => !step.after);
  const emptied = [...new Set(removals.map(({ paths }) => dirname(paths.target)))];
  for (const folder of pointer.madeFolders
    .map((path) => diskPath(scope, path))
    .toSorted()
    .toReversed()) {
    if (emptied.some((root) => isWithin(folder, root))) dropIfUnused(folder);
  }
  await migrateRecords(scope).catch((error: unknown) => {
    // Both record formats can be read, so a failed migration, as on a full disk, need not keep the journal open.
    context.warn("cleanup", `The next change will finish migrating the history: ${messageOf(error)}`);
  });
  await closeJournal(scope);
  return saved;
}

function nextPointer(
  { scope }: LockedContext,
  journal: Journal,
  consumers: readonly ConsumerHandle[],
): Pointer {
  const old = readPointer(scope);
  const made = [...(old?.madeFolders ?? []), ...journal.folders].filter((folder) =>
    lstatIfExists(diskPath(scope, folder)),
  );
  return {
    pointerVersion: formats.pointer.version,
    generation: journal.to,
    transaction: journal.transaction,
    newest: Math.max(old?.newest ?? 0, journal.to),
    running: journal.filesOnly
      ? (old?.running ?? {})
      : Object.fromEntries(consumers.flatMap(({ name, declared }) => (declared ? [[name, declared]] : []))),
    blanks: withoutEmpty({
      ...old?.blanks,
      ...Object.fromEntries(
        journal.steps.flatMap(({ path, config }) => (config ? [[path, config.blanks]] : [])),
      ),
    }),
    madeFolders: [...new Set(made)],
  };
}
