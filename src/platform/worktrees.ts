// A folder can come with any `.git` in it, as from an archive. So two work trees count as one repository's only if
// each side names the other, as `git worktree add` leaves them.

import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { unlessRefused } from "./errors.js";
import { lstatIfExists, namesIn, realPathOf } from "./files.js";
import { gitFoldersOf } from "./git-state.js";

/** The same folder in each other work tree of its repository. One that cannot be read is left out. */
export function inOtherWorktrees(folder: string): string[] {
  const others = unlessRefused(() => {
    const here = gitFoldersOf(folder);
    if (!here) return [];
    const { common, prefix } = here;
    const listed = join(common, "worktrees");
    const tops = [common, ...namesIn(listed).map((name) => join(listed, name))].flatMap(
      (own) => unlessRefused(() => topOf(own, common)) ?? [],
    );
    return tops.includes(here.top)
      ? tops.filter((top) => top !== here.top).map((top) => join(top, prefix))
      : [];
  });
  return others ?? [];
}

/** The work tree that one of git's folders names, if that names the folder in turn. */
function topOf(own: string, common: string): string | undefined {
  const link = join(own, "gitdir");
  if (own !== common && !lstatIfExists(link)?.isFile()) return undefined;
  const entry = own === common ? common : resolve(own, readFileSync(link, "utf8").replace(/\r?\n$|\0/g, ""));
  const found = gitFoldersOf(realPathOf(dirname(entry)));
  return found?.own === own ? found.top : undefined;
}
