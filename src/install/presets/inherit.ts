// Follows `extends` through the pins, without asking any source.

import { posix } from "node:path";
import { limits, overLimit } from "../../manifest/limits.js";
import { lockfileName, projectFileName } from "../../manifest/names.js";
import type { ProjectFile } from "../../manifest/project-file.js";
import { hasSource } from "../../manifest/project-file.js";
import type { PinnedSource, PresetPin } from "../../manifest/schemas/lockfile.js";
import type { Entry, PresetSettings } from "../../manifest/schemas/project.js";
import { memoised } from "../../platform/collections.js";
import { rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { dependencySpec, fitsAddress, homeOf } from "../resolve/constraints.js";
import { shortRef } from "../sources/spec/git.js";
import { isLocal, specOfRequest } from "../sources/spec/spec.js";
import { joinPaths, type SourceSpec } from "../sources/spec/type.js";

export interface WantedPreset {
  /** Its entry in `extends`, with a local path made relative to the project. */
  name: string;
  /** The presets that lead to it from the project file. */
  via: readonly string[];
}

export interface Preset extends WantedPreset {
  pin: PresetPin;
  /** What it gives, with its local paths made relative to the project. */
  settings: PresetSettings;
}

export interface Inheritance {
  /** From the lowest to the highest: each comes once, after those that it extends. */
  presets: Preset[];
  /** Those that have no pin that fits. What they extend in turn is not known yet. */
  unpinned: WantedPreset[];
}

export const inheritance = memoised(({ settings, presets: pins }: ProjectFile): Inheritance => {
  const found: Inheritance = { presets: [], unpinned: [] };
  const [seen, given] = [new Set<string>(), new Set<string>()];
  function follow(name: string, via: readonly string[]): void {
    const spec = presetSpec(name);
    if (via.includes(name) || presetPlace(spec) === "./") throw cycle([...via, name]);
    if (seen.has(name)) return;
    if (seen.add(name).size > limits.presets) throw overLimit("The project", `${limits.presets} presets`);
    const pin = pins?.get(name);
    if (!pin || !fitsPreset(pin.source, spec)) return void found.unpinned.push({ name, via });
    const own = checkingPreset(name, () => rebased(pin));
    for (const below of own.extends ?? []) follow(below, [...via, name]);
    // Under a second spelling it gives nothing, or it would undo what the presets in between have amended.
    const identity = `${pin.digest} ${presetPlace(pin.source)}`;
    found.presets.push({ name, via, pin, settings: given.has(identity) ? {} : own });
    given.add(identity);
  }
  for (const name of settings.extends ?? []) follow(name.trim(), []);
  return found;
});

function cycle(chain: readonly string[]): SkillpmError {
  return new SkillpmError(
    "invalid-file",
    `The presets extend each other in a cycle: ${[projectFileName, ...chain].join(" > ")}.`,
    'Take one of them out of "extends".',
  );
}

/** Runs a check of a preset's settings, so that its error names the preset. */
export function checkingPreset<T>(name: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    rethrowUnlessUserError(error);
    const message = `The preset ${name} cannot be used. ${error.message.replace("a package from", "a preset from")}`;
    throw new SkillpmError(error.code, message, `Its ${projectFileName} must be corrected. ${error.hint}`);
  }
}

/** A preset is a folder of its source. People also write the path of the file in it. */
export function presetSpec(name: string): SourceSpec {
  const spec = specOfRequest({
    source: isLocal({ url: name }) ? name.replace(/(?<=[/\\])skillpm\.json$/, "") : name,
  });
  return { ...spec, path: presetFolder(spec) };
}

/** Where a preset lies, whichever version of it is meant. A site has only one. */
export function presetPlace({ type, url, path = "." }: Pick<SourceSpec, "type" | "url" | "path">): string {
  return posix.join(homeOf(url), type === "well-known" ? "." : path, "/");
}

export function presetFolder(spec: SourceSpec, pinned?: PinnedSource): string {
  const folder = pageFolder(spec, pinned) ?? spec.path ?? spec.skill ?? ".";
  return posix.basename(folder) === projectFileName ? posix.dirname(folder) : folder;
}

/** The folder that a page's address shows. Only a pin can tell that the ref before it has a slash in it. */
export function pageFolder({ refAndPath }: SourceSpec, pinned?: PinnedSource): string | undefined {
  if (refAndPath === undefined) return undefined;
  const ref = pinned?.type === "git" ? shortRef(pinned.ref ?? "") : "";
  return joinPaths(".", ...shortRef(refAndPath).split("/").slice(ref.split("/").length));
}

/** The lockfile is untrusted, so a pin counts only if it is of the very address, ref and folder that are asked for. */
export function fitsPreset(source: PinnedSource, spec: SourceSpec): boolean {
  if (!fitsAddress(source, spec)) return false;
  if (source.type === "well-known") return true;
  if (spec.refAndPath !== undefined) return source.path === presetFolder(spec, source);
  const ref = "ref" in source ? source.ref : undefined;
  if (spec.ref === undefined && ref !== undefined) return false;
  // What looked like `#ref@folder` may have been the name of one tag.
  return source.path === spec.path || (ref !== undefined && ref === spec.refAndSkill && source.path === ".");
}

/** A preset names sources by the rule for dependencies: one from the network can name nothing on this machine. */
const rebased = memoised(({ source: from, settings }: PresetPin): PresetSettings => {
  function sourceOf(written: string): string {
    const spec = dependencySpec(written, from);
    return isLocal(spec) ? spec.source : written.trim();
  }
  function entryOf(name: string, entry: Entry): Entry {
    // An amendment could meet another preset's entry for a folder on this machine.
    if (from.type !== "folder" && (entry.link || (!hasSource(entry) && entry.path !== undefined)))
      throw new SkillpmError(
        "invalid-source",
        `Only a preset in a folder may give ${name} ${entry.link ? 'a "link"' : 'a "path" without a "source"'}.`,
        "Give a source that every machine can reach.",
      );
    if (!hasSource(entry)) return entry;
    const request = { ...entry, source: sourceOf(entry.source) };
    // With the ref in a field of its own, a project can amend it.
    const { source, ref, path, skill, refAndPath, refKind } = specOfRequest(request);
    const isPlain =
      ref === undefined || entry.ref !== undefined || (skill ?? refAndPath ?? refKind) !== undefined;
    return isPlain ? request : { ...request, source, ref, ...(path === undefined ? {} : { path }) };
  }
  const { packages, catalogs } = settings;
  return {
    ...settings,
    extends: settings.extends?.map(sourceOf),
    catalogs: catalogs?.map(sourceOf),
    packages:
      packages &&
      Object.fromEntries(Object.entries(packages).map(([name, entry]) => [name, entryOf(name, entry)])),
  };
});

/** Describes, in one sentence each, how `extends` and the lockfile's presets disagree. */
export function presetDisagreements(file: ProjectFile): string[] {
  const { presets, unpinned } = inheritance(file);
  if (unpinned.length > 0)
    return unpinned.map(({ name, via }) =>
      file.presets?.has(name)
        ? `The preset ${name} is pinned to another source, ref or folder in ${lockfileName}`
        : `The preset ${name} is in ${via.at(-1) ?? projectFileName}, but not in ${lockfileName}`,
    );
  return [...(file.presets?.keys() ?? [])]
    .filter((name) => !presets.some((preset) => preset.name === name))
    .map((name) => `The preset ${name} is in ${lockfileName}, but not in ${projectFileName}`);
}
