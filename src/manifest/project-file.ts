import { parseDocument } from "./documents.js";
import { invalidFile, refuseRepeatedKeys } from "./json.js";
import { editJson } from "./json-edit.js";
import { limits, overLimit } from "./limits.js";
import { nameProblem, projectFileName } from "./names.js";
import type { Request, Settings } from "./schemas/project.js";

export interface ProjectFile {
  /** Null if there is no such file. */
  text: string | null;
  settings: Settings;
  /** Without `disabled`, which is no part of a pin. */
  requests: ReadonlyMap<string, Request>;
  disabled: ReadonlySet<string>;
}

/** A command meets the same text on disk and in the active generation. */
let last: ProjectFile | undefined;

export function parseProjectFile(text: string | null): ProjectFile {
  if (text === null) return { text, settings: {}, requests: new Map(), disabled: new Set() };
  if (last?.text === text) return last;
  const file = projectFileOf(text);
  refuseRepeatedKeys(text, projectFileName);
  return (last = file);
}

function projectFileOf(text: string): ProjectFile {
  const settings = parseDocument("project", text, projectFileName);
  const entries = Object.entries(settings.packages ?? {});
  const requests = new Map(entries.map(([name, { disabled: _disabled, ...request }]) => [name, request]));
  checkPackageNames(requests, projectFileName);
  return {
    text,
    settings,
    requests,
    disabled: new Set(entries.flatMap(([name, { disabled }]) => (disabled ? name : []))),
  };
}

export function checkPackageNames(packages: ReadonlyMap<string, unknown>, file: string): void {
  if (packages.size > limits.projectPackages) throw overLimit(file, `${limits.projectPackages} packages`);
  for (const name of packages.keys()) {
    const problem = nameProblem(name);
    if (problem) throw invalidFile(file, `: the package name "${name}" ${problem}`);
  }
}

/** Sets the given keys, or removes them where undefined, and keeps the rest as the user wrote it. */
export function editProjectFile(file: ProjectFile, changes: Settings): ProjectFile {
  const settings = { ...file.settings, ...changes };
  if (file.text !== null && JSON.stringify(settings) === JSON.stringify(file.settings))
    return parseProjectFile(file.text);
  return projectFileOf(editJson(file.text ?? "{}\n", settings));
}
