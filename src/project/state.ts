import { join } from "node:path";
import type { Generation } from "../activation/history/generations.js";
import type { WholePlacement } from "../activation/plan/placement.js";
import { placementsOf } from "../activation/plan/placement.js";
import { findAgents, firstAgentIds } from "../agents/choose.js";
import { holdsPackageLinks, layoutOf, unreadRootOf } from "../agents/layout.js";
import type { Agent } from "../agents/table.js";
import { linkToSource } from "../install/sources/folder.js";
import { enabledPins } from "../manifest/dependencies.js";
import { readText } from "../manifest/documents.js";
import { checkPins, isLive, parseLockfile, parseWholeLockfile } from "../manifest/lockfile.js";
import { lockfileName, normaliseName, projectFileName } from "../manifest/names.js";
import { presetPinsOf } from "../manifest/presets.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { parsePersonalFile, parseProjectFile, withPresetPins } from "../manifest/project-file.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { type PackageRoot, rootKindOf, type Scope } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import { makesLinks } from "../platform/disk-traits.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { didYouMean } from "../platform/spelling.js";
import type { Layered } from "./layers.js";
import { layersOf, mergeLayers } from "./layers.js";
import type { Merge } from "./merge.js";
import type { Commits, Personal } from "./personal.js";
import { hiddenPins, mergePersonal, splitPins } from "./personal.js";

/**
 * A project's settings and pins, with what follows from them. The files on disk are one such state, each
 * generation holds another, and a command's candidate is a third. What takes work is worked out once, when it
 * is first asked for.
 */
export interface ProjectState extends Layered {
  scope: Scope;
  /** The layer that commands edit. Where two are merged, this and `hasLockfile` are the team's. */
  file: ProjectFile;
  pins: Pins;
  hasLockfile: boolean;
  /** The two layers, if this state is merged from the team's and a personal one. */
  personal: Personal | undefined;
  /** The pins that agents get: all but the disabled packages, and what only those need. */
  enabled: Pins;
  agents: () => Agent[];
  /** Whether links can be among the placements: this system makes them, or they came with the checkout. */
  hasLinks: () => boolean;
  /** Whether agents get links in place of copies. */
  mayLink: () => boolean;
  /** The agents' skills folders, the real one first. */
  skillRoots: () => PackageRoot[];
  /** The skills folders and then, where a pin needs them, those for skills on demand and for extensions. */
  roots: () => PackageRoot[];
  /** Where each pin's whole package belongs, whether or not it is enabled. */
  places: () => ReadonlyMap<string, WholePlacement>;
}

/** The state that the two committed files hold. */
export interface ProjectFiles extends ProjectState {
  /** Null if there is no lockfile. */
  lockText: string | null;
  /** Set if the state was merged from a git conflict, which either file still has. */
  merge: Merge | undefined;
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
    personal: undefined,
    ...placesIn(scope, skillRoots, pins, mayLink),
  };
}

function placesIn(
  scope: Scope,
  skillRoots: () => PackageRoot[],
  pins: Pins,
  mayLink: () => boolean,
): Pick<ProjectState, "skillRoots" | "roots" | "places"> {
  const roots = lazy(() => {
    const kinds = new Set([...pins.values()].map(rootKindOf));
    const all = [...skillRoots()];
    for (const kind of ["on-demand", "extension"] as const)
      if (kinds.has(kind)) all.push(unreadRootOf(scope, kind, all));
    return all;
  });
  const liveLink = (path: string, pin: Pin) =>
    isLive(pin) && mayLink() ? linkToSource(scope, path, pin) : undefined;
  return {
    skillRoots,
    roots,
    places: lazy(() => (pins.size === 0 ? new Map() : placementsOf(roots(), pins, liveLink))),
  };
}

/** The team's state with a personal layer on top. What the team's state places stays just as it is. */
export function withPersonal(team: ProjectState, own: ProjectState, commits: Commits): ProjectState {
  if (own.file.text === null && !own.hasLockfile) return team;
  const { scope } = team;
  const teamAgents = team.file.text === null ? [] : team.agents();
  const ids = [...new Set([...teamAgents.map(({ id }) => id), ...(own.settings.agents ?? [])])];
  const agents = findAgents(ids.length > 0 ? ids : firstAgentIds(scope), scope);
  // A link that is only text serves a teammate who gets it from git, and nobody gets what is personal that way.
  const mayLink = () => makesLinks && team.mayLink();
  const skillRoots = lazy(() => layoutOf(scope, agents, !mayLink(), teamAgents));
  const { layered, pins, personal } = mergePersonal(team, own, { commits, agents, skillRoots });
  const { roots, places } = placesIn(scope, skillRoots, pins, mayLink);
  return {
    ...team,
    ...layered,
    pins,
    personal,
    enabled: enabledPins(layered, pins),
    agents: () => agents,
    mayLink,
    skillRoots,
    roots,
    places: lazy(
      () => new Map([...places(), ...[...team.places()].filter(([, { name }]) => !personal.names.has(name))]),
    ),
  };
}

/** The team's state and the personal one, which is empty if the project has none. */
export function layerStates(state: ProjectState): Pick<Personal, "team" | "own"> {
  return state.personal ?? { team: state, own: stateOf(state.scope, parsePersonalFile(null), null) };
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
  if (isSame) return state;
  if (!state.personal) return stateOf(state.scope, file, pins, state.hasLinks);
  const { team, own, names, commits } = state.personal;
  if (pins === null || pins === state.pins) return withPersonal(stateWith(team, { file }), own, commits);
  const [teamPins, ownPins] = splitPins(pins, names, hiddenPins(state.personal));
  return withPersonal(
    stateWith(team, { file, pins: team.hasLockfile ? teamPins : null }),
    stateWith(own, { pins: own.hasLockfile ? ownPins : null }),
    commits,
  );
}

/** The state that a generation holds. Its project file is not parsed again if it is the same as `like`. */
export function recordedState(scope: Scope, generation: Generation, like?: ProjectFile): ProjectState {
  const file = recordedFile(generation, like);
  const { personal, hasLockfile } = generation;
  if (!personal) return stateOf(scope, file, hasLockfile ? generation.pins() : null);
  const hidden = checkPins(new Map(Object.entries(personal.hidden)), `generation ${generation.number}`);
  const [teamPins, ownPins] = splitPins(generation.pins(), new Set(personal.names), hidden);
  return withPersonal(
    stateOf(scope, file, hasLockfile ? teamPins : null),
    stateOf(scope, parsePersonalFile(personal.file), personal.hasLockfile ? ownPins : null),
    { paths: new Set(), names: new Set(personal.committed) },
  );
}

/** The project file that a generation holds, with the pins of its presets. */
export function recordedFile({ projectFile, presets, number }: Generation, like?: ProjectFile): ProjectFile {
  const file = like?.text === projectFile ? like : parseProjectFile(projectFile);
  return withPresetPins(file, presetPinsOf(presets, `generation ${number}`));
}

/** Where the enabled packages belong. */
export function enabledPlaces({ places, pins, enabled }: ProjectState): ReadonlyMap<string, WholePlacement> {
  return enabled === pins ? places() : new Map([...places()].filter(([, { name }]) => enabled.has(name)));
}

/** The project file's own settings, without its presets', for a caller that must work even if the lockfile cannot be read. */
export function readSettings(scope: Scope): Layered {
  return mergeLayers(layersOf(scope, readProjectFile(scope)));
}

export function readProjectFiles(scope: Scope, merge?: Merge): ProjectFiles {
  if (merge) {
    const { file, lockText, pins } = merge;
    return { ...stateOf(scope, file, lockText === null ? null : pins), lockText, merge };
  }
  const [file, lockText] = [readProjectFile(scope), readLockText(scope)];
  const locked = lockText === null ? undefined : parseWholeLockfile(lockText);
  return { ...stateOf(scope, withPresetPins(file, locked?.presets), locked?.pins ?? null), lockText, merge };
}

/** What the project file holds on disk. During a merge, that is not the text of `file`. */
export function fileTextOf({ file, merge }: ProjectFiles): string | null {
  return merge ? merge.fileText : file.text;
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

export function requireProject({ scope, file, hasLockfile, personal }: ProjectState): void {
  if (file.text !== null || file.isPersonal || (personal && !hasLockfile)) return;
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
