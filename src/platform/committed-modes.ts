import { parse } from "node:path";
import { ignoredListing } from "./checkout.js";
import { environment } from "./invocation.js";
import { findGitRoot } from "./work-tree.js";

// Unlike other calls of git these block, because comparing a folder does. They are made only for a folder that differs
// from its pin in a way that git may explain. Each gives composed paths, and none if git cannot say.

/** The files below a folder that git's index has without an executable bit. */
export function plainFilesInGit(folder: string): Set<string> {
  const all = listBelow(folder, ["ls-files", "-z", "--stage"], /^(\d+) \w+ \d\t/);
  return new Set(all.flatMap(({ path, label }) => (label === "100644" ? path : [])));
}

/** The files below a folder that no commit gets. */
export function ignoredFilesIn(folder: string): Set<string> {
  return new Set(listBelow(folder, ignoredListing, /^()/).map(({ path }) => path));
}

/** `head` matches what git prints before each path, and captures its label. */
function listBelow(
  folder: string,
  listing: readonly string[],
  head: RegExp,
): { path: string; label: string }[] {
  const root = findGitRoot(folder);
  if (root === undefined) return [];
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const settings = ["-c", "core.fsmonitor=false", "-c", `safe.directory=${root}`];
  const prefix = `${folder.slice(root.length + 1)}/`;
  const { stdout } = spawnSync("git", ["-C", root, ...settings, ...listing, "--", `:(literal)${prefix}`], {
    // A relative entry of the PATH must not lead to a program of the project.
    cwd: parse(root).root,
    env: Object.fromEntries(Object.entries(environment()).filter(([name]) => !name.startsWith("GIT_"))),
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return (stdout ?? "")
    .split("\0")
    .filter(Boolean)
    .map((record) => {
      const [before = "", label = ""] = head.exec(record) ?? [];
      return { path: record.slice(before.length + prefix.length).normalize(), label };
    });
}
