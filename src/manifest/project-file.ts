import { parseDocument } from "./documents.js";
import { invalidFile, refuseRepeatedKeys } from "./json.js";
import { editJson } from "./json-edit.js";
import { limits, overLimit } from "./limits.js";
import { nameProblem, personalFileName, projectFileName } from "./names.js";
import type { PersonalSettings, Request, Settings } from "./schemas/project.js";

export interface ProjectFile {
  /** Null if there is no such file. */
  text: string | null;
  settings: Settings & PersonalSettings;
  /** Set for the file of the personal layer, which has other fields. */
  isPersonal?: true;
}

export function parseProjectFile(text: string | null): ProjectFile {
  if (text === null) return { text, settings: {} };
  const file = projectFileOf(text);
  refuseRepeatedKeys(text, projectFileName);
  return file;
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

function projectFileOf(text: string): ProjectFile {
  const settings = parseDocument("project", text, projectFileName);
  checkPackageNames(Object.keys(settings.packages ?? {}), projectFileName);
  return { text, settings };
}

/** What is asked for, apart from what is switched off, since `disabled` is no part of a pin. */
export function requestsOf({ packages = {} }: Settings): {
  requests: Map<string, Request>;
  disabled: Set<string>;
} {
  const [requests, disabled] = [new Map<string, Request>(), new Set<string>()];
  for (const [name, entry] of Object.entries(packages)) {
    const { disabled: isOff, ...request } = entry;
    requests.set(name, isOff === undefined ? entry : request);
    if (isOff) disabled.add(name);
  }
  return { requests, disabled };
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
  return (file.isPersonal ? personalFileOf : projectFileOf)(editJson(file.text ?? "{}\n", settings));
}
