import { relative, resolve } from "node:path";
import { readOnlyGit } from "./checkout.js";
import { lstatIfExists, realPathOf } from "./files.js";
import { toPosix } from "./paths.js";
import { findGitRoot } from "./work-tree.js";

export interface GitFolders {
  /** What all work trees of the repository share, such as `info/exclude`. */
  common: string;
  /** This work tree's own folder, from `common`. It is empty for the main work tree. */
  own: string;
  /** The path from the work tree's root, with a `/` after each name. */
  prefix: string;
}

/** Undefined outside a work tree, and in one whose repository is out of reach. */
export async function gitFoldersOf(folder: string): Promise<GitFolders | undefined> {
  const root = findGitRoot(folder);
  if (root === undefined) return undefined;
  const prefix = root === folder ? "" : `${toPosix(relative(root, folder))}/`;
  if (lstatIfExists(resolve(root, ".git"))?.isDirectory())
    return { common: resolve(root, ".git"), own: "", prefix };
  const result = await readOnlyGit(root, ["rev-parse", "--git-common-dir", "--absolute-git-dir"]);
  if (!result || result.failure !== undefined) return undefined;
  const [common = "", own = ""] = result.stdout.split("\n").map((line) => realPathOf(resolve(root, line)));
  return { common, own: toPosix(relative(common, own)), prefix };
}
