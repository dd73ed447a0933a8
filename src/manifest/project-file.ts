import { isDeepStrictEqual } from "node:util";
import { parseDocument } from "./documents.js";
import { invalidFile, refuseRepeatedKeys } from "./json.js";
import { editJson } from "./json-edit.js";
import { limits, overLimit } from "./limits.js";
import { nameProblem, personalFileName, projectFileName } from "./names.js";
import type { PresetPins } from "./schemas/lockfile.js";
import type { Entry, PersonalSettings, Request, Settings } from "./schemas/project.js";

export interface ProjectFile {
  /** Null if there is no such file. */
  text: string | null;
  settings: Settings & Pick<PersonalSettings, "overrides">;
  /** What the lockfile pins for `extends`. The file says only half of what the project wants without them. */
  presets?: PresetPins | undefined;
  /** Set for the file of the personal layer, which has other fields. */
  isPersonal?: true;
}

export function parseProjectFile(text: string | null, name: string = projectFileName): ProjectFile {
  if (text === null) return { text, settings: {} };
  const file = projectFileOf(text, name);
  refuseRepeatedKeys(text, name);
  return file;
}

/** The same file, with these pins of its presets. */
export function withPresetPins(file: ProjectFile, presets: PresetPins | undefined): ProjectFile {
  if (samePresets(file.presets, presets)) return file;
  const { presets: _earlier, ...rest } = file;
  return presets?.size ? { ...rest, presets } : rest;
}

export function samePresets(left: PresetPins = new Map(), right: PresetPins = new Map()): boolean {
  return left === right || isDeepStrictEqual(left, right);
}

export function parsePersonalFile(text: string | null): ProjectFile {
  if (text === null) return { text, settings: {}, isPersonal: true };
  const file = personalFileOf(text);
  refuseRepeatedKeys(text, personalFileName);
  return file;
}

function personalFileOf(text: string): ProjectFile {
  const settings = parseDocument("personal", text, personalFileName);
  checkPackageNames(Object.keys({ ...settings.packages, ...settings.overrides }), personalFileName);
  return { text, settings, isPersonal: true };
}

function projectFileOf(text: string, name: string = projectFileName): ProjectFile {
  const settings = parseDocument("project", text, name);
  const entries = Object.entries(settings.packages ?? {});
  checkPackageNames(
    entries.map(([one]) => one),
    name,
  );
  // Where there is no preset to amend, an entry without a source is a slip.
  const [bare] = (!settings.extends && entries.find(([, { source }]) => source === undefined)) || [];
  if (bare !== undefined) throw invalidFile(name, `: packages.${bare}.source is required`);
  return { text, settings };
}

/** What is asked for, apart from what is switched off, since `disabled` is no part of a pin. */
export function requestsOf({ packages = {} }: Settings): {
  requests: Map<string, Request>;
  disabled: Set<string>;
} {
  const [requests, disabled] = [new Map<string, Request>(), new Set<string>()];
  for (const [name, entry] of Object.entries(packages)) {
    if (!hasSource(entry)) continue;
    const { disabled: isOff, ...request } = entry;
    requests.set(name, isOff === undefined ? entry : request);
    if (isOff) disabled.add(name);
  }
  return { requests, disabled };
}

/** An entry without a source only amends a preset's, and asks for nothing by itself. */
export function hasSource(entry: Entry): entry is Entry & Request {
  return entry.source !== undefined;
}

export function checkPackageNames(names: readonly string[], file: string): void {
  if (names.length > limits.projectPackages) throw overLimit(file, `${limits.projectPackages} packages`);
  for (const name of names) {
    const problem = nameProblem(name);
    if (problem) throw invalidFile(file, `: the package name "${name}" ${problem}`);
  }
}

/** Sets the given keys, or removes them where undefined, and keeps the rest as the user wrote it. */
export function editProjectFile(file: ProjectFile, changes: ProjectFile["settings"]): ProjectFile {
  const settings = { ...file.settings, ...changes };
  if (file.text !== null && JSON.stringify(settings) === JSON.stringify(file.settings)) return file;
  const text = editJson(file.text ?? "{}\n", settings);
  return file.isPersonal ? personalFileOf(text) : withPresetPins(projectFileOf(text), file.presets);
}
