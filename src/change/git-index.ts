// Where a disk has no executable bits or no links, `git add` takes both from git's index, and gives a new file
// neither. So a change that is to be committed must enter them there, or teammates get scripts that do not run.

import { isAbsolute } from "node:path";
import { committedNumbers, readOrDamage, readPointer } from "../activation/history/generations.js";
import { fileOfPath, filesOfPlacement, type Placements } from "../activation/plan/placement.js";
import { lockfileName, projectFileName, vendorFiles } from "../manifest/names.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import type { Checkout } from "../platform/checkout.js";
import { checkedOutFiles, gitModes, openCheckout } from "../platform/checkout.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { textLinkAt } from "../platform/disk-traits.js";
import {
  hasCode,
  listedBriefly,
  messageOf,
  rethrowUnlessUserError,
  SkillpmError,
} from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import {
  changedFiles,
  enterInIndex,
  type IndexEntry,
  indexFailure,
  storeFiles,
} from "../platform/git-index.js";
import { shellWord } from "../platform/hints.js";
import { ignoredByGit, isTracked } from "../platform/work-tree.js";
import { localSources } from "../project/local-sources.js";
import type { ProjectState } from "../project/state.js";

const ownFiles = [projectFileName, lockfileName, ...vendorFiles];

/** Whether git tracks the folder of the first package that is there. It tells what a project without `vendor` does. */
export async function commitsPackages({ scope, pins, places }: ProjectState): Promise<boolean> {
  const sources = localSources(scope, pins);
  const first = [...places().keys()].find(
    (path) =>
      !isAbsolute(path) && !sources.has(diskPath(scope, path)) && lstatIfExists(diskPath(scope, path)),
  );
  if (first === undefined) return false;
  return isTracked(scope.root, first).catch((error: unknown) => {
    if (hasCode(error, "git-missing")) return false;
    throw error;
  });
}

/** After a change, makes git's index agree with what was placed. A failure is a warning, since the change is made. */
export async function updateIndex(
  state: ProjectState,
  placements: Placements,
  context: Context,
): Promise<void> {
  const { scope, settings } = state;
  const checkout = scope.global ? undefined : await openCheckout(scope.root);
  if (!checkout) return;
  const isBlind = !checkout.seesModes || !checkout.seesLinks;
  if (!isBlind && !checkout.convertsLineEnds && !settings.vendor) return;
  const placed = [...placements].flatMap(([path, { content }]) =>
    isAbsolute(path) ? [] : fileOfPath(path, content),
  );
  const modes =
    isBlind && settings.vendor !== false ? modesOf(scope, placements, checkout) : new Map<string, string>();
  let staged: string[];
  try {
    staged = await correctEntries(state, checkout, placed, modes);
  } catch (error) {
    rethrowUnlessUserError(error);
    const scripts = [...modes].flatMap(([path, mode]) => (mode === gitModes["755"] ? path : []));
    if (settings.vendor && scripts.length > 0)
      context.warn(
        "vendor-modes",
        `Git could not be told which files are executable: ${messageOf(error)}\nBefore you commit, run this in ${scope.root}: git add --chmod=+x -- ${scripts.map(shellWord).join(" ")}`,
      );
    return;
  }
  if (staged.length > 0)
    context.warn(
      "vendor-modes",
      `Git cannot see executable bits or links on this disk, so these are staged with theirs. Commit them without unstaging:${listedBriefly(staged)}`,
    );
}

/** The mode that a commit must give each placed file, where git cannot read it from the disk. */
function modesOf(
  scope: Scope,
  placements: Placements,
  { seesModes, seesLinks }: Checkout,
): Map<string, string> {
  const modes = new Map<string, string>();
  for (const [path, placement] of placements) {
    const { content } = placement;
    if (isAbsolute(path)) continue;
    if (content.type === "link" && !seesLinks && textLinkAt(diskPath(scope, path)) === content.target)
      modes.set(path, gitModes.link);
    if (content.type !== "folder" || seesModes) continue;
    for (const file of filesOfPlacement(placement) ?? [])
      modes.set(`${path}/${file.path}`, gitModes[file.mode]);
  }
  return modes;
}

/** Gives the paths that it staged. */
async function correctEntries(
  state: ProjectState,
  checkout: Checkout,
  placed: readonly string[],
  modes: ReadonlyMap<string, string>,
): Promise<string[]> {
  const { scope, settings } = state;
  const earlier = checkout.seesModes && checkout.seesLinks ? [] : placedEarlier(scope);
  const managed = new Set([...ownFiles, ...placed, ...earlier].map((path) => path.normalize()));
  const isManaged = (path: string): boolean =>
    managed.has(path) || (path.includes("/") && isManaged(path.slice(0, path.lastIndexOf("/"))));
  const changes = new Map(
    [...(await changedFiles(checkout, [...managed]))].filter(([path]) => isManaged(path)),
  );
  // A checkout in which nothing has changed is left with nothing to commit, whatever modes it came with.
  if (changes.size === 0) return [];
  const files = await checkedOutFiles(checkout, [...managed]);
  if (!files) throw indexFailure("git could not list its index.");

  const entries = new Map<string, IndexEntry>();
  for (const [path, status] of changes) {
    const { gitPath, entry } = files.get(path) ?? {};
    if (gitPath === undefined || !entry || entry.isConflicted) continue;
    // Git calls a file modified if its size has changed, even if only its line ends have. Entering it again makes git
    // compare the text.
    if (status.endsWith("M")) entries.set(path, { gitPath, ...entry });
    // What an earlier change staged, and this one has taken away again, must not reach the next commit.
    if (status === "AD" && entry.mode !== gitModes["644"] && !modes.has(path))
      entries.set(path, { gitPath, id: entry.id, mode: "0" });
  }

  const isToBeCommitted = ownFiles.some((path) => changes.has(path));
  const wrong = [...modes].filter(([path, mode]) => {
    const { entry } = files.get(path.normalize()) ?? {};
    const isWrong = (entry?.mode ?? gitModes["644"]) !== mode && !entry?.isConflicted;
    // A rollback may have brought back a link whose entry a copy had displaced.
    const isEntered = entry !== undefined || mode === gitModes.link;
    return isWrong && (isToBeCommitted || (isEntered && changes.has(path.normalize())));
  });
  const isCommitted = settings.vendor ?? [...modes.keys()].some((path) => files.has(path.normalize()));
  const present = wrong.filter(([path]) => isCommitted && lstatIfExists(diskPath(scope, path))?.isFile());
  const ignored = new Set(
    await ignoredByGit(
      scope.root,
      present.map(([path]) => `./${path}`),
    ),
  );
  const staged = present.filter(([path]) => !ignored.has(`./${path}`));
  const ids = await storeFiles(
    checkout,
    staged.map(([path]) => path),
  );
  for (const [at, [path, mode]] of staged.entries()) {
    const gitPath = files.get(path.normalize())?.gitPath ?? gitPathOf(checkout, path);
    entries.set(path.normalize(), { gitPath, mode, id: assertDefined(ids[at]) });
  }
  await enterInIndex(checkout, [...entries.values()]);
  return staged.map(([path]) => path);
}

function gitPathOf({ prefix, composesNames }: Checkout, path: string): string {
  return composesNames ? (prefix + path).normalize() : prefix + path;
}

/** The paths that any kept generation placed. */
function placedEarlier(scope: Scope): string[] {
  return committedNumbers(scope, readPointer(scope)).flatMap((number) => {
    const generation = readOrDamage(scope, number);
    return !generation || generation instanceof SkillpmError
      ? []
      : [...generation.placed].flatMap(([path, { type }]) =>
          isAbsolute(path) || type === "entry" ? [] : path,
        );
  });
}
