// Pins and moves a project's presets. That comes before resolving, since they decide what the project asks for.

import {
  fitsPreset,
  inheritance,
  presetFolder,
  presetPlace,
  presetSpec,
  type WantedPreset,
} from "../install/presets/inherit.js";
import { readPreset } from "../install/presets/read.js";
import { sourcesAtOnce, withSource } from "../install/sources/open.js";
import type { SourceContext } from "../install/sources/source.js";
import { credentialsAdvice, isLocal, typedSource } from "../install/sources/spec/spec.js";
import { projectFileName } from "../manifest/names.js";
import { editProjectFile, hasSource, type ProjectFile, withPresetPins } from "../manifest/project-file.js";
import type { PinnedSource, PresetPin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { mapConcurrently } from "../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { mergeLayers } from "../project/layers.js";
import type { Project } from "../project/project.js";
import { presetBreaches } from "../project/project-policy.js";
import { stateWith } from "../project/state.js";
import { type Policy, readPolicies } from "../provenance/policy.js";
import { waiverOf } from "../provenance/waivers.js";
import type { PolicyOptions } from "../types.js";
import { refuseBreaches } from "./admit-project.js";

interface Options extends PolicyOptions {
  /** Whether to look for something newer than a pin that fits. */
  refreshes?: (preset: WantedPreset) => boolean;
  /** Takes the failure of a preset that has a pin to stay at. Without it, every failure is thrown. */
  onBlocked?: (name: string, error: SkillpmError) => void;
}

/** The file with these presets, as they were typed, after its own. Another ref of one that it has takes that one's place. */
export function withExtends(file: ProjectFile, typed: readonly string[], scope: Scope): ProjectFile {
  const added = typed.map((word) => {
    const spec = typedSource(word, undefined, scope);
    if (spec.secretUrl)
      throw new SkillpmError(
        "invalid-source",
        `The address of ${spec.source} holds credentials.`,
        `Remove them. ${credentialsAdvice(spec)}`,
      );
    return isLocal(spec) ? spec.source : word.trim();
  });
  const all = new Map(
    [...(file.settings.extends ?? []), ...added].map((name) => [presetPlace(presetSpec(name)), name]),
  );
  return editProjectFile(file, { extends: [...all.values()] });
}

/** The project with a pin for each preset that it extends, and for no other. */
export async function withPresets(
  project: Project,
  context: SourceContext,
  { refreshes = () => false, onBlocked, policy }: Options,
): Promise<Project> {
  const { file: given } = project;
  if (!given.settings.extends && !given.presets) return project;
  const policies = readPolicies(project, policy);
  const pins = new Map(given.presets);
  const asked = new Set<string>();
  let file: ProjectFile = given;
  for (;;) {
    const { presets, unpinned } = inheritance(file);
    // A preset waits for those that lead to it, since their new versions may not extend it any more.
    const open = presets.filter((preset) => !asked.has(preset.name) && refreshes(preset));
    const due = open.filter(({ via }) => !open.some(({ name }) => via.includes(name)));
    if (due.length + unpinned.length === 0) {
      const used = new Map(presets.map(({ name, pin }) => [name, pin]));
      const state = stateWith(project, { file: withPresetPins(given, used) });
      warnOfIdleAmendments(context, state);
      return state === project ? project : { ...project, ...state };
    }
    await mapConcurrently([...unpinned, ...due], sourcesAtOnce, async (wanted) => {
      const { name } = wanted;
      const previous = due.find((one) => one.name === name)?.pin;
      // An entry that is only written differently, as with a narrower range, keeps the pin that it had.
      const kept = refreshes(wanted)
        ? undefined
        : [...pins.values()].find(({ source }) => fitsPreset(source, presetSpec(name)));
      try {
        if (asked.has(name)) throw notAsAsked(name);
        asked.add(name);
        pins.set(name, kept ?? (await latestPin(name, previous, policies, context)));
      } catch (error) {
        rethrowUnlessUserError(error);
        if (!previous || !onBlocked) throw error;
        onBlocked(name, error);
      }
    });
    file = { ...given, presets: new Map(pins) };
  }
}

function notAsAsked(name: string): SkillpmError {
  const hint = "Write it as owner/repo/folder#ref, or as an address with #ref::path:folder.";
  return new SkillpmError("invalid-source", `The preset ${name} cannot be pinned as it is written.`, hint);
}

/** The previous pin stays if the source still gives the same, so that other commits there change no lockfile. */
async function latestPin(
  name: string,
  previous: PresetPin | undefined,
  policies: readonly Policy[],
  context: SourceContext,
): Promise<PresetPin> {
  const spec = presetSpec(name);
  // A project file can name any host, so a source that a policy forbids is not contacted.
  const address = { type: spec.type, url: spec.url, path: spec.path } as PinnedSource;
  const breaches = presetBreaches(name, { source: previous?.source ?? address }, policies, context.scope);
  refuseBreaches(
    breaches.filter((found) => !waiverOf(found, policies, context.scope, () => [previous?.digest])),
  );
  return withSource({ ...spec, path: undefined }, context, async (source) => {
    const isSettled = spec.refAndPath !== undefined || (spec.refAndSkill !== undefined && !source.spec.skill);
    const folder = isSettled ? presetFolder(source.spec) : (spec.path ?? ".");
    const { pin, ignored } = await readPreset(source, folder, name);
    if (previous?.digest === pin.digest && !(await source.hasLost?.(previous.source))) return previous;
    if (ignored.length > 0 && !previous)
      context.warn(
        "preset-ignored",
        `A preset grants nothing, so the ${ignored.join(" and ")} of ${name} are not taken over.`,
      );
    return pin;
  });
}

function warnOfIdleAmendments({ warn }: SourceContext, { layers }: Pick<Project, "layers">): void {
  const own = layers.at(-1)?.settings.packages ?? {};
  for (const [name, entry] of Object.entries(mergeLayers(layers).settings.packages ?? {}))
    if (!hasSource(entry) && Object.hasOwn(own, name))
      warn(
        "preset-ignored",
        `${projectFileName} amends ${name}, which no preset gives. Give that entry a "source", or delete it.`,
      );
}
