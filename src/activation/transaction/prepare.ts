import { randomBytes } from "node:crypto";
import { statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installedDigest, installedFiles } from "../../manifest/digest.js";
import { formats } from "../../manifest/formats.js";
import type { Generation } from "../../manifest/schemas/generation.js";
import type { Journal, Step } from "../../manifest/schemas/journal.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { diskPath, type Scope, scopePath } from "../../manifest/scope.js";
import { assertDefined } from "../../platform/collections.js";
import { yieldIfDue } from "../../platform/context.js";
import { flushWritten } from "../../platform/durable.js";
import { hasCode } from "../../platform/errors.js";
import { flush, makeFolder, missingFolders, move } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { recordPath } from "../history/generations.js";
import { makeStateFolders, statePath } from "../history/state-folder.js";
import { archiveName, writeArchive } from "../history/store.js";
import { digestOfPlacement } from "../plan/placement.js";
import type { PlannedStep } from "../plan/plan.js";
import { keepForUndo, type LockedContext, pathsOfStep, type StepPaths } from "./journal.js";
import { copyExactly } from "./saved.js";
import { workFolders } from "./work-folders.js";

/** A change that is decided, with all its bytes at hand. */
export interface Draft
  extends Pick<Journal, "transaction" | "filesOnly" | "from" | "to" | "basis" | "probes" | "servers"> {
  moves: readonly PlannedStep[];
  records: readonly Generation[];
  /** For each digest that a move places, a staged folder that holds it. */
  staged: ReadonlyMap<string, string>;
  /** What the store must gain, and a folder that holds each. */
  archives: readonly { pin: Pin; folder: string }[];
}

/** Sorts by time, since it also names the transaction's folder in `saved/`. */
export function newTransactionId(): string {
  return `${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-${randomBytes(4).toString("hex")}`;
}

/**
 * Puts everything that the switch needs in the staging area, flushed, and gives the journal for it.
 * A crash in here leaves only staging, which the next command clears.
 */
export async function stageDraft(context: LockedContext, draft: Draft): Promise<Journal> {
  const { scope } = context;
  const { transaction, filesOnly, from, to, basis, probes, servers, moves } = draft;
  const staging = statePath(scope, "staging");
  const unflushed = [staging, statePath(scope), scope.root];
  makeFolder(staging);
  context.progress("stage", "Preparing the change");

  for (const { pin, folder } of draft.archives) {
    await yieldIfDue(context.signal);
    const archive = join(staging, archiveName(installedDigest(pin)));
    writeArchive(archive, folder, installedFiles(pin), draft.staged.get(installedDigest(pin)) === folder);
    unflushed.push(archive);
  }
  const records = draft.records.map((record) => {
    const text = `${JSON.stringify(record)}\n`;
    writeFileSync(stagedRecord(scope, record.number), text);
    unflushed.push(stagedRecord(scope, record.number));
    return { number: record.number, hash: sha256(text) };
  });

  const workFolderFor = workFolders(scope, transaction);
  const folders = new Set<string>();
  const parents = new Set<string>();
  const holders = new Map<string, string>();
  const steps: Step[] = [];
  const trees: string[] = [];
  const places = new Set([staging, scope.root]);
  let fileCount = draft.archives.length;
  for (const [index, change] of moves.entries()) {
    await yieldIfDue(context.signal);
    const { path, name, config, before, after, save } = change;
    const parent = dirname(diskPath(scope, path));
    const work = await workFolderFor(parent, name !== undefined);
    const step = { path, name, config, before, after, work: scopePath(scope, work), save };
    const paths = pathsOfStep(scope, step, index);
    steps.push(step);
    supply(scope, change, paths, draft.staged, holders);
    if (after && !parents.has(parent))
      for (const folder of missingFolders(parent)) folders.add(scopePath(scope, folder));
    if (after) parents.add(parent);
    trees.push(paths.fresh);
    places.add(work);
    if (after) fileCount += after.type === "folder" ? (change.wanted?.pin?.files.length ?? 1) : 1;
    unflushed.push(dirname(paths.fresh), dirname(paths.aside), work, dirname(work), ...keepForUndo(paths));
  }
  await flushWritten({ trees, paths: unflushed, places: [...places], fileCount });
  return {
    journalVersion: formats.journal.version,
    transaction,
    state: "open",
    command: context.command,
    filesOnly,
    from,
    to,
    records,
    archives: draft.archives.map(({ pin }) => installedDigest(pin)),
    basis,
    folders: [...folders],
    steps,
    probes,
    servers,
    stopped: [],
    started: [],
  };
}

/**
 * Moves the new archives and records to their places, where consumers can read them. The journal comes
 * first: it is what tells a record that was never committed from one that was.
 */
export async function publishRecords(scope: Scope, journal: Journal): Promise<void> {
  await makeStateFolders(scope, "store", "generations");
  for (const name of journal.archives.map(archiveName))
    move(statePath(scope, "staging", name), statePath(scope, "store", name));
  for (const { number } of journal.records) move(stagedRecord(scope, number), recordPath(scope, number));
  await flush([statePath(scope, "store"), statePath(scope, "generations")]);
}

function stagedRecord(scope: Scope, number: number): string {
  return statePath(scope, "staging", `generation-${number}.json`);
}

/** Makes `fresh`. The first use of a staged package takes its folder, and later ones copy that. */
function supply(
  scope: Scope,
  { after, text, wanted }: PlannedStep,
  { target, fresh, overwrites }: StepPaths,
  staged: ReadonlyMap<string, string>,
  holders: Map<string, string>,
): void {
  if (wanted?.savedAs) return copyExactly(diskPath(scope, wanted.savedAs), fresh);
  if (after?.type === "link") return symlinkSync(after.target, fresh, "dir");
  // A config file may hold secrets, so its copy is never more readable than it is.
  if (after?.type === "file")
    return writeFileSync(fresh, assertDefined(text), {
      mode: overwrites ? statSync(target).mode : undefined,
    });
  if (!after) return;
  const digest = digestOfPlacement(assertDefined(wanted));
  const holder = holders.get(digest);
  if (holder) return copyExactly(holder, fresh);
  holders.set(digest, fresh);
  try {
    move(assertDefined(staged.get(digest)), fresh);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    copyExactly(assertDefined(staged.get(digest)), fresh);
  }
}
