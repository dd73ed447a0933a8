// What a command hands to the pipeline, and the helpers with which commands build it.

import { isDeepStrictEqual } from "node:util";
import type { Generation } from "../activation/history/generations.js";
import type { Placements } from "../activation/plan/placement.js";
import type { Disk, Role } from "../activation/plan/plan.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { chainTo, neededBy } from "../manifest/dependencies.js";
import { samePin } from "../manifest/lockfile.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { lazy } from "../platform/collections.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { commandLine } from "../platform/hints.js";
import { layerOf } from "../project/chosen-layer.js";
import { localSources, sourceFinder } from "../project/local-sources.js";
import type { Project } from "../project/project.js";
import { pinsChangedOutside, requestsChangedOutside } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { layerStates, stateWith } from "../project/state.js";

/** What a command means to do. With the candidate, it is all that tells one command from another. */
export type Intent =
  /**
   * Make the disk match the project. With `frozen`, the two files must already say all of it. Only
   * autosync gives `held`, which are the packages that it must not touch.
   */
  | { kind: "sync"; frozen: boolean; held?: ReadonlySet<string> }
  /** Install these packages, which may be installed already. */
  | { kind: "add"; names: ReadonlySet<string> }
  /** Move pins. The `held` packages are not touched. */
  | { kind: "update"; held?: ReadonlySet<string> }
  /** Give these packages pins that they had before, in a new generation. `to` says which of those were never admitted. */
  | { kind: "take-back"; names: ReadonlySet<string>; to: Pick<Generation, "unadmitted"> }
  /** Take over these packages from another tool. The paths that it `replaces` are that tool's, and are saved first. */
  | { kind: "import"; names: ReadonlySet<string>; replaces?: ReadonlySet<string> }
  /** Enable or disable these packages, and touch no other. */
  | { kind: "toggle"; names: ReadonlySet<string> }
  /** Remove these packages, and touch no other. With `keepFiles` their files become the user's. */
  | { kind: "remove"; names: ReadonlySet<string>; keepFiles: boolean }
  /** Record the edits of these packages as patches, or drop both. The `edited` paths are those that have the edits. */
  | { kind: "patch"; names: ReadonlySet<string>; edited: ReadonlySet<string> }
  | { kind: "drop-agents" }
  /** Go back to a generation. `unavailable` pins stay uninstalled, and `restores` is the user's work to bring back. */
  | { kind: "rollback"; to: Generation; unavailable: ReadonlySet<string>; restores: Placements }
  /** Write the project file and the lockfile, and activate nothing. */
  | { kind: "write-files" };

export interface Proposal {
  /** The project as the command wants it. */
  candidate: ProjectState;
  intent: Intent;
  /** The packages that were just resolved, whose bytes are staged already. */
  staged?: readonly StagedPackage[];
  /** Whether it edits the personal layer, so that nothing of the team's may change. */
  isPersonal?: boolean;
  /** The packages whose patches were just worked out from their patch files, which may therefore be rewritten. */
  repatched?: ReadonlySet<string>;
}

/** A proposal, set against the project that it changes. */
export interface Change extends Required<Proposal> {
  project: Project;
  /** What agents get afterwards. It is the candidate, unless only the files are written. */
  activates: ProjectState;
  roleOf: (name: string) => Role;
  /** Whether the project's files have changed outside skillpm, so that their state must be recorded first. */
  needsBaseline: boolean;
  /** The real folder of each local source, with the package that it feeds. */
  sources: () => ReadonlyMap<string, string>;
  disk: () => Disk;
}

export function changeOf(
  project: Project,
  { candidate, intent, staged = [], isPersonal = false, repatched = new Set() }: Proposal,
): Change {
  const pins = project.hasLockfile || project.personal ? project.pins : null;
  const roleOf = rolesOf(project, candidate, intent);
  const activates = intent.kind === "write-files" ? stateWith(candidate, { pins }) : candidate;
  const sources = lazy(() =>
    localSources(project.scope, project.activeState().pins, project.pins, activates.pins),
  );
  return {
    project,
    candidate,
    intent,
    staged,
    repatched,
    activates,
    isPersonal,
    // Nothing is known of a link whose folder cannot be read, so it can only be taken away.
    roleOf: (name) => (activates.enabled.get(name)?.files.length === 0 ? "skip" : roleOf(name)),
    needsBaseline:
      pinsChangedOutside(project) || (intent.kind === "rollback" && requestsChangedOutside(project)),
    sources,
    disk: lazy(() => ({ compare: project.compare, sourceAt: sourceFinder(project.scope, sources()) })),
  };
}

/** The one place where an intent becomes the rules by which each package is planned and admitted. */
function rolesOf(project: Project, candidate: ProjectState, intent: Intent): (name: string) => Role {
  const among = (names: ReadonlySet<string>, role: Role, otherwise: Role) => (name: string) =>
    names.has(name) ? role : otherwise;
  const hasNewLayout = () =>
    !isDeepStrictEqual(candidate.settings.agents, project.settings.agents) ||
    candidate.settings.copy !== project.settings.copy;
  switch (intent.kind) {
    case "sync":
      return among(intent.held ?? new Set(), "skip", "repair");
    case "add": {
      const others = among(
        changedNames(project, candidate),
        "target",
        hasNewLayout() ? "target" : "bystander",
      );
      return (name) => (intent.names.has(name) ? "repair" : others(name));
    }
    case "update": {
      // A preset can bring an agent, which then gets every package.
      const others = among(intent.held ?? new Set(), "skip", hasNewLayout() ? "target" : "bystander");
      const changed = changedNames(project, candidate);
      return (name) => (changed.has(name) ? "target" : others(name));
    }
    case "take-back":
      return among(new Set([...intent.names, ...changedNames(project, candidate)]), "target", "skip");
    case "import":
      return among(intent.names, "target", "bystander");
    // Nothing about another package may stand in the way of taking one out.
    case "toggle":
      return among(intent.names, "target", hasNewLayout() ? "bystander" : "skip");
    case "remove":
      return among(intent.names, "target", "skip");
    case "patch":
      return among(intent.names, "repair", "skip");
    case "drop-agents":
      return () => "target";
    case "rollback": {
      const restored = new Set([...intent.restores.values()].map(({ name }) => name));
      const [changed, activePins] = [changedNames(project, candidate), project.activeState().pins];
      const otherwise = hasNewLayout() ? "target" : "bystander";
      return (name) => {
        const pin = candidate.pins.get(name);
        const stays = samePin(pin, project.pins.get(name)) && !restored.has(name);
        if (stays && intent.unavailable.has(name)) return "skip";
        return stays && !changed.has(name) && samePin(pin, activePins.get(name)) ? otherwise : "target";
      };
    }
    case "write-files":
      return () => "skip";
  }
}

export function isFrozen(intent: Intent): boolean {
  return intent.kind === "sync" && intent.frozen;
}

/** Whether it is autosync's, which writes none of git's files: they are tracked, and a held package's paths are unknown. */
export function isUnattended(intent: Intent): boolean {
  return intent.kind === "sync" && intent.held !== undefined;
}

/** Whether it returns to what a generation has had, and so to what has been checked before. */
export function goesBack(intent: Intent): intent is Extract<Intent, { to: unknown }> {
  return intent.kind === "rollback" || intent.kind === "take-back";
}

/** Whether it only takes something away. No check may stand in the way of that. */
export function onlyRemoves({ kind }: Intent): boolean {
  return kind === "remove" || kind === "drop-agents";
}

/** The packages that agents would gain, lose or get at another pin. */
export function changedNames(
  { enabled: before }: ProjectState,
  { enabled: after }: ProjectState,
): Set<string> {
  const names = [...before.keys(), ...after.keys()];
  return new Set(names.filter((name) => !samePin(before.get(name), after.get(name))));
}

/** Throws if a package that stays needs one that is to go. */
export function refuseNeeded(
  command: string,
  going: ReadonlySet<string>,
  staying: readonly string[],
  pins: Pins,
  flags: readonly string[] = [],
): void {
  const parents = neededBy(staying, pins);
  const chains = [...going].filter((name) => parents.has(name)).map((name) => chainTo(name, parents));
  if (chains.length === 0) return;
  const needers = staying.filter((root) =>
    [...neededBy([root], pins).keys()].some((name) => going.has(name)),
  );
  const line = commandLine`${command} ${[...flags, ...needers, ...going]}`;
  throw new SkillpmError(
    "package-needed",
    `Other packages still need that:${listed(chains.map((chain) => chain.join(" needs ")))}`,
    `To ${command} those too, run: ${line}`,
  );
}

/** The same change as the team's layer alone would have it. */
export function teamsPartOf({ project, candidate, intent, staged }: Change): Change {
  return changeOf(layerOf(project, "team"), { candidate: layerStates(candidate).team, intent, staged });
}
