// A checkout can differ from its commit: in line ends, in executable bits, and in links that are written as text.
// Git's index knows what was committed, and decides what the next commit gets.

import { join, relative } from "node:path";
import { keepsModes, makesLinks } from "./disk-traits.js";
import { hasCode, SkillpmError } from "./errors.js";
import type { GitResult } from "./git.js";
import type { LineEnds } from "./line-ends.js";
import { toPosix } from "./paths.js";
import { findGitRoot } from "./work-tree.js";

export const gitModes = { "644": "100644", "755": "100755", link: "120000", submodule: "160000" } as const;

/** A folder in a git work tree. */
export interface Checkout {
  root: string;
  /** The folder's path from the root, with a `/` after each name. */
  prefix: string;
  /** Whether git believes the disk about executable bits, and about links. Otherwise it keeps what its index says. */
  seesModes: boolean;
  seesLinks: boolean;
  /** Whether git converts the line ends of files that no attribute speaks of. */
  convertsLineEnds: boolean;
  /** Whether git commits accented names in their composed form, as it does on macOS. */
  composesNames: boolean;
  /** The names of the filters that its settings define. */
  filters: string[];
}

/** A file that git tracks, or that it would add. */
export interface CheckedOutFile {
  /** From the root of the work tree, as git spells it. */
  gitPath: string;
  /** Undefined if it is not in the index. */
  entry: { mode: string; id: string; isConflicted: boolean } | undefined;
  /** The line ends that a checkout on Linux has, if this one's differ. */
  lineEnds: LineEnds | undefined;
}

/** Undefined if the folder is in no work tree. */
export async function openCheckout(folder: string): Promise<Checkout | undefined> {
  const root = findGitRoot(folder);
  if (root === undefined) return undefined;
  const keys = "^core\\.(autocrlf|filemode|symlinks|precomposeunicode)$|^filter\\.";
  const result = await readOnlyGit(root, ["config", "-z", "--get-regexp", keys]);
  const settings = new Map(
    records(result).map((record) => {
      const [key = "", value = "true"] = record.split("\n");
      return [key, !/^(false|no|off|0|)$/i.test(value)];
    }),
  );
  return {
    root,
    prefix: prefixOf(root, folder),
    seesModes: keepsModes && (settings.get("core.filemode") ?? true),
    seesLinks: settings.get("core.symlinks") ?? makesLinks,
    convertsLineEnds: settings.get("core.autocrlf") ?? false,
    composesNames: settings.get("core.precomposeunicode") ?? false,
    filters: [...new Set([...settings.keys()].flatMap((key) => /^filter\.(.*)\.\w+$/s.exec(key)?.[1] ?? []))],
  };
}

function prefixOf(root: string, folder: string): string {
  return root === folder ? "" : `${toPosix(relative(root, folder))}/`;
}

/** Lists the files that no commit gets: git ignores them, and does not track them all the same. */
export const ignoredListing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];

/** At least those of `paths` that no commit gets, each by its composed path in the folder. */
export async function ignoredFiles(folder: string, paths: readonly string[]): Promise<Set<string>> {
  const root = findGitRoot(folder);
  if (root === undefined || paths.length === 0) return new Set();
  const place = { prefix: prefixOf(root, folder) };
  const result = await readOnlyGit(root, [...ignoredListing, "--", ...pathspecsOf(place, paths)]);
  return new Set(records(result).map((path) => pathInFolder(place, path)));
}

const listing = /^(?:(\d{6}) (\w+) (\d)\t)?(?:i\/(\S*) +w\/(\S*) +attr\/([^\t]*)\t)?(.+)$/s;

/**
 * Lists at least the files at and below `paths`, each by its composed path in the folder. Gives undefined if git
 * cannot say. With `lineEnds`, git reads every file, and untracked ones are listed too unless they are ignored.
 */
export async function checkedOutFiles(
  checkout: Checkout,
  paths: readonly string[],
  { lineEnds = false } = {},
): Promise<Map<string, CheckedOutFile> | undefined> {
  const more = lineEnds ? ["--eol", "--cached", "--others", "--exclude-standard"] : [];
  const args = ["ls-files", "-z", "--stage", ...more, "--", ...pathspecsOf(checkout, paths)];
  const result = await readOnlyGit(checkout.root, args);
  if (result?.exitCode !== 0) return undefined;
  const files = new Map<string, CheckedOutFile>();
  for (const record of records(result)) {
    const [, mode, id = "", stage, stored = "", onDisk = "", attribute = "", gitPath = ""] =
      listing.exec(record) ?? [];
    files.set(pathInFolder(checkout, gitPath), {
      gitPath,
      entry: mode === undefined ? undefined : { mode, id, isConflicted: stage !== "0" },
      lineEnds: lineEndsElsewhere({ stored, onDisk, attribute: attribute.trim() }, checkout.convertsLineEnds),
    });
  }
  return files;
}

/** The links and the submodules in git's index, each by its path from the folder, which may start with `../`. */
export async function linksAndSubmodules(
  folder: string,
): Promise<Record<"links" | "submodules", Set<string>>> {
  const found = { links: new Set<string>(), submodules: new Set<string>() };
  const root = findGitRoot(folder);
  const result = root === undefined ? undefined : await readOnlyGit(root, ["ls-files", "-z", "--stage"]);
  if (root === undefined || !result) return found;
  if (result.failure !== undefined && !result.failure.includes("not a git repository"))
    throw new SkillpmError(
      "io",
      `git cannot say what it tracks in ${root}: ${result.failure}`,
      "Check the repository with `git status`, then run the command again.",
    );
  for (const record of records(result)) {
    const paths = { [gitModes.link]: found.links, [gitModes.submodule]: found.submodules }[
      record.slice(0, 6)
    ];
    paths?.add(toPosix(relative(folder, join(root, record.slice(record.indexOf("\t") + 1)))));
  }
  return found;
}

/** Applies git's rules to what `git ls-files --eol` says of a file. */
function lineEndsElsewhere(
  { stored, onDisk, attribute }: Record<"stored" | "onDisk" | "attribute", string>,
  convertsLineEnds: boolean,
): LineEnds | undefined {
  if (!["lf", "crlf", "mixed"].includes(onDisk)) return undefined;
  if (attribute === "" ? !convertsLineEnds : attribute === "-text") return undefined;
  // Unless an attribute insists that it is text, git leaves alone a file that was committed with a CRLF.
  const isGuessed = attribute === "" || attribute.startsWith("text=auto");
  if (isGuessed && (stored === "crlf" || stored === "mixed")) return undefined;
  const elsewhere = attribute.endsWith("eol=crlf") ? "crlf" : "lf";
  return elsewhere === onDisk ? undefined : elsewhere;
}

export function pathInFolder({ prefix }: Pick<Checkout, "prefix">, gitPath: string): string {
  return gitPath
    .split("/")
    .slice(prefix.split("/").length - 1)
    .join("/")
    .normalize();
}

/** Windows allows about 32,000 characters on a command line. */
const pathspecCharacters = 8000;

/** Pathspecs that cover these paths in either Unicode form. If there are too many, their folders stand in for them. */
export function pathspecsOf({ prefix }: Pick<Checkout, "prefix">, paths: readonly string[]): string[] {
  let covering = new Set(paths);
  for (let depth = 8; ; depth--) {
    covering = new Set([...covering].map((path) => path.split("/").slice(0, depth).join("/")));
    const forms = [...covering].flatMap((path) => {
      const full = prefix + path || ".";
      return [full, full.normalize("NFC"), full.normalize("NFD")];
    });
    const pathspecs = [...new Set(forms)].map((path) => `:(literal)${path}`);
    if (depth === 0 || pathspecs.join(" ").length <= pathspecCharacters) return pathspecs;
  }
}

export function records(result: GitResult | undefined): string[] {
  return result?.stdout.split("\0").filter(Boolean) ?? [];
}

/** In a partial clone git would fetch a missing object, with whatever program the repository's settings name. */
export const withoutNetwork = { GIT_ALLOW_PROTOCOL: "none" };

/** These commands run nothing from the repository, so they are safe in a checkout that another user owns. */
async function readOnlyGit(root: string, args: readonly string[]): Promise<GitResult | undefined> {
  const { git } = await import("./git.js");
  try {
    return await git(args, { cwd: root, env: withoutNetwork, config: [["safe.directory", toPosix(root)]] });
  } catch (error) {
    if (hasCode(error, "git-missing")) return undefined;
    throw error;
  }
}
