import { isDeepStrictEqual } from "node:util";
import type { Generation } from "../activation/history/generations.js";
import { readPointer, requireGeneration } from "../activation/history/generations.js";
import type { Compare } from "../activation/plan/compare.js";
import { comparer } from "../activation/plan/compare.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { recordedPlacement } from "../activation/plan/placement.js";
import type { StatCache } from "../activation/plan/stat-cache.js";
import { openStatCache } from "../activation/plan/stat-cache.js";
import { configFinder } from "../agents/components/targets.js";
import { sameLockfile } from "../manifest/lockfile.js";
import type { SideChoices } from "../manifest/merge.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { parseProjectFile, samePresets } from "../manifest/project-file.js";
import type { Pointer } from "../manifest/schemas/generation.js";
import type { Settings } from "../manifest/schemas/project.js";
import { type Scope } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { type LayeredFiles, readLayers } from "./layered-files.js";
import type { ProjectState } from "./state.js";
import { layerStates, recordedState, stateOf } from "./state.js";
import { presentPlaceFinder } from "./writable-paths.js";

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

/** What the generation that is active by now has placed. */
export function placedNow(scope: Scope): Placements {
  const pointer = readPointer(scope);
  return placedBy(scope, pointer && requireGeneration(scope, pointer.generation));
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

/** Whether a lockfile has changed since the active generation, as after a pull. */
export function pinsChangedOutside(project: Project): boolean {
  const { active, pins, personal, activeState } = project;
  if (!active || !sameLockfile(active.pins(), pins)) return true;
  if (!samePresets(new Map(Object.entries(active.presets ?? {})), project.file.presets)) return true;
  return (personal ?? active.personal) !== undefined && !sameLockfiles(activeState(), project);
}

/** Whether the lockfiles of both layers would stay as they are. */
export function sameLockfiles(left: ProjectState, right: ProjectState): boolean {
  const [one, other] = [layerStates(left), layerStates(right)];
  return (
    sameLockfile(one.team.pins, other.team.pins) &&
    samePresets(one.team.file.presets, other.team.file.presets) &&
    sameLockfile(one.own.pins, other.own.pins)
  );
}

/** Whether the part of the project file that a rollback restores has changed since the active generation. */
export function requestsChangedOutside({ activeState, file, personal }: Project): boolean {
  const recorded = activeState().file;
  if (!isDeepStrictEqual(activeState().personal?.own.file.settings, personal?.own.file.settings)) return true;
  return recorded !== file && !isDeepStrictEqual(restorable(recorded), restorable(file));
}

/** The part of the project file that generations own. The rest is the user's, and a rollback keeps today's. */
export function restorable({ settings }: ProjectFile): Settings {
  const { agents, copy, suggest, packages, approvals } = settings;
  return { extends: settings.extends, agents, copy, suggest, packages, approvals };
}
