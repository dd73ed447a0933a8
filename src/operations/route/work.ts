import { join, relative, resolve } from "node:path";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import type { Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import { realPathOf } from "../../platform/files.js";
import { git } from "../../platform/git.js";
import { isWithin, toPosix } from "../../platform/paths.js";
import { findGitRoot } from "../../platform/work-tree.js";
import type { WorkOptions } from "./types.js";

export function refuseLongRequest(bytes: number): void {
  if (bytes > limits.manifestBytes) throw overLimit("The request", inMebibytes(limits.manifestBytes));
}

/** The request, and the changed paths as they are written from `base`. */
export async function workOf(
  { request = "", paths = [], changed }: WorkOptions,
  base: string,
  scope: Scope,
  context: Context,
): Promise<{ request: string; paths: string[] }> {
  refuseLongRequest(Buffer.byteLength(request));
  const given = paths.flatMap((written) => {
    const path = resolve(scope.cwd, written.replaceAll("\\", "/"));
    // An absolute path may come through a link to the project.
    const inside = isWithin(base, path) ? path : realPathOf(path);
    if (isWithin(base, inside)) return inside;
    context.warn("outside-path", `${written} is outside the project, so no skill owns it.`);
    return [];
  });
  const fromGit = changed ? (await changedFiles(base, context)).filter((path) => isWithin(base, path)) : [];
  return {
    request,
    paths: [...new Set([...given, ...fromGit].map((path) => toPosix(relative(base, path))))],
  };
}

/** Staged, unstaged and untracked files, and both ends of a rename. */
async function changedFiles(folder: string, { signal }: Context): Promise<string[]> {
  const root = findGitRoot(folder);
  const hint = "Name the paths with --paths.";
  if (root === undefined) throw new SkillpmError("usage", "--changed needs a git repository.", hint);
  const { stdout, failure } = await git(
    // Without the first flag, git would write its index.
    ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"],
    { cwd: root, signal },
  );
  if (failure) throw new SkillpmError("io", `git could not list the changed files: ${failure}`, hint);
  return stdout.split("\0").flatMap((line) => (line ? join(root, line.slice("XY ".length)) : []));
}
