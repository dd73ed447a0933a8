import { randomBytes } from "node:crypto";
import { statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { formats } from "../../manifest/formats.js";
import type { Journal, Step } from "../../manifest/schemas/journal.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { diskPath, type Scope, scopePath } from "../../manifest/scope.js";
import { installedDigest } from "../../manifest/transforms.js";
import { assertDefined } from "../../platform/collections.js";
import { yieldIfDue } from "../../platform/context.js";
import { flush, flushWritten } from "../../platform/durable.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { makeFolder, missingFolders, move, writeFile } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { isFixedInPlace, type Mounts, readMounts } from "../../platform/mounts.js";
import { handOver } from "../../platform/moves.js";
import { closeLike, heirIn } from "../../platform/ownership.js";
import type { Base, WholeRecord } from "../history/records.js";
import { recordFiles } from "../history/records.js";
import { homeOf } from "../history/rehome.js";
import { makeStateFolders, statePath } from "../history/state-folder.js";
import type { PackageCopy } from "../history/store.js";
import { archiveName, archivePath, storedPatchName, writeArchive } from "../history/store.js";
import { filesOfPlacement } from "../plan/placement.js";
import type { PlannedStep } from "../plan/plan.js";
import { isOverwrite, keepForUndo, type LockedContext, pathsOfStep, type StepPaths } from "./journal.js";
import { copyExactly } from "./saved.js";
import { noteOrigin, workFolders } from "./work-folders.js";

/** A change that is decided, and whose bytes are all on this machine. */
export interface PlannedChange
  extends Pick<Journal, "transaction" | "filesOnly" | "from" | "to" | "basis" | "probes" | "servers"> {
  steps: readonly PlannedStep[];
  records: readonly WholeRecord[];
  /** The base that the records can share. */
  base: Base;
  /** A staged folder for each step that places one. Steps that place the same files share a folder. */
  folders: ReadonlyMap<PlannedStep, string>;
  /** The extensions' data folders. Those that are missing are made by the switch, and removed by an undo. */
  dataFolders: readonly string[];
  /** What the store must gain. */
  archives: readonly { pin: Pin; copy: PackageCopy }[];
  /** The texts of the patches that it must gain. */
  patches: readonly string[];
}

/** A change whose every byte is in the staging area, and flushed. */
export interface StagedChange {
  journal: Journal;
  /** The staged archives and records, each with the place that it is to be moved to. */
  unpublished: readonly (readonly [from: string, to: string])[];
}

/** Sorts by time, since it also names the transaction's folder in `saved/`. */
export function newTransactionId(): string {
  return `${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-${randomBytes(4).toString("hex")}`;
}

/**
 * Puts everything that the switch needs in the staging area, flushed, and gives the journal for it.
 * A crash in here leaves only staging, which the next command clears.
 */
export async function stageChange(context: LockedContext, planned: PlannedChange): Promise<StagedChange> {
  const { scope } = context;
  const { transaction, filesOnly, from, to, basis, probes, servers } = planned;
  const staging = statePath(scope, "staging");
  const unflushed = [staging, statePath(scope), scope.root];
  makeFolder(staging);
  context.progress("stage", "Preparing the change");

  const unpublished: [string, string][] = [];
  for (const { pin, copy } of planned.archives) {
    const archive = copy.kind === "archive" ? copy.file : join(staging, archiveName(installedDigest(pin)));
    if (copy.kind === "folder") {
      await yieldIfDue(context.signal);
      writeArchive(archive, copy.folder, pin);
    }
    unpublished.push([archive, archivePath(scope, pin)]);
  }
  for (const text of planned.patches) {
    const name = storedPatchName(sha256(text));
    writeFile(join(staging, name), text);
    unpublished.push([join(staging, name), statePath(scope, "store", name)]);
  }
  const { bases, records } = recordFiles(scope, planned.records, planned.base);
  for (const { name, text } of [...bases, ...records]) {
    writeFile(join(staging, name), text);
    unpublished.push([join(staging, name), statePath(scope, "generations", name)]);
  }
  const stateHeir = heirIn(staging);
  for (const [file] of unpublished) {
    handOver(file, stateHeir);
    unflushed.push(file);
  }

  const mounts = readMounts();
  await noteOrigin(
    scope,
    planned.steps.map(({ path }) => path),
  );
  const workFolderFor = workFolders(scope, transaction, mounts);
  const folders = new Set<string>();
  const parents = new Set<string>();
  const holders = new Map<string, string>();
  const steps: Step[] = [];
  const trees: string[] = [];
  const places = new Set([staging, scope.root]);
  let fileCount = planned.archives.length;
  for (const [index, change] of planned.steps.entries()) {
    await yieldIfDue(context.signal);
    const { path, name, config, before, after, save } = change;
    const target = diskPath(scope, path);
    const parent = dirname(target);
    // A file that will be written in place needs no work folder on its own mount.
    const isInPlace = isOverwrite(change) && isFixedInPlace(target, mounts);
    if (!isInPlace) refuseMounted(scope, target, mounts);
    const work = await workFolderFor(isInPlace ? staging : parent, name !== undefined);
    const step = { path, name, config, before, after, work: scopePath(scope, work), save };
    const paths = pathsOfStep(scope, step, index);
    steps.push(step);
    if (config) for (const copy of [paths.fresh, paths.aside]) closeLike(dirname(copy), parent);
    writeFresh(scope, change, paths, planned.folders.get(change), holders);
    if (after && !paths.overwrites) handOver(paths.fresh, heirIn(parent));
    if (after && !parents.has(parent))
      for (const folder of missingFolders(parent)) folders.add(scopePath(scope, folder));
    if (after) parents.add(parent);
    trees.push(paths.fresh);
    places.add(work);
    if (after)
      fileCount +=
        after.type === "folder" ? ((change.wanted && filesOfPlacement(change.wanted)?.length) ?? 1) : 1;
    unflushed.push(dirname(paths.fresh), dirname(paths.aside), work, dirname(work), ...keepForUndo(paths));
  }
  for (const folder of planned.dataFolders.flatMap(missingFolders)) folders.add(scopePath(scope, folder));
  await flushWritten({ trees, paths: unflushed, places: [...places], fileCount });
  const journal: Journal = {
    journalVersion: formats.journal.version,
    transaction,
    state: "open",
    command: context.command,
    filesOnly,
    home: homeOf(scope),
    from,
    to,
    records: planned.records.map(({ number }, at) => ({
      number,
      hash: sha256(assertDefined(records[at]).text),
    })),
    archives: planned.archives.map(({ pin }) => installedDigest(pin)),
    basis,
    folders: [...folders],
    steps,
    probes,
    servers,
    stopped: [],
    started: [],
  };
  return { journal, unpublished };
}

/**
 * Moves the new archives and records to their places, where consumers can read them. The journal comes
 * first: it is what tells a record that was never committed from one that was.
 */
export async function publish(scope: Scope, { unpublished }: StagedChange): Promise<void> {
  if (unpublished.length === 0) return;
  await makeStateFolders(scope, "store", "generations");
  for (const [from, to] of unpublished) move(from, to);
  await flush(unpublished.map(([, to]) => dirname(to)));
}

/** A mount cannot be moved, and deleting a folder that has one in it would empty the mount. */
function refuseMounted(scope: Scope, target: string, mounts: Mounts): void {
  const point = mounts.within(target);
  if (point === undefined) return;
  throw new SkillpmError(
    "unsafe-path",
    `${scopePath(scope, point)} is a mount point, so skillpm cannot replace or remove ${point === target ? "it" : scopePath(scope, target)}.`,
    `Unmount it, or mount ${scopePath(scope, dirname(target))} in its place.`,
  );
}

/**
 * Makes a step's `fresh`. The first step that needs a staged folder takes it, and `holders` tells later ones
 * where to copy it from.
 */
function writeFresh(
  scope: Scope,
  { after, text, wanted }: PlannedStep,
  { target, fresh, overwrites }: StepPaths,
  folder: string | undefined,
  holders: Map<string, string>,
): void {
  if (wanted?.kind === "saved") return copyExactly(diskPath(scope, wanted.savedAs), fresh);
  if (after?.type === "link") return symlinkSync(after.target, fresh, "dir");
  // A config file may hold secrets, so its copy is never more readable than it is.
  if (after?.type === "file")
    return writeFile(fresh, assertDefined(text), overwrites ? statSync(target).mode : undefined);
  if (!after) return;
  const staged = assertDefined(folder);
  const holder = holders.get(staged);
  if (holder) return copyExactly(holder, fresh);
  holders.set(staged, fresh);
  try {
    move(staged, fresh);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    copyExactly(staged, fresh);
  }
}
