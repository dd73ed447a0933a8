import { join } from "node:path";
import { lstatIfExists } from "./files.js";
import { walkFolder } from "./folder-tree.js";
import { findGitRoot, listFiles } from "./work-tree.js";

/** The files and links below a folder that a commit has or could take, each with whether git tracks it. */
export type RepositoryFiles = ReadonlyMap<string, boolean>;

/** Undefined if no folder above has a `.git`. A submodule's files are listed too, if it is checked out. */
export async function filesForGit(folder: string): Promise<RepositoryFiles | undefined> {
  const root = findGitRoot(folder);
  if (root === undefined) return undefined;
  const args = ["--stage", "-t", "--cached", "--others", "--exclude-standard"];
  const files = new Map<string, boolean>();
  for (const line of await listFiles(root, folder, args)) {
    const isTracked = !line.startsWith("?");
    const path = line.slice(isTracked ? line.indexOf("\t") + 1 : 2).replace(/\/$/, "");
    files.set(path, isTracked);
    if (!isTracked || !line.startsWith("160000", 2) || !lstatIfExists(join(folder, path, ".git"))) continue;
    for (const [inner, tracked] of (await filesForGit(join(folder, path))) ?? [])
      files.set(`${path}/${inner}`, tracked);
  }
  return files;
}

/** Where git cannot tell, all files count but those of git and npm. */
export function filesOnDisk(folder: string): RepositoryFiles {
  const { entries } = walkFolder(folder, (_path, name) => name === ".git" || name === "node_modules");
  return new Map([...entries.keys()].map((path) => [path, false]));
}
