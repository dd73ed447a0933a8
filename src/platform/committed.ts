// What git's history says of a project's files.

import { SkillpmError } from "./errors.js";
import { findGitRoot } from "./work-tree.js";

/** A commit that the work tree comes from. Paths are relative to the folder that it was asked for. */
export interface Commit {
  /** Those of these files, links and folders that it has. */
  having(paths: readonly string[]): Promise<string[]>;
  /** Undefined if it has no such file. */
  read(path: string): Promise<string | undefined>;
}

/** The commit that is checked out and, while a merge or the like is under way, the one that is coming in. */
export async function checkedOutCommits(folder: string): Promise<Commit[]> {
  const ask = objectReader(folder);
  if (!ask) return [];
  const ids = await ask.ids(["HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"]);
  return ids.flatMap((commit): Commit | [] => {
    if (commit === undefined) return [];
    const idsOf = (paths: readonly string[]) => ask.ids(paths.map((path) => `${commit}:./${path}`));
    return {
      async having(paths) {
        const found = await idsOf(paths);
        return paths.filter((_path, at) => found[at] !== undefined);
      },
      async read(path) {
        const [id] = await idsOf([path]);
        return id === undefined ? undefined : ask.text(id);
      },
    };
  });
}

function objectReader(folder: string) {
  const root = findGitRoot(folder);
  if (root === undefined) return undefined;
  async function catFile(args: readonly string[], input = ""): Promise<string> {
    const { git } = await import("./git.js");
    // Reading objects runs nothing from the repository, so it is safe in a checkout that another user owns.
    const config = [["safe.directory", root ?? folder] as const, ["protocol.allow", "never"] as const];
    const { stdout, failure } = await git(["cat-file", ...args], { cwd: folder, config, input });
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
      const lines = (await catFile(["--batch-check=%(objectname)"], input)).split("\n");
      return names.map((_name, at) => /^[0-9a-f]{40,}$/.exec(lines[at] ?? "")?.[0]);
    },
    text: (id: string) => catFile(["-p", id]),
  };
}
