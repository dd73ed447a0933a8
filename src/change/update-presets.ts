// An update moves a preset together with all that it changes, or not at all.

import { isDeepStrictEqual } from "node:util";
import { fitsPreset, inheritance, type Preset, presetSpec } from "../install/presets/inherit.js";
import { homeOf } from "../install/resolve/constraints.js";
import type { Blocker, Resolution } from "../install/resolve/resolve.js";
import { releaseBeyond } from "../install/resolve/versions.js";
import type { StagingContext } from "../install/sources/source.js";
import { neededBy } from "../manifest/dependencies.js";
import { samePin } from "../manifest/lockfile.js";
import type { PresetPin } from "../manifest/schemas/lockfile.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import type { Project } from "../project/project.js";
import type { PackageSelection, PolicyOptions } from "../types.js";
import { withPresets } from "./presets.js";

export interface UpdateResolution extends Resolution {
  /** The project with its presets moved, and with the pins that it had. */
  moved: Project;
}

/** The presets that a word names: by their entry in `extends`, or by its address whatever the ref. */
export function presetsNamed(word: string, { file }: Pick<Project, "file">): string[] {
  const { presets, unpinned } = inheritance(file);
  return [...presets, ...unpinned].flatMap(({ name }) =>
    name === word || isAddressOf(word, name) ? name : [],
  );
}

function isAddressOf(word: string, name: string): boolean {
  try {
    const [typed, own] = [presetSpec(word), presetSpec(name)];
    return homeOf(typed.url) === homeOf(own.url) && [".", own.path].includes(typed.path);
  } catch (error) {
    rethrowUnlessUserError(error);
    return false;
  }
}

/** The presets among the words of a selection. `named` is undefined if nothing is named, which means all. */
function chosenPresets(
  project: Project,
  { names = [], exclude = [] }: PackageSelection,
): { named: Set<string> | undefined; excluded: Set<string> } {
  const among = (words: readonly string[]) => new Set(words.flatMap((word) => presetsNamed(word, project)));
  return { named: names.length > 0 ? among(names) : undefined, excluded: among(exclude) };
}

/**
 * Moves the chosen presets and those that they extend, and then has `resolvePackages` pin what the project asks for.
 * The `held` presets and packages stay at their pins.
 */
export async function resolveWithPresets(
  project: Project,
  context: StagingContext,
  options: PackageSelection & PolicyOptions,
  held: ReadonlySet<string>,
  resolvePackages: (moved: Project) => Promise<Resolution>,
): Promise<UpdateResolution> {
  const { named, excluded } = chosenPresets(project, options);
  const staying = new Set([...held, ...excluded]);
  for (;;) {
    const blockers: Blocker[] = [];
    const moved = await withPresets(project, context, {
      policy: options.policy,
      refreshes: ({ name, via }) =>
        !staying.has(name) && (!named || [name, ...via].some((one) => named.has(one))),
      onBlocked: (name, error) => blockers.push({ names: [name], causes: [name], error }),
    });
    const resolution = await resolvePackages(moved);
    const movers = moversOf(project, moved).filter((name) => !staying.has(name));
    const stuck = [...held].filter(
      (name) =>
        moved.requests.has(name) !== project.requests.has(name) ||
        !samePin(project.pins.get(name), resolution.pins.get(name)) ||
        resolution.blockers.some(({ names }) => names.includes(name)),
    );
    const moversBehind = (packages: readonly string[]) => {
      const found = movers.filter((preset) => {
        const reached = neededBy(changedEntries(preset, project, moved), resolution.pins);
        return packages.some((name) => reached.has(name));
      });
      // A preset can also change a package through another that it has begun to extend.
      return found.length > 0 ? found : movers;
    };
    if (movers.length === 0 || stuck.length === 0) {
      // A package that a preset has just brought has no pin to stay at, so it is the preset that must stay.
      const causeOf = (name: string) =>
        movers.length === 0 || project.pins.has(name) || project.requests.has(name)
          ? name
          : moversBehind([name]);
      for (const blocker of resolution.blockers)
        blockers.push({ ...blocker, causes: blocker.causes.flatMap(causeOf) });
      return { ...resolution, blockers, moved };
    }
    for (const name of moversBehind(stuck)) {
      staying.add(name);
      context.warn(
        "preset-held",
        `The preset ${name} stays at its pin, since it would change ${stuck.join(", ")}.`,
      );
    }
  }
}

/** The presets that had a pin, and have another now. */
function moversOf(project: Project, moved: Project): string[] {
  return [...(moved.file.presets ?? [])].flatMap(([name, { digest }]) =>
    (project.file.presets?.get(name)?.digest ?? digest) === digest ? [] : name,
  );
}

function changedEntries(preset: string, ...states: [Project, Project]): string[] {
  const [before = {}, after = {}] = states.map(({ file }) => file.presets?.get(preset)?.settings.packages);
  return Object.keys({ ...before, ...after }).filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

export function selectedPresets(
  project: Project,
  selection: PackageSelection,
): (preset: { name: string }) => boolean {
  const { named, excluded } = chosenPresets(project, selection);
  return ({ name }) => (named?.has(name) ?? true) && !excluded.has(name);
}

/** The selected presets that the project file names itself, each with its pin. Only their ranges are the project's. */
export function ownPresets(project: Project, selection: PackageSelection): Preset[] {
  const isSelected = selectedPresets(project, selection);
  const own = project.file.settings.extends?.map((entry) => entry.trim()) ?? [];
  return inheritance(project.file).presets.filter(
    (preset) => own.includes(preset.name) && isSelected(preset),
  );
}

/** The source's newest release, if the preset's entry does not allow it. */
export function newerPreset(
  name: string,
  { source }: PresetPin,
  context: StagingContext,
): Promise<string | undefined> {
  return releaseBeyond(source, (moved) => fitsPreset(moved, presetSpec(name)), context);
}
