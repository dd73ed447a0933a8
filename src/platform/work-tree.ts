import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists, lstatIfExists } from "./files.js";
import { git } from "./git.js";

export function findGitRoot(folder: string): string | undefined {
  if (lstatIfExists(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : findGitRoot(dirname(folder));
}

/** Whether git tracks anything at or below `name` in `folder`, in any letter case. */
export async function isTracked(folder: string, name: string): Promise<boolean> {
  const root = findGitRoot(folder);
  if (root === undefined || indexLacks(root, name)) return false;
  // The listing runs nothing from the repository, so it is safe in a checkout that another user owns.
  const config = [["safe.directory", root] as const];
  const { stdout } = await git(["ls-files", "-z", "--", `:(icase,literal)${name}`], { cwd: folder, config });
  return stdout !== "";
}

/** Spares most commands a git process: an index of version 2 or 3, unless split, spells every path out. */
function indexLacks(root: string, name: string): boolean {
  const index = ifExists(() => readFileSync(join(root, ".git", "index"), "latin1"));
  if (index === undefined) return lstatIfExists(join(root, ".git"))?.isDirectory() === true;
  return index.charCodeAt(7) < 4 && !index.includes("link\0\0") && !index.toLowerCase().includes(name);
}

/** Those of `paths`, relative to `folder`, that git's ignore rules keep out of a commit. */
export async function ignoredByGit(folder: string, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0 || findGitRoot(folder) === undefined) return [];
  const { stdout } = await git(["check-ignore", "-z", "--stdin"], { cwd: folder, input: paths.join("\0") });
  return stdout.split("\0").filter(Boolean);
}
