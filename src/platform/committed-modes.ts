import { parse } from "node:path";
import { environment } from "./invocation.js";
import { findGitRoot } from "./work-tree.js";

/**
 * The files below a folder that git's index has without an executable bit, by their composed paths. It is empty if git
 * cannot say. Unlike other calls of git this one blocks, because comparing a folder does. It is made only for a file
 * that has lost its bit.
 */
export function plainFilesInGit(folder: string): Set<string> {
  const root = findGitRoot(folder);
  if (root === undefined) return new Set();
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const settings = ["-c", "core.fsmonitor=false", "-c", `safe.directory=${root}`];
  const prefix = `${folder.slice(root.length + 1)}/`;
  const { stdout } = spawnSync(
    "git",
    ["-C", root, ...settings, "ls-files", "-z", "--stage", "--", `:(literal)${prefix}`],
    {
      // A relative entry of the PATH must not lead to a program of the project.
      cwd: parse(root).root,
      env: Object.fromEntries(Object.entries(environment()).filter(([name]) => !name.startsWith("GIT_"))),
      encoding: "utf8",
      maxBuffer: Number.POSITIVE_INFINITY,
    },
  );
  const plain = (stdout ?? "").split("\0").filter((record) => record.startsWith("100644 "));
  return new Set(plain.map((record) => record.slice(record.indexOf("\t") + 1 + prefix.length).normalize()));
}
