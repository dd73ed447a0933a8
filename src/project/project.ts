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
import { samePins } from "../manifest/lockfile.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { parseProjectFile } from "../manifest/project-file.js";
import type { Pointer } from "../manifest/schemas/generation.js";
import type { Settings } from "../manifest/schemas/project.js";
import type { Scope } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import type { ProjectFiles, ProjectState } from "./state.js";
import { readProjectFiles, recordedState, stateOf } from "./state.js";
import { presentPlaceFinder } from "./writable-paths.js";

/** A project as a command finds it: its files, this machine's history of it, and its disk. It is read once. */
export interface Project extends ProjectFiles {
  pointer: Pointer | undefined;
  active: Generation | undefined;
  /** The settings and pins of the active generation. Without one they are empty. */
  activeState: () => ProjectState;
  /** What the active generation placed. */
  placed: () => Placements;
  /** Compares a path with a placement. Each path is read once, so it goes stale when files are switched. */
  compare: Compare;
  statCache: StatCache;
}

/** With `mayMerge`, a git conflict in the lockfile is merged instead of refused. */
export function openProject(scope: Scope, mayMerge = false): Project {
  const files = readProjectFiles(scope, mayMerge);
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

/** Whether the lockfile has changed since the active generation, as after a pull. */
export function pinsChangedOutside({ active, pins }: Project): boolean {
  return !active || !samePins(active.pins(), pins);
}

/** Whether the part of the project file that a rollback restores has changed since the active generation. */
export function requestsChangedOutside({ activeState, file }: Project): boolean {
  const recorded = activeState().file;
  return recorded !== file && !isDeepStrictEqual(restorable(recorded), restorable(file));
}

/** The part of the project file that generations own. The rest is the user's, and a rollback keeps today's. */
export function restorable({ settings: { agents, copy, packages, approvals } }: ProjectFile): Settings {
  return { agents, copy, packages, approvals };
}
