// Where git keeps a work tree's own files, and what it is in the middle of. No checkout can write to those folders.

import { readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { ifExists, lstatIfExists, namesIn, realPathOf } from "./files.js";
import { toPosix } from "./paths.js";
import { findGitRoot } from "./work-tree.js";

/** skillpm's folder in git's common one. */
export const ownFolderName = "skillpm";

export interface GitFolders {
  /** The top of the work tree. */
  top: string;
  /** The way from there to the folder that was asked about, or `.`. */
  prefix: string;
  /** Git's folder for this work tree. */
  own: string;
  /** The one that all work trees of the clone share. */
  common: string;
}

/** Every change asks for these, so they are read from git's files, without starting git. */
export function gitFoldersOf(folder: string): GitFolders | undefined {
  const top = findGitRoot(folder);
  if (top === undefined) return undefined;
  const entry = realPathOf(join(top, ".git"));
  const named = lstatIfExists(entry)?.isFile() ? /^gitdir: (.+)/.exec(textOf(entry) ?? "")?.[1] : entry;
  if (named === undefined) return undefined;
  const own = realPathOf(resolve(top, named));
  if (!lstatIfExists(own)) return undefined;
  const common = realPathOf(resolve(own, textOf(join(own, "commondir")) ?? "."));
  return { top, prefix: toPosix(relative(top, folder)) || ".", own, common };
}

/** The tops of the work trees that `git worktree add` has made. One may have been deleted since. */
export function linkedWorkTrees({ common }: GitFolders): string[] {
  return namesIn(join(common, "worktrees")).flatMap((name) => {
    const own = join(common, "worktrees", name);
    const entry = lstatIfExists(own)?.isDirectory() ? textOf(join(own, "gitdir")) : undefined;
    return entry === undefined ? [] : dirname(resolve(own, entry));
  });
}

/**
 * Whether git has left a trace of a merge, so that it is worth starting git to ask for conflicts. `stash pop` leaves
 * only AUTO_MERGE, which is no file in a repository with a reftable.
 */
export function mayHaveConflicts({ own }: GitFolders): boolean {
  const traces = ["MERGE_MSG", "AUTO_MERGE", "rebase-merge", "rebase-apply", "reftable"];
  return traces.some((name) => lstatIfExists(join(own, name)));
}

/** Whether `merge --squash` waits for its commit, which will look like any other. */
export function isSquashing({ own }: GitFolders): boolean {
  return lstatIfExists(join(own, "SQUASH_MSG")) !== undefined;
}

/** Whether a rebase has commits left to apply, or a conflict is still open. */
export async function isMidway({ top, own }: GitFolders): Promise<boolean> {
  const todo = textOf(join(own, "rebase-merge", "git-rebase-todo")) ?? "";
  if (/^(?!noop\b)[a-z]/m.test(todo)) return true;
  const [next, last] = ["next", "last"].map((name) => Number(textOf(join(own, "rebase-apply", name))));
  if (Number(next) <= Number(last)) return true;
  const { git } = await import("./git.js");
  return (await git(["ls-files", "--unmerged"], { cwd: top })).stdout !== "";
}

/** Whether `--autostash` has put aside edits to these files in `folder`. Git brings them back after its last hook. */
export async function isAutostashed(
  { own }: GitFolders,
  folder: string,
  files: readonly string[],
): Promise<boolean> {
  const { git } = await import("./git.js");
  const inRebase = ["rebase-merge", "rebase-apply"].map((name) => textOf(join(own, name, "autostash")));
  // A merge's stash is a ref, which need not be a file.
  const stash =
    inRebase.find((id) => id !== undefined) ??
    (await git(["rev-parse", "--quiet", "--verify", "MERGE_AUTOSTASH"], { cwd: folder })).stdout.trim();
  if (!/^[0-9a-f]+$/.test(stash)) return false;
  const { exitCode } = await git(["diff-tree", "-r", "--quiet", `${stash}^`, stash, "--", ...files], {
    cwd: folder,
  });
  return exitCode !== 0;
}

function textOf(file: string): string | undefined {
  return ifExists(() => readFileSync(file, "utf8"))?.trimEnd();
}
