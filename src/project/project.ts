import { isAbsolute, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Generation } from "../activation/history/generations.js";
import { readPointer, requireGeneration } from "../activation/history/generations.js";
import type { Compare } from "../activation/plan/compare.js";
import { comparer } from "../activation/plan/compare.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { recordedPlacement } from "../activation/plan/placement.js";
import type { StatCache } from "../activation/plan/stat-cache.js";
import { openStatCache } from "../activation/plan/stat-cache.js";
import { componentPlaces, configFinder } from "../agents/components/targets.js";
import { agents } from "../agents/table.js";
import { readText } from "../manifest/documents.js";
import { isLive, parseLockfile, sameLockfile } from "../manifest/lockfile.js";
import type { SideChoices } from "../manifest/merge.js";
import {
  normaliseName,
  personalFileName,
  personalFileNames,
  personalLockfileName,
} from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { parsePersonalFile, parseProjectFile } from "../manifest/project-file.js";
import type { Pointer } from "../manifest/schemas/generation.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Settings } from "../manifest/schemas/project.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { findGitRoot, ignoredByGit, trackedPaths } from "../platform/work-tree.js";
import { sourceContext } from "./local-sources.js";
import type { Commits } from "./personal.js";
import type { ProjectFiles, ProjectState } from "./state.js";
import { layerStates, readProjectFiles, recordedState, stateOf, withPersonal } from "./state.js";
import { presentPlaceFinder } from "./writable-paths.js";

/** What the files of both layers say, with each live link as its folder is now. */
export interface LayeredFiles extends ProjectFiles {
  /** Null if the personal layer has no lockfile. */
  personalLockText: string | null;
  commits: () => Promise<Commits>;
  /** Why the folder of a live link could not be read, if this is the pin of such a link. */
  linkProblem: (name: string, pin: Pin | undefined) => SkillpmError | undefined;
}

/** A project as a command finds it: its files, this machine's history of it, and its disk. It is read once. */
export interface Project extends LayeredFiles {
  pointer: Pointer | undefined;
  active: Generation | undefined;
  /** The settings and pins of the active generation. Without one they are empty. */
  activeState: () => ProjectState;
  /** What the active generation placed. */
  placed: () => Placements;
  /** Compares a path with a placement. Each path is read once, so it goes stale when files are switched. */
  compare: Compare;
  statCache: StatCache;
  /** The paths in which git has mixed two versions of a package. What they hold is saved, and replaced. */
  mixed?: ReadonlySet<string>;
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

export async function openProject(
  scope: Scope,
  context: Context,
  mayMerge: SideChoices | boolean = false,
): Promise<Project> {
  const files = await readLayers(scope, context, mayMerge);
  const pointer = readPointer(scope);
  const active = pointer && requireGeneration(scope, pointer.generation, files.pins);
  // A damaged record must stop a command before it has downloaded or asked anything.
  active?.pins();
  const statCache = openStatCache(scope);
  return {
    ...files,
    pointer,
    active,
    activeState: lazy(() =>
      active ? recordedState(scope, active, files.file) : stateOf(scope, parseProjectFile(null), null),
    ),
    placed: lazy(() => placedBy(scope, active)),
    compare: comparer(scope, configFinder(scope), { cache: statCache }),
    statCache,
  };
}

/** A record may have come with a copy of the project, so paths where skillpm never writes are left out. */
function placedBy(scope: Scope, generation: Generation | undefined): Placements {
  const placed = new Map<string, Placement>();
  if (!generation) return placed;
  const presentPlaceOf = presentPlaceFinder(scope);
  for (const [path, content] of generation.placed) {
    const place = presentPlaceOf(path, content.type === "entry");
    // A path that now leads to another recorded one says nothing of what lies there.
    if (place === path || (place !== undefined && !generation.placed.has(place)))
      placed.set(place, recordedPlacement(generation, path, content));
  }
  return placed;
}

export interface LayerChoice {
  personal?: boolean | undefined;
  names?: readonly string[] | undefined;
  /** Whether a name means the personal link that stands in for it, and not the team's pin. */
  prefersOwn?: boolean;
  /** Whether the command starts the team's layer if there is none. */
  startsProject?: boolean;
}

/** The layer that a command works on. It is the personal one if that is asked for, or has all that is named. */
export function chosenLayer(
  project: ProjectState,
  { personal, names = [], prefersOwn, startsProject }: LayerChoice,
): "team" | "own" {
  if (personal && project.scope.global)
    throw new SkillpmError(
      "usage",
      "--personal is for a project; with -g all is yours already.",
      "Give one of them.",
    );
  if (personal || !project.personal) return personal ? "own" : "team";
  const { team, own, names: inEffect } = project.personal;
  if (team.file.text === null && !team.hasLockfile && !startsProject) return "own";
  const has = ({ pins, requests }: ProjectState, word: string) => {
    // A component is named after its package.
    const name = normaliseName(word.split(":", 1)[0] ?? "");
    return pins.has(name) || requests.has(name);
  };
  const yours = names.filter(
    (name) => has(own, name) && (!has(team, name) || (prefersOwn && inEffect.has(normaliseName(name)))),
  );
  if (yours.length === 0 || yours.length === names.length) return yours.length === 0 ? "team" : "own";
  throw new SkillpmError(
    "usage",
    `Personal packages are named along with others: ${yours.join(", ")}.`,
    "Run the command once for your own packages, and once for the team's.",
  );
}

/** The project as if it had only the team's layer, or only the personal one. A command edits such a view. */
export function layerOf(project: Project, layer: "team" | "own"): Project {
  if (layer === "team") return project.personal ? { ...project, ...project.personal.team } : project;
  const { agents: chosen, skillRoots } = project;
  const lock = { lockText: project.personalLockText, merge: undefined };
  return { ...project, ...layerStates(project).own, ...lock, agents: chosen, skillRoots };
}

/** Whether a lockfile has changed since the active generation, as after a pull. */
export function pinsChangedOutside(project: Project): boolean {
  const { active, pins, personal, activeState } = project;
  if (!active || !sameLockfile(active.pins(), pins)) return true;
  return (personal ?? active.personal) !== undefined && !sameLockfiles(activeState(), project);
}

/** Whether the lockfiles of both layers would stay as they are. */
export function sameLockfiles(left: ProjectState, right: ProjectState): boolean {
  const [one, other] = [layerStates(left), layerStates(right)];
  return sameLockfile(one.team.pins, other.team.pins) && sameLockfile(one.own.pins, other.own.pins);
}

/** Whether the part of the project file that a rollback restores has changed since the active generation. */
export function requestsChangedOutside({ activeState, file, personal }: Project): boolean {
  const recorded = activeState().file;
  if (!isDeepStrictEqual(activeState().personal?.own.file.settings, personal?.own.file.settings)) return true;
  return recorded !== file && !isDeepStrictEqual(restorable(recorded), restorable(file));
}

/** The part of the project file that generations own. The rest is the user's, and a rollback keeps today's. */
export function restorable({ settings: { agents, copy, packages, approvals } }: ProjectFile): Settings {
  return { agents, copy, packages, approvals };
}
