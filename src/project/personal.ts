// The personal layer is a small project of its own, with its own file and pins. Neither layer is resolved against the
// other, so that no pull can break the personal one, and nothing personal can show in the team's files. They meet only
// here, name by name.

import { componentPlaces } from "../agents/components/targets.js";
import type { Agent } from "../agents/table.js";
import { extensionsFolder, onDemandFolder } from "../agents/table.js";
import { neededBy } from "../manifest/dependencies.js";
import { isLive } from "../manifest/lockfile.js";
import { personalFileName } from "../manifest/names.js";
import type { PersonalMarks } from "../manifest/public-types.js";
import type { RecordHead } from "../manifest/schemas/generation.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { Override } from "../manifest/schemas/project.js";
import { type PackageRoot, scopePath } from "../manifest/scope.js";
import { byBytes, lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { quotedCommand } from "../platform/hints.js";
import { type Layered, mergeLayers } from "./layers.js";
import type { ProjectState } from "./state.js";

/** What git has, and what a personal layer may therefore neither change nor delete. */
export interface Commits {
  /** The tracked files where agents read, and the folders above them. */
  paths: ReadonlySet<string>;
  /** The agents' config files that git shows as new. They are the user's, and git writes over a file that it ignores. */
  untracked?: ReadonlySet<string>;
  /** For a recorded state: the packages that were committed then. */
  names?: ReadonlySet<string>;
}

export interface Personal {
  /** Each layer by itself. */
  team: ProjectState;
  own: ProjectState;
  commits: Commits;
  /** The packages whose pin is the personal one. */
  names: ReadonlySet<string>;
  /** The personal packages that have given way, since the team has their name. */
  shadowed: readonly string[];
  /** The overrides of packages that the team has now. The others wait for a branch that has them. */
  overrides: ReadonlyMap<string, Override>;
  /** The personal and overridden names whose files git has. One that is `off` stays on disk. */
  committed: ReadonlySet<string>;
}

interface Setting {
  commits: Commits;
  agents: readonly Agent[];
  skillRoots: () => PackageRoot[];
}

export function mergePersonal(
  team: ProjectState,
  own: ProjectState,
  setting: Setting,
): { layered: Layered; pins: Pins; personal: Personal } {
  const wishes = new Map(Object.entries(own.file.settings.overrides ?? {}));
  const isTeams = (name: string) => team.pins.has(name) || team.requests.has(name);
  const committed = new Set(
    [...own.requests.keys(), ...own.pins.keys(), ...wishes.keys()].filter(committedTest(team, setting)),
  );
  const standsIn = (name: string) => {
    const pin = own.pins.get(name);
    // The team's pin is better than a link that leads nowhere.
    return (
      wishes.get(name) === "replaced" && pin && isLive(pin) && pin.files.length > 0 && !own.disabled.has(name)
    );
  };
  const isFree = (name: string) => !committed.has(name) && (!isTeams(name) || standsIn(name) === true);
  const requested = [...own.requests.keys()].filter(isFree);
  const free = new Map([...own.pins].filter(([name]) => isFree(name)));
  const [needed, wasNeeded] = [neededBy(requested, free), neededBy(own.requests.keys(), own.pins)];
  // A pin that nothing asks for stays in view, so that `install` takes its files away with it.
  const inEffect = [...free].filter(([name]) => needed.has(name) || !wasNeeded.has(name));
  const names = new Set([...requested, ...inEffect.map(([name]) => name)]);

  const overrides = new Map(
    [...wishes].filter(([name, wish]) => isTeams(name) && (wish === "replaced") === names.has(name)),
  );
  const only = <T>(all: Record<string, T> = {}, keeps: (name: string) => boolean) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => keeps(name)));
  const settings = {
    agents: setting.agents.map(({ id }) => id),
    packages: only(own.settings.packages, (name) => names.has(name)),
    approvals: only(own.settings.approvals, (name) => names.has(name) || !team.enabled.has(name)),
  };
  const layered = mergeLayers([
    ...team.layers,
    { file: personalFileName, folder: team.scope.root, settings },
  ]);
  const disabled = new Set(layered.disabled);
  for (const [name, wish] of overrides) {
    if (wish === "on") disabled.delete(name);
    else if (wish === "off" && !committed.has(name) && team.requests.has(name)) disabled.add(name);
  }
  const shadowed = [...own.requests.keys()].filter(
    (name) => !names.has(name) && !own.disabled.has(name) && own.pins.get(name)?.files.length !== 0,
  );
  return {
    layered: { ...layered, disabled },
    pins: new Map([...team.pins, ...inEffect]),
    personal: { team, own, commits: setting.commits, names, shadowed, overrides, committed },
  };
}

/** Gives the test for a name whose files git has, or is about to get. */
function committedTest(team: ProjectState, { commits, skillRoots }: Setting): (name: string) => boolean {
  const { scope } = team;
  const folders = lazy(() => [...skillRoots().map(({ path }) => path), extensionsFolder, onDemandFolder]);
  const hasConfig = lazy(() =>
    [...componentPlaces(scope).configs].some(
      ([file, { format }]) => format !== "markdown" && commits.paths.has(scopePath(scope, file)),
    ),
  );
  // Committed hooks and servers would fail without the folder that holds their scripts.
  const mayBeConfigured = ({ kind, powers = [] }: Pin) =>
    kind === "extension" && powers.some((power) => power === "hooks" || power === "mcp") && hasConfig();
  return (name) => {
    if (commits.names) return commits.names.has(name);
    const pin = team.enabled.get(name);
    if (pin && (team.settings.vendor === true || mayBeConfigured(pin))) return true;
    return folders().some((folder) => commits.paths.has(`${folder}/${name}`));
  };
}

/** The team's packages that are turned off, and whose files must stay all the same. */
export function switchedOff({ overrides, committed, team }: Personal): string[] {
  return [...overrides].flatMap(([name, wish]) =>
    wish === "off" && committed.has(name) && team.enabled.has(name) ? name : [],
  );
}

/** The packages that are enabled, and not turned off by an agent's own settings either. */
export function namesInUse({ enabled, personal }: ProjectState): Set<string> {
  const off = new Set(personal && switchedOff(personal));
  return new Set([...enabled.keys()].filter((name) => !off.has(name)));
}

/** The pins of either layer that have given way to the other's. */
export function hiddenPins({ team, own, names }: Personal): Pins {
  return new Map([
    ...[...team.pins].filter(([name]) => names.has(name)),
    ...[...own.pins].filter(([name]) => !names.has(name)),
  ]);
}

/** The team's pins and the personal ones, from the merged pins and those that gave way. */
export function splitPins(pins: Pins, names: ReadonlySet<string>, hidden: Pins): [Pins, Pins] {
  const among = (all: Pins, isPersonal: boolean) =>
    [...all].filter(([name]) => names.has(name) === isPersonal);
  return [
    new Map([...among(pins, false), ...among(hidden, true)]),
    new Map([...among(pins, true), ...among(hidden, false)]),
  ];
}

/** What a generation must record besides the merged pins, to give both layers back. */
export function personalRecord(personal: Personal): NonNullable<RecordHead["personal"]> {
  return {
    file: personal.own.file.text,
    hasLockfile: personal.own.hasLockfile,
    names: [...personal.names].toSorted(byBytes),
    hidden: Object.fromEntries(hiddenPins(personal)),
    committed: [...personal.committed].toSorted(byBytes),
  };
}

export function warnOfShadowed({ warn }: Pick<Context, "warn">, names: readonly string[] = []): void {
  for (const name of names)
    warn(
      "personal-shadowed",
      `The team now has ${name}, so yours is not used; ${quotedCommand`remove --personal ${name}`} drops it.`,
    );
}

export function marksOf({ personal }: ProjectState, name: string): PersonalMarks {
  const override = personal?.overrides.get(name);
  return { ...(personal?.names.has(name) && { personal: true }), ...(override && { override }) };
}
