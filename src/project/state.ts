import { join } from "node:path";
import type { Generation } from "../activation/history/generations.js";
import type { WholePlacement } from "../activation/plan/placement.js";
import { placementsOf } from "../activation/plan/placement.js";
import { findAgents, firstAgentIds } from "../agents/choose.js";
import { extensionRootOf, holdsPackageLinks, layoutOf } from "../agents/layout.js";
import type { Agent } from "../agents/table.js";
import { enabledPins } from "../manifest/dependencies.js";
import { readText } from "../manifest/documents.js";
import { hasConflictMarkers, mergeLockfile } from "../manifest/lock-conflict.js";
import { parseLockfile } from "../manifest/lockfile.js";
import { lockfileName, normaliseName, projectFileName } from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { parseProjectFile } from "../manifest/project-file.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { PackageRoot, Scope } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import { makesLinks } from "../platform/disk-traits.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { didYouMean } from "../platform/spelling.js";
import type { Layered } from "./layers.js";
import { layersOf, mergeLayers } from "./layers.js";

/**
 * A project's settings and pins, with what follows from them. The files on disk are one such state, each
 * generation holds another, and a command's candidate is a third. What takes work is worked out once, when it
 * is first asked for.
 */
export interface ProjectState extends Layered {
  scope: Scope;
  /** The layer that commands edit. */
  file: ProjectFile;
  pins: Pins;
  hasLockfile: boolean;
  /** The pins that agents get: all but the disabled packages, and what only those need. */
  enabled: Pins;
  agents: () => Agent[];
  /** Whether links can be among the placements: this system makes them, or they came with the checkout. */
  hasLinks: () => boolean;
  /** Whether agents get links in place of copies. */
  mayLink: () => boolean;
  /** The agents' skills folders, the real one first. */
  skillRoots: () => PackageRoot[];
  /** The skills folders and then, if any pin is an extension, the extensions' folder. */
  roots: () => PackageRoot[];
  /** Where each pin's whole package belongs, whether or not it is enabled. */
  places: () => ReadonlyMap<string, WholePlacement>;
}

/** The state that the two committed files hold. */
export interface ProjectFiles extends ProjectState {
  /** Null if there is no lockfile. */
  lockText: string | null;
  /** Whether the pins were merged from a git conflict, which the lockfile still has. */
  isMerged: boolean;
}

/** Null pins stand for no lockfile. */
export function stateOf(
  scope: Scope,
  file: ProjectFile,
  locked: Pins | null,
  knownLinks?: () => boolean,
): ProjectState {
  const layered = mergeLayers(layersOf(scope, file));
  const { agents: ids, copy, vendor } = layered.settings;
  const pins: Pins = locked ?? new Map();
  const agents = lazy(() => findAgents(ids ?? firstAgentIds(scope), scope));
  const hasLinks =
    knownLinks ?? lazy(() => makesLinks || (!scope.global && vendor !== false && holdsPackageLinks(scope)));
  // A team that commits its packages and insists on links gets them, even where they can only be text.
  const mayLink = () => !copy && (hasLinks() || (copy === false && vendor === true));
  const skillRoots = lazy(() => layoutOf(scope, agents(), !mayLink()));
  const roots = lazy(() =>
    [...pins.values()].some(({ kind }) => kind === "extension")
      ? [...skillRoots(), extensionRootOf(scope, skillRoots())]
      : skillRoots(),
  );
  return {
    ...layered,
    scope,
    file,
    pins,
    hasLockfile: locked !== null,
    enabled: enabledPins(layered, pins),
    agents,
    hasLinks,
    mayLink,
    skillRoots,
    roots,
    places: lazy(() => (pins.size === 0 ? new Map() : placementsOf(roots(), pins))),
  };
}

/** The same state with another project file or other pins. Without either it is the state itself. */
export function stateWith(
  state: ProjectState,
  {
    file = state.file,
    pins = state.hasLockfile ? state.pins : null,
  }: { file?: ProjectFile; pins?: Pins | null },
): ProjectState {
  const isSame = file === state.file && pins === (state.hasLockfile ? state.pins : null);
  return isSame ? state : stateOf(state.scope, file, pins, state.hasLinks);
}

/** The state that a generation holds. Its project file is not parsed again if it is the same as `like`. */
export function recordedState(scope: Scope, generation: Generation, like?: ProjectFile): ProjectState {
  const file = like?.text === generation.projectFile ? like : parseProjectFile(generation.projectFile);
  return stateOf(scope, file, generation.hasLockfile ? generation.pins() : null);
}

/** Where the enabled packages belong. */
export function enabledPlaces({ places, pins, enabled }: ProjectState): ReadonlyMap<string, WholePlacement> {
  return enabled === pins ? places() : new Map([...places()].filter(([, { name }]) => enabled.has(name)));
}

/** The project's settings alone, for a caller that must work even if the lockfile cannot be read. */
export function readSettings(scope: Scope): Layered {
  return mergeLayers(layersOf(scope, readProjectFile(scope)));
}

export function readProjectFiles(scope: Scope, mayMerge = false): ProjectFiles {
  const file = readProjectFile(scope);
  const lockText = readLockText(scope);
  const isMerged = mayMerge && lockText !== null && hasConflictMarkers(lockText);
  const pins = lockText === null ? null : (isMerged ? mergeLockfile : parseLockfile)(lockText);
  return { ...stateOf(scope, file, pins), lockText, isMerged };
}

function readLockText(scope: Scope): string | null {
  return readText(join(scope.root, lockfileName), lockfileName) ?? null;
}

function readProjectFile(scope: Scope): ProjectFile {
  const text = readText(join(scope.root, projectFileName), projectFileName) ?? null;
  try {
    return parseProjectFile(text);
  } catch (error) {
    // A newer skillpm raises only the lockfile's version when a project uses a field that it has added.
    if (hasCode(error, "invalid-file")) refuseNewerLockfile(scope);
    throw error;
  }
}

function refuseNewerLockfile(scope: Scope): void {
  try {
    parseLockfile(readLockText(scope) ?? "");
  } catch (error) {
    if (hasCode(error, "newer-format")) throw error;
  }
}

export function requireProject({ scope, file, hasLockfile }: ProjectState): void {
  if (file.text !== null) return;
  const hint = hasLockfile
    ? `Restore it from version control, or delete ${lockfileName} to start again.`
    : `Start with ${quotedCommand`install <source>`}.`;
  throw new SkillpmError("no-project", `There is no ${projectFileName} in ${scope.root}.`, hint);
}

export function requirePin(name: string, { pins }: ProjectState): Pin {
  const pin = pins.get(name);
  if (pin) return pin;
  throw new SkillpmError(
    "lock-mismatch",
    `${name} is not in ${lockfileName} yet.`,
    `Run ${quotedCommand`install`}.`,
  );
}

/** Names as typed, checked against those that the project has. */
export function knownNames(typed: readonly string[], { requests, pins }: ProjectState): Set<string> {
  const names = new Set(typed.map(normaliseName));
  const unknown = [...names].filter((name) => !pins.has(name) && !requests.has(name));
  if (unknown.length === 0) return names;
  const message = `No installed package is named ${unknown.map((name) => `"${name}"`).join(", ")}.`;
  const hint = `${didYouMean(unknown[0] ?? "", pins.keys())}${quotedCommand`list`} shows the names.`;
  throw new SkillpmError("unknown-package", message, hint);
}
