// The copies that other tools have made. Some record no revision, so a copy's bytes are all that tells it.

import { statSync } from "node:fs";
import { join } from "node:path";
import { locate } from "../../agents/places.js";
import { agents, developersFolders } from "../../agents/table.js";
import { readText } from "../../manifest/documents.js";
import { limits, overLimit } from "../../manifest/limits.js";
import { holdsLitter, isLitter, skillFileName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { assertDefined, byBytes, groupBy, lazy } from "../../platform/collections.js";
import { hasCode } from "../../platform/errors.js";
import { ifExists, lstatIfExists, namesIn, realPathOf } from "../../platform/files.js";
import { folderTree, walkFolder } from "../../platform/folder-tree.js";
import { formsReader } from "../../platform/line-ends.js";
import { readHead, type Tree } from "../../platform/tree.js";
import { foldersAbove } from "../discover/places.js";
import { isCommitId } from "../sources/spec/git.js";
import { indexTree, type TreeIndex } from "../sources/tree-index.js";
import { listPackageFiles, type PackageFile } from "../stage/file-list.js";
import { type Content, type FileChange, type Origin, packageName, type Records } from "./record.js";

/** The real folders in a folder. A link is some tool's way to share a copy, and no copy itself. */
export function foldersIn(folder: string): { name: string; path: string }[] {
  if (!ifExists(() => statSync(folder))?.isDirectory()) return [];
  const real = realPathOf(folder);
  return namesIn(real)
    .toSorted(byBytes)
    .map((name) => ({ name, path: join(real, name) }))
    .filter(({ name, path }) => !name.startsWith(".") && lstatIfExists(path)?.isDirectory());
}

/** A tool that keeps its record in each skill's folder. */
interface Recorder {
  hasRecord: (folder: string) => boolean;
  originOf: (copy: string, scope: Scope) => Origin;
  explains: (change: FileChange) => boolean;
  /** Where it installs, besides the agents' folders. */
  more?: readonly string[];
}

/** The skills that have such a record, each with all its copies, or undefined if none has. */
export function recordedSkills(
  scope: Scope,
  { hasRecord, originOf, explains, more = [] }: Recorder,
): Records | undefined {
  const places = scope.global
    ? agents.flatMap(({ user }) => user)
    : [...developersFolders, ...agents.map(({ project }) => project)].map((folder) => `./${folder}`);
  const roots = [...places.flatMap((place) => locate(place, scope) ?? []), ...more];
  const copies = new Map(roots.flatMap(foldersIn).map(({ name, path }) => [path, packageName(name)]));
  const own = [...copies.keys()].filter(
    (path) => lstatIfExists(join(path, skillFileName))?.isFile() && hasRecord(path),
  );
  if (own.length === 0) return undefined;
  return {
    packages: Array.from(
      groupBy(own, (path) => assertDefined(copies.get(path))),
      ([name, paths]) => ({
        name,
        kind: "skill",
        copies: paths,
        origin: () => originOf(paths[0], scope),
        explains,
      }),
    ),
  };
}

/** The commit of a copy that is a clone. Git is not started in it, since its settings are somebody else's. */
export function commitOfClone(copy: string): string | undefined {
  const read = (name: string) => readText(join(copy, ".git", name), name, limits.manifestBytes)?.trim();
  if (!lstatIfExists(join(copy, ".git"))?.isDirectory()) return undefined;
  const head = read("HEAD") ?? "";
  const branch = /^ref: (refs\/heads(?:\/\w[\w.-]*)+)$/.exec(head)?.[1];
  const commit = branch === undefined ? head : read(branch);
  return commit !== undefined && isCommitId(commit) ? commit : undefined;
}

interface Habits {
  /** Whether a path is the tool's own, and no part of the package. */
  isOwn?: (path: string) => boolean;
  /** For a tool that rewrites SKILL.md: whether it makes the copy's of the published one. */
  isRewritten?: (published: Buffer, copy: Buffer) => boolean;
}

/** The content of a copy, as it would be in its source. Line ends, modes and litter are the machine's, and do not count. */
export function contentOfCopy(copy: string, { isOwn = () => false, isRewritten }: Habits = {}): Content {
  const ours = lazy(async () => {
    const { entries } = walkFolder(
      copy,
      (path, name, isFile) => name === ".git" || isLitter(name, isFile) || isOwn(path),
    );
    if (entries.size > limits.packageFiles) throw overLimit(copy, `${limits.packageFiles} files`);
    const tree = folderTree(copy, entries);
    const files = [...entries].flatMap(([path, type]) => (type === "file" ? { path, from: path } : []));
    return { tree, hashes: await hashesOf(tree, files), isLinkedHere: linksIn(indexTree(tree), ".") };
  });

  async function differences(index: TreeIndex, folder: string, isAnyEnough = false): Promise<string[]> {
    const { tree, hashes, isLinkedHere } = await ours();
    const files = (await filesAt(index, folder)).filter(({ path }) => !holdsLitter(path) && !isOwn(path));
    const theirs = new Set(files.map(({ path }) => path.normalize()));
    // Each tool has its own way with a link or a submodule, so either side may lack what is at or below one.
    const isLinkedThere = linksIn(index, folder);
    const isLinked = (path: string) => isLinkedThere(path) || isLinkedHere(path);
    const lone = [...theirs, ...hashes.keys()].filter(
      (path) => theirs.has(path) !== hashes.has(path) && !isLinked(path),
    );
    if (isAnyEnough && lone.length > 0) return lone;
    const shared = files.filter(({ path }) => hashes.has(path.normalize()));
    const changed = [...(await hashesOf(index.tree, shared))].flatMap(([path, hash]) =>
      hashes.get(path) === hash ? [] : path,
    );
    const skillFile = shared.find(({ path }) => path === skillFileName);
    const isExplained =
      skillFile &&
      isRewritten?.(
        await readHead(index.tree, skillFile.from, limits.packageBytes),
        await readHead(tree, skillFileName, limits.packageBytes),
      );
    return [...lone, ...changed.filter((path) => !isExplained || path !== skillFileName)].toSorted(byBytes);
  }

  return {
    followsLinks: true,
    differences,
    isIn: async (index, folder) =>
      index.under(folder).length > 0 && (await differences(index, folder, true)).length === 0,
  };
}

/** Returns a test for the paths in a package that are at or below a link or a submodule of its source. */
export function linksIn(index: TreeIndex, folder: string): (path: string) => boolean {
  const links = new Set(
    pathsBelow(index, folder).flatMap(({ path, from }) =>
      index.tree.entries.get(from) === "file" ? [] : path,
    ),
  );
  return (path) => links.size > 0 && [path, ...foldersAbove(path)].some((above) => links.has(above));
}

function pathsBelow(index: TreeIndex, folder: string): PackageFile[] {
  const start = folder === "." ? 0 : folder.length + 1;
  return index.under(folder).map((from) => ({ path: from.slice(start), from }));
}

/** A revision that skillpm would refuse is still compared, so that the user hears why it is refused. */
async function filesAt(index: TreeIndex, folder: string): Promise<PackageFile[]> {
  try {
    return (await listPackageFiles(index, folder, folder)).files;
  } catch (error) {
    if (!hasCode(error, "unsafe-path")) throw error;
    return pathsBelow(index, folder).filter(({ from }) => index.tree.entries.get(from) === "file");
  }
}

/** Hashes each text as if its lines ended in a line feed. */
export async function hashesOf(tree: Tree, files: readonly PackageFile[]): Promise<Map<string, string>> {
  const hashes = new Map<string, string>();
  await tree.read(
    files.map(({ from }) => from),
    (at) =>
      formsReader(({ isBinary, asIs, lf }) =>
        hashes.set(assertDefined(files[at]).path.normalize(), (isBinary ? asIs : lf).hash),
      ),
  );
  return hashes;
}
