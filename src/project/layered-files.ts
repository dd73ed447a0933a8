// Reads the files of the team's layer and of the personal one, and asks git what it has of them.

import { isAbsolute, join } from "node:path";
import { componentPlaces } from "../agents/components/targets.js";
import { agents } from "../agents/table.js";
import { readText } from "../manifest/documents.js";
import { isLive, parseLockfile } from "../manifest/lockfile.js";
import type { SideChoices } from "../manifest/merge.js";
import { personalFileName, personalFileNames, personalLockfileName } from "../manifest/names.js";
import { parsePersonalFile } from "../manifest/project-file.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { findGitRoot, ignoredByGit, trackedPaths } from "../platform/work-tree.js";
import { sourceContext } from "./local-sources.js";
import type { Commits } from "./personal.js";
import type { ProjectFiles, ProjectState } from "./state.js";
import { readProjectFiles, stateOf, withPersonal } from "./state.js";
import { unmarkedConflicts } from "./unmarked-conflicts.js";

/** What the files of both layers say, with each live link as its folder is now. */
export interface LayeredFiles extends ProjectFiles {
  /** Null if the personal layer has no lockfile. */
  personalLockText: string | null;
  commits: () => Promise<Commits>;
  /** Why the folder of a live link could not be read, if this is the pin of such a link. */
  linkProblem: (name: string, pin: Pin | undefined) => SkillpmError | undefined;
}

/**
 * With `mayMerge`, a git conflict in the team's files is merged instead of refused. Plain `true` is for a reader of a
 * prepared change, which has made its choices already.
 */
export async function readLayers(
  scope: Scope,
  context: Context,
  mayMerge: SideChoices | boolean = false,
): Promise<LayeredFiles> {
  const merge = mayMerge
    ? await (await import("./merge.js")).readMerge(scope, mayMerge === true ? "either" : mayMerge)
    : undefined;
  const files = readProjectFiles(scope, merge);
  const unmarked = mayMerge ? [] : await unmarkedConflicts(scope);
  if (unmarked.length > 0)
    throw new SkillpmError(
      "lock-conflict",
      `Git has a conflict in ${unmarked.join(" and ")}, and has left only our side there.`,
      `Run ${quotedCommand`install`} to merge both sides.`,
    );
  const read = (name: string) => (scope.global ? undefined : readText(join(scope.root, name), name)) ?? null;
  const [text, personalLockText] = [read(personalFileName), read(personalLockfileName)];
  const commits = lazy(() => readCommits(files));
  const broken = new Map<string, SkillpmError>();
  const linkProblem: LayeredFiles["linkProblem"] = (name, pin) =>
    pin?.files.length === 0 ? broken.get(name) : undefined;
  const withLinks = async (state: ProjectState) =>
    [...state.pins.values()].some(isLive)
      ? (await import("./live-links.js")).withLinksRead(state, sourceContext(context, state), broken)
      : state;
  const layers = { ...files, ...(await withLinks(files)), personalLockText, commits, linkProblem };
  if (text === null && personalLockText === null) return layers;
  // Nothing is parsed before git has said that these files are the user's own.
  const committed = await commits();
  const pins = personalLockText === null ? null : parseLockfile(personalLockText, personalLockfileName);
  const own = await withLinks(stateOf(scope, parsePersonalFile(text), pins));
  return { ...layers, ...withPersonal(layers, own, committed) };
}

async function readCommits({ scope, skillRoots }: ProjectState): Promise<Commits> {
  const folders = [...agents.map(({ project }) => project), ...skillRoots().map(({ path }) => path)];
  const paths = await trackedPaths(scope.root, folders);
  const tracked = [...paths].filter((path) => personalFileNames.includes(path.toLowerCase()));
  if (tracked.length === 0) return { paths, untracked: await untrackedConfigs(scope, paths) };
  throw new SkillpmError(
    "state-committed",
    `Git tracks ${tracked.join(" and ")}, but a personal layer must not come from a repository.`,
    `Run \`git rm --cached ${tracked.join(" ")}\` in ${scope.root} and commit that. Delete what is not your own.`,
  );
}

async function untrackedConfigs(scope: Scope, tracked: ReadonlySet<string>): Promise<Set<string>> {
  if (findGitRoot(scope.root) === undefined) return new Set();
  const present = [...componentPlaces(scope).configs.keys()]
    .map((file) => scopePath(scope, file))
    .filter((path) => !isAbsolute(path) && !tracked.has(path) && lstatIfExists(diskPath(scope, path)));
  const ignored = new Set(await ignoredByGit(scope.root, present));
  return new Set(present.filter((path) => !ignored.has(path)));
}
