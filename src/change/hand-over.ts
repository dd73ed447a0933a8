// What a pull brings can look like skillpm's own, and not be. Git knows which is which.

import { isAbsolute } from "node:path";
import { hashesOf, listEntriesIn, listOf } from "../activation/plan/compare-entries.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { fileOfPath, itemsOf } from "../activation/plan/placement.js";
import { configFinder } from "../agents/components/targets.js";
import { extensionsFolder } from "../agents/table.js";
import { readEntries } from "../manifest/config/document.js";
import { parseEntryPath, slotOf, without } from "../manifest/config/entries.js";
import { canonicalJson } from "../manifest/json.js";
import { parseLockfile } from "../manifest/lockfile.js";
import { lockfileName, suggestionsOwner } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath, realFolderOf } from "../manifest/scope.js";
import { groupBy } from "../platform/collections.js";
import type { Commit } from "../platform/committed.js";
import { checkedOutCommits } from "../platform/committed.js";
import type { Context } from "../platform/context.js";
import { hasCode, listedBriefly } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { findGitRoot, isTracked } from "../platform/work-tree.js";
import type { Project } from "../project/project.js";
import type { Change } from "./candidate.js";

/** Stands in for a repository that is out of reach, which may have any file. */
const anyCommit: Commit = { having: async (paths) => [...paths], read: async () => undefined };

type Owned = [path: string, placement: Placement];

/**
 * The paths that a teammate handed over with `remove --keep-files`: a commit has them, though its lockfile does not
 * pin their package. A plain `remove` and another branch leave no such paths, since git has deleted them.
 */
export async function handedOver(
  context: Context,
  { project, candidate }: Change,
  { wanted, pinned }: Record<"wanted" | "pinned", Placements>,
): Promise<Set<string>> {
  const { scope } = project;
  // The merge of a lockfile keeps a pin that one side removed.
  const isDropped = ([path, { name }]: Owned) =>
    !wanted.has(path) &&
    name !== suggestionsOwner &&
    !candidate.pins.has(name) &&
    (project.merge !== undefined || !project.pins.has(name));
  const dropped = [...new Map([...pinned, ...project.placed()])].filter(isDropped);
  const kept = new Map<string, Placement>();
  const commits = dropped.length === 0 ? [] : await checkedOutCommits(scope.root, lockfileName);
  for (const commit of commits ?? (project.settings.vendor === false ? [] : [anyCommit])) {
    const pins = await pinsIn(commit);
    const unpinned = dropped.filter(([, { name }]) => !pins.has(name));
    const committed = await committedAmong(scope, commit, unpinned, wanted);
    // The links and entries that lead to a folder are of a piece with it, whether or not they are committed.
    const whole = new Set(committed.flatMap(([, one]) => (one.kind === "package" ? one.name : [])));
    for (const [path, one] of [...committed, ...unpinned.filter(([, { name }]) => whole.has(name))])
      kept.set(path, one);
  }
  for (const [name, paths] of groupBy(kept, ([, one]) => one.name)) {
    const list = listedBriefly(paths.map(([path]) => path).toSorted());
    context.warn(
      "left-alone",
      `${name} is no longer pinned, but git ${commits ? "has its files" : "cannot say whether it has its files"}, so these stay as the project's own; delete any that you do not want:${list}`,
    );
  }
  return new Set(kept.keys());
}

/** A committed lockfile that cannot be read proves no pin, and so the files stay. */
async function pinsIn(commit: Commit): Promise<ReadonlyMap<string, unknown>> {
  const text = await commit.read(lockfileName);
  return orUnreadable(() => (text === undefined ? undefined : parseLockfile(text))) ?? new Map();
}

async function committedAmong(
  scope: Scope,
  commit: Commit,
  owned: readonly Owned[],
  wanted: Placements,
): Promise<Owned[]> {
  const byFile = groupBy(owned, ([path, { content }]) => fileOfPath(path, content));
  const present = [...byFile.keys()].filter(
    (file) => !isAbsolute(file) && lstatIfExists(diskPath(scope, file)),
  );
  const configAt = configFinder(scope);
  const staying = groupBy(listEntriesIn(wanted), ([path]) => listOf(path));
  const committed: Owned[] = [];
  for (const file of await commit.having(present)) {
    const all = byFile.get(file) ?? [];
    if (all[0]?.[1].content.type !== "entry") {
      committed.push(...all);
      continue;
    }
    // A config file can be committed without the entries that this machine added to it.
    const text = (await commit.read(file)) ?? null;
    const lookUp = orUnreadable(() => readEntries(text, file, configAt(file).format));
    const isCommitted = ([path, { content }]: Owned) => {
      const { keys } = parseEntryPath(path);
      const hashes = orUnreadable(() => lookUp?.(keys))?.map(({ hash }) => hash) ?? [];
      if (!slotOf(keys).isList) return hashes.length > 0;
      // An equal hook may be that of a package which stays.
      const others = staying.get(listOf(path))?.flatMap(([, one]) => hashesOf(one.content)) ?? [];
      return without(hashes, others).some((hash) => hashesOf(content).includes(hash));
    };
    committed.push(...all.filter(isCommitted));
  }
  return committed;
}

function orUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "invalid-file", "newer-format")) return undefined;
    throw error;
  }
}

/**
 * The pinned hooks that skillpm cannot have written: their package was never installed here, and git does not carry
 * their file. An equal hook in that file is the user's, and must outlast the package.
 */
export async function neverWritten(project: Project, pinned: Placements): Promise<string[]> {
  const { scope } = project;
  if (scope.global || findGitRoot(scope.root) === undefined) return [];
  const wasInstalled = (folder: string) =>
    project.active ? project.placed().has(folder) : lstatIfExists(diskPath(scope, folder)) !== undefined;
  const isNewHere = ([path, one]: Owned) =>
    !project.placed().has(path) &&
    one.name !== suggestionsOwner &&
    !itemsOf(one).some(({ value }) => canonicalJson(value).includes(extensionsFolder)) &&
    !wasInstalled(realFolderOf(one.name, { kind: "extension" }, project.roots()));
  const byFile = groupBy(listEntriesIn(pinned).filter(isNewHere), ([path]) => parseEntryPath(path).file);
  const paths: string[] = [];
  for (const [file, entries] of byFile) {
    if (lstatIfExists(diskPath(scope, file)) && (isAbsolute(file) || !(await isTracked(scope.root, file))))
      paths.push(...entries.map(([path]) => path));
  }
  return paths;
}
