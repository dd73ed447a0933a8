import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { SkillpmError } from "./errors.js";
import { lstatIfExists, makeFolder } from "./files.js";
import { sha256 } from "./hash.js";
import { cacheFolder, isWithin } from "./paths.js";
import { settledStampOf, wallClock } from "./stamp.js";

export function findGitRoot(folder: string): string | undefined {
  if (lstatIfExists(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : findGitRoot(dirname(folder));
}

/** Whether a folder comes with every clone of the project at `root`, as far as its place tells. */
export function isInRepository(root: string, folder: string): boolean {
  return isWithin(findGitRoot(root) ?? root, folder);
}

/**
 * Whether git tracks anything at or below `name` in `folder`, in any letter case. Every command asks, so a "no"
 * is kept in the user's cache, out of a repository's reach, for as long as git's index stays the same file.
 */
export async function isTracked(folder: string, name: string): Promise<boolean> {
  const root = findGitRoot(folder);
  if (root === undefined) return false;
  // In a linked work tree or a submodule `.git` is a file, and only git knows where the index is.
  const index = lstatIfExists(join(root, ".git"))?.isDirectory() ? join(root, ".git", "index") : undefined;
  const indexStats = index === undefined ? undefined : lstatIfExists(index);
  if (index !== undefined && !indexStats) return false;
  const memo = join(cacheFolder(), "untracked", sha256(join(folder, name)));
  const stamp = index && indexStats?.isFile() ? settledStampOf([index], wallClock()) : undefined;
  if (stamp && orNothing(() => readFileSync(memo, "latin1")) === stamp) return false;

  const { git } = await import("./git.js");
  // The listing runs nothing from the repository, so it is safe in a checkout that another user owns.
  const config = [["safe.directory", root] as const];
  const { stdout } = await git(["ls-files", "-z", "--", `:(icase,literal)${name}`], { cwd: folder, config });
  if (stamp && stdout === "") {
    orNothing(() => {
      makeFolder(dirname(memo));
      writeFileSync(memo, stamp);
    });
  }
  return stdout !== "";
}

/** A cache that cannot be read or written, as in a read-only home folder, only means asking git again. */
function orNothing<T>(useCache: () => T): T | undefined {
  try {
    return useCache();
  } catch {
    return undefined;
  }
}

/** Those of `paths`, relative to `folder`, that git's ignore rules keep out of a commit. */
export async function ignoredByGit(folder: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0 || findGitRoot(folder) === undefined) return [];
  const { git } = await import("./git.js");
  const { stdout } = await git(["check-ignore", "-z", "--stdin"], { cwd: folder, input: paths.join("\0") });
  return stdout.split("\0").filter(Boolean);
}

/**
 * The files that git tracks directly in `folder`, in its hidden folders and in those of `more`, with every folder above
 * them. The rest of a large repository is not listed.
 */
export async function trackedPaths(folder: string, more: readonly string[]): Promise<Set<string>> {
  const paths = new Set<string>();
  const root = findGitRoot(folder);
  if (root === undefined) return paths;
  const tops = new Set(more.flatMap((path) => /^[^./][^/:]*(?=\/|$)/.exec(path)?.[0] ?? []));
  const patterns = [":(glob)*", ":(glob).*/**", ...[...tops].map((top) => `:(literal)${top}`)];
  for (const file of await listFiles(root, folder, ["--", ...patterns]))
    for (let path = file; path !== "." && !paths.has(path); path = posix.dirname(path)) paths.add(path);
  return paths;
}

/** The files of these names, in any letter case and at any depth, that the repository at `root` tracks. */
export function trackedFilesNamed(root: string, names: readonly string[]): Promise<string[]> {
  return listFiles(root, root, ["--", ...names.map((name) => `:(glob,icase)**/${name}`)]);
}

/** The absolute paths of the folders below `folder` that git ignores, and in which it tracks nothing. */
export async function ignoredFoldersIn(folder: string): Promise<string[]> {
  const root = findGitRoot(folder);
  if (root === undefined) return [];
  const paths = await listFiles(root, folder, ["--others", "--ignored", "--exclude-standard", "--directory"]);
  return paths.flatMap((path) => (path.endsWith("/") ? join(folder, path.slice(0, -1)) : []));
}

/** The records of `git ls-files`. It runs nothing from the repository, so it is safe in a checkout that another user owns. */
export async function listFiles(root: string, folder: string, args: readonly string[]): Promise<string[]> {
  const { git } = await import("./git.js");
  const config = [["safe.directory", root] as const];
  const { stdout, failure } = await git(["ls-files", "-z", ...args], { cwd: folder, config });
  if (failure !== undefined && !failure.includes("not a git repository"))
    throw new SkillpmError(
      "io",
      `git cannot say what it tracks in ${folder}: ${failure}`,
      "Check the repository with `git status`, then run the command again.",
    );
  return stdout.split("\0").filter(Boolean);
}
