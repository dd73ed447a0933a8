// What git's history says of a project's files.

import { join, posix, resolve } from "node:path";
import { SkillpmError } from "./errors.js";
import { lstatIfExists } from "./files.js";
import type { GitOptions, GitResult } from "./git.js";
import { shellWord } from "./hints.js";
import { findGitRoot } from "./work-tree.js";

/** A commit that the work tree comes from. Paths are relative to the folder that it was asked for. */
export interface Commit {
  /** Those of these files, links and folders that it has. */
  having(paths: readonly string[]): Promise<string[]>;
  /** Undefined if it has no such file. */
  read(path: string): Promise<string | undefined>;
}

/**
 * The commit that is checked out and, while a merge or the like is under way, the one that is coming in. A squash has
 * no commit yet, so the index stands for it once that has `marker`. Undefined if the repository is out of reach.
 */
export async function checkedOutCommits(folder: string, marker: string): Promise<Commit[] | undefined> {
  const ask = objectReader(folder);
  if (!ask) return [];
  const gitFolder = await ask.gitFolder();
  if (gitFolder === undefined) return undefined;
  const [staged, ...ids] = await ask.ids([
    `:./${marker}`,
    "HEAD",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REBASE_HEAD",
  ]);
  const readerOf = (commit: string) => async (path: string) => {
    const [id] = await ask.ids([`${commit}:./${path}`]);
    return id === undefined ? undefined : ask.text(id);
  };
  const index: Commit = {
    async having(paths) {
      const tracked = new Set<string>();
      for (const file of await ask.tracked())
        for (let path = file; path !== "." && !tracked.has(path); path = posix.dirname(path))
          tracked.add(path);
      return paths.filter((path) => tracked.has(path));
    },
    read: readerOf(""),
  };
  const commits = ids.flatMap((commit): Commit | [] => {
    if (commit === undefined) return [];
    const idsOf = (paths: readonly string[]) => ask.ids(paths.map((path) => `${commit}:./${path}`));
    return {
      async having(paths) {
        const found = await idsOf(paths);
        return paths.filter((_path, at) => found[at] !== undefined);
      },
      read: readerOf(commit),
    };
  });
  const isIncoming = ["SQUASH_MSG", "MERGE_MSG"].some((name) => lstatIfExists(join(gitFolder, name)));
  return isIncoming && staged !== undefined ? [...commits, index] : commits;
}

/**
 * The three versions from which git made a conflict in a file, or undefined if it no longer knows them. The base is
 * null if both sides added the file.
 */
export async function conflictVersions(
  folder: string,
  path: string,
): Promise<{ base: string | null; ours: string; theirs: string } | undefined> {
  const ask = objectReader(folder);
  if (!ask || (await ask.gitFolder()) === undefined) return undefined;
  const [base, ours, theirs] = await ask.stages(path);
  if (ours === undefined || theirs === undefined) return undefined;
  return {
    base: base === undefined ? null : await ask.text(base),
    ours: await ask.text(ours),
    theirs: await ask.text(theirs),
  };
}

/** Our side of a file that is still unmerged, if its attributes keep git from writing conflict markers into it. */
export async function oursIfUnmarked(folder: string, path: string): Promise<string | undefined> {
  const ask = objectReader(folder);
  if (!ask || (await ask.gitFolder()) === undefined) return undefined;
  const [, ours, theirs] = await ask.stages(path, { openOnly: true });
  if (ours === undefined || theirs === undefined) return undefined;
  return ["unspecified", "set", "text"].includes(await ask.mergeAttribute(path)) ? undefined : ask.text(ours);
}

/** How many versions of a file are looked at, before a commit and after it. */
const nearbyVersions = 10;

/** The committed versions of `file` from around the time that `path` last changed, the likeliest first. */
export async function versionsAround(
  folder: string,
  file: string,
  path: string,
): Promise<{ versions: { id: string; read: () => Promise<string> }[]; isShallow: boolean } | undefined> {
  const ask = objectReader(folder);
  const [last] = (await ask?.commitsChanging(path, "-1", "HEAD")) ?? [];
  if (!ask || last === undefined) return undefined;
  const before = await ask.commitsChanging(file, `-${nearbyVersions}`, last);
  const after = (await ask.commitsChanging(file, "--reverse", `${last}..HEAD`)).slice(0, nearbyVersions);
  const ids = await ask.ids([...before, ...after].map((commit) => `${commit}:./${file}`));
  return {
    versions: [...new Set(ids)].flatMap((id) => (id === undefined ? [] : { id, read: () => ask.text(id) })),
    isShallow: await ask.isShallow(),
  };
}

/**
 * The commit at which the checked-out branch left `ref`. The ref reaches git only on its standard input, so it can
 * never be an option.
 */
export async function branchPoint(folder: string, ref: string): Promise<string> {
  const ask = objectReader(folder);
  if (!ask || (await ask.gitFolder()) === undefined)
    throw new SkillpmError(
      "usage",
      `${folder} is not in a git repository.`,
      "Run it in a clone, or leave out --base.",
    );
  const [named, remote, head] = await ask.ids([ref, `origin/${ref}`, "HEAD"]);
  const [base] = named === undefined ? [] : await ask.ids([`${named}^{commit}`]);
  const isShallow = await ask.isShallow();
  const deepen = (more: string) =>
    `Run \`git fetch --unshallow${more}\`. In GitHub Actions, give actions/checkout \`fetch-depth: 0\`.`;
  if (head === undefined)
    throw new SkillpmError(
      "ref-not-found",
      "The checked-out branch has no commit yet.",
      "Commit first, or leave out --base.",
    );
  if (base === undefined) {
    if (remote !== undefined)
      throw new SkillpmError(
        "ref-not-found",
        `This clone has no "${ref}" of its own.`,
        `Give --base ${shellWord(`origin/${ref}`)}`,
      );
    throw new SkillpmError(
      "ref-not-found",
      `This ${isShallow ? "shallow " : ""}clone has no branch, tag or commit "${ref}".`,
      isShallow
        ? deepen(' origin "+refs/heads/*:refs/remotes/origin/*"')
        : "`git branch --all` shows the branches, and `git fetch` gets new ones.",
    );
  }
  const point = await ask.mergeBase(base, head);
  // Where either side is cut short, the commit that git finds may be older than the true one, and hide a change.
  if (isShallow && (point === undefined || (await ask.hasRootBetween(base, head))))
    throw new SkillpmError(
      "ref-not-found",
      `This clone is too shallow to tell where the branch left "${ref}".`,
      deepen(""),
    );
  if (point !== undefined) return point;
  throw new SkillpmError(
    "ref-not-found",
    `The branch has no commit in common with "${ref}".`,
    "Give --base the branch that it was made from.",
  );
}

/** Runs a git command that only reads objects. That runs nothing from the repository, so it is safe in a checkout that another user owns. */
export async function readObjects(
  folder: string,
  args: readonly string[],
  options: Pick<GitOptions, "input" | "onStdout"> = {},
): Promise<GitResult> {
  const { git } = await import("./git.js");
  const config = [
    ["safe.directory", findGitRoot(folder) ?? folder] as const,
    ["protocol.allow", "never"] as const,
  ];
  return git(args, { ...options, cwd: folder, config });
}

function objectReader(folder: string) {
  if (findGitRoot(folder) === undefined) return undefined;
  const run = (args: readonly string[], input = "") => readObjects(folder, args, { input });
  async function output(args: readonly string[], input = ""): Promise<string> {
    const { stdout, failure } = await run(args, input);
    if (failure === undefined || failure.includes("not a git repository")) return stdout;
    const message = `git cannot say what is committed in ${folder}: ${failure}`;
    throw new SkillpmError(
      "io",
      message,
      "Check the repository with `git status`, then run the command again.",
    );
  }
  return {
    async ids(names: readonly string[]): Promise<(string | undefined)[]> {
      const input = names.map((name) => `${name.includes("\n") ? "" : name}\n`).join("");
      const lines = (await output(["cat-file", "--batch-check=%(objectname)"], input)).split("\n");
      return names.map((_name, at) => /^[0-9a-f]{40,}$/.exec(lines[at] ?? "")?.[0]);
    },
    text: (id: string) => output(["cat-file", "-p", id]),
    /** The ids of a conflict's base, ours and theirs. Git remembers them after `git add` too, to undo that. */
    async stages(path: string, { openOnly = false } = {}): Promise<(string | undefined)[]> {
      const resolved = openOnly ? [] : ["--resolve-undo"];
      const listing = await output(["ls-files", "--unmerged", ...resolved, "--", `:(literal)${path}`]);
      return [1, 2, 3].map((stage) => new RegExp(`^\\d+ (\\w+) ${stage}\\t`, "m").exec(listing)?.[1]);
    },
    mergeAttribute: async (path: string) =>
      (await output(["check-attr", "-z", "merge", "--", path])).split("\0")[2] ?? "unspecified",
    commitsChanging: async (path: string, ...range: string[]) =>
      (await output(["rev-list", ...range, "--", `:(literal)${path}`])).split("\n").filter(Boolean),
    mergeBase: async (one: string, other: string) =>
      (await run(["merge-base", one, other])).stdout.trim() || undefined,
    hasRootBetween: async (one: string, other: string) =>
      (await output(["rev-list", "--max-parents=0", `${one}...${other}`, "--"])) !== "",
    isShallow: async () => (await output(["rev-parse", "--is-shallow-repository"])).trim() === "true",
    tracked: async () => (await output(["ls-files", "-z"])).split("\0").filter(Boolean),
    /** A linked work tree may be mounted without the repository that its `.git` file names. */
    async gitFolder(): Promise<string | undefined> {
      const { stdout, failure } = await run(["rev-parse", "--absolute-git-dir"]);
      return failure?.includes("not a git repository: ") ? undefined : resolve(folder, stdout.trim());
    },
  };
}
