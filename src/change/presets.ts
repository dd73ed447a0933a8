// Pins and moves a project's presets. That comes before resolving, since they decide what the project asks for.

import { findAgents } from "../agents/choose.js";
import {
  checkingPreset,
  fitsPreset,
  inheritance,
  type Preset,
  presetFolder,
  presetPlace,
  presetSpec,
  type WantedPreset,
} from "../install/presets/inherit.js";
import { readPreset } from "../install/presets/read.js";
import { sourcesAtOnce, withSource } from "../install/sources/open.js";
import { versionOf } from "../install/sources/releases.js";
import type { SourceContext } from "../install/sources/source.js";
import { credentialsAdvice, isLocal, typedSource } from "../install/sources/spec/spec.js";
import { editProjectFile, type ProjectFile, withPresetPins } from "../manifest/project-file.js";
import type { PinnedSource, PresetPin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { blame } from "../platform/blame.js";
import { assertDefined, mapConcurrently } from "../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import type { Project } from "../project/project.js";
import { missingRequired, presetBreaches } from "../project/project-policy.js";
import { type ProjectState, stateWith } from "../project/state.js";
import { type Policy, readPolicies } from "../provenance/policy.js";
import { waiverOf } from "../provenance/waivers.js";
import type { PolicyOptions } from "../types.js";
import { refuseBreaches } from "./admit-project.js";

interface Options extends PolicyOptions {
  /** Whether to look for something newer than a pin that fits. */
  refreshes?: (preset: WantedPreset) => boolean;
  /** Takes a failure that is avoided if this preset stays at its pin. Without it, every failure is thrown. */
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

  async function pinFor(wanted: WantedPreset, previous: PresetPin | undefined): Promise<PresetPin> {
    const { name } = wanted;
    if (asked.has(name)) throw notAsAsked(name);
    // An entry that is only written differently, as with a narrower range, keeps the pin that it had.
    const kept = refreshes(wanted)
      ? undefined
      : [...pins.values()].find(({ source }) => fitsPreset(source, presetSpec(name)));
    const pin = kept ?? (await latestPin(name, previous, policies, context));
    if (pin !== previous)
      refuseUnusable(name, stateWith(project, { file: { ...given, presets: new Map(pins).set(name, pin) } }));
    return pin;
  }

  for (;;) {
    const { presets, unpinned } = inheritance({ ...given, presets: new Map(pins) });
    // A preset waits for those that lead to it, since their new versions may not extend it any more.
    const open = presets.filter((preset) => !asked.has(preset.name) && refreshes(preset));
    const due = open.filter(({ via }) => !open.some(({ name }) => via.includes(name)));
    if (due.length + unpinned.length === 0) return withPinsOf(presets, project);
    const moved = new Set(
      [...(given.presets ?? [])].flatMap(([name, pin]) => (pins.get(name) === pin ? [] : name)),
    );
    await mapConcurrently([...unpinned, ...due], sourcesAtOnce, async (wanted) => {
      const { name, via } = wanted;
      const previous = due.find((one) => one.name === name)?.pin;
      try {
        pins.set(name, await pinFor(wanted, previous));
        asked.add(name);
      } catch (error) {
        rethrowUnlessUserError(error);
        // A new preset has no pin to stay at, so the one that has begun to extend it must stay.
        const staying = previous ? name : via.findLast((one) => moved.has(one));
        if (!onBlocked || staying === undefined) throw blame([via[0] ?? name], error);
        pins.set(staying, assertDefined(given.presets?.get(staying)));
        asked.add(staying);
        onBlocked(staying, error);
      }
    });
  }
}

function withPinsOf(presets: readonly Preset[], project: Project): Project {
  const pinned = withPresetPins(project.file, new Map(presets.map(({ name, pin }) => [name, pin])));
  // If no preset names agents any more, each teammate would get those that are detected on their machine.
  const { agents } = project.settings;
  const namesAgents = [pinned, ...presets].some(({ settings }) => settings.agents);
  const file = namesAgents || !agents ? pinned : editProjectFile(pinned, { agents });
  return file === project.file ? project : { ...project, ...stateWith(project, { file }) };
}

/** Later steps would fail on these settings too, but could not tell that this preset is the cause. */
function refuseUnusable(name: string, state: ProjectState): void {
  const { scope } = state;
  const layers = state.layers.filter(({ preset }) => preset?.name === name);
  checkingPreset(name, () => findAgents(layers[0]?.settings.agents ?? [], scope));
  missingRequired(state, readPolicies({ scope, layers }, undefined));
}

function notAsAsked(name: string): SkillpmError {
  const hint = "Write it as owner/repo/folder#ref, or as an address with #ref::path:folder.";
  return new SkillpmError("invalid-source", `The preset ${name} cannot be pinned as it is written.`, hint);
}

/**
 * The previous pin stays if the source still gives the same, so that other commits there change no lockfile. A new
 * release always counts, since a policy may require its version.
 */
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
    [name],
  );
  return withSource({ ...spec, path: undefined }, context, async (source) => {
    // Only the open source knows where a ref with a slash or an @ in it ends.
    const isSettled = spec.refAndPath !== undefined || (spec.refAndSkill !== undefined && !source.spec.skill);
    const folder = isSettled ? presetFolder({ ...source.spec, refAndPath: undefined }) : (spec.path ?? ".");
    const { pin, ignored } = await readPreset(source, folder, name);
    const isSame = previous?.digest === pin.digest && versionOf(previous.source) === versionOf(pin.source);
    if (isSame && !(await source.hasLost?.(previous.source))) return previous;
    if (ignored.length > 0 && !previous)
      context.warn(
        "preset-ignored",
        `A preset grants nothing, so the ${ignored.join(" and ")} of ${name} are not taken over.`,
      );
    return pin;
  });
}
