// A project's settings come from layers, each of them one file. They are the team's project file and, on top of
// it, a personal one. Code that reads a setting takes it from the merged layers, and code that changes one edits a
// single layer.

import { isRecord } from "../manifest/json.js";
import { fileNamesOf } from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { requestsOf } from "../manifest/project-file.js";
import type { Request, Settings } from "../manifest/schemas/project.js";
import type { Scope } from "../manifest/scope.js";

export interface Layer {
  /** The file, as messages name it. */
  file: string;
  /** The folder that its paths are relative to. */
  folder: string;
  settings: Settings;
}

/** What a project asks for, once its layers are merged. */
export interface Layered {
  /** From the lowest to the highest. Every layer's policy must hold, so policies are read from here. */
  layers: readonly Layer[];
  settings: Omit<Settings, "policy">;
  /** The packages that are asked for, without `disabled`, which is no part of a pin. */
  requests: ReadonlyMap<string, Request>;
  disabled: ReadonlySet<string>;
  /** The file that a setting comes from or, with `name`, the file that one of its entries comes from. */
  fileOf: (key: keyof Settings, name?: string) => string | undefined;
}

/**
 * How the layers' values of each setting combine: the highest layer's value replaces the others, or it does so
 * name by name, or each layer keeps its own.
 */
const combination: Record<keyof Settings, "highest" | "by-name" | "own"> = {
  $schema: "own",
  schemaVersion: "own",
  agents: "highest",
  copy: "highest",
  vendor: "highest",
  suggest: "highest",
  catalogs: "highest",
  packages: "by-name",
  approvals: "by-name",
  providers: "by-name",
  consumers: "by-name",
  policy: "own",
};

/** The layers that come with this file, from the lowest to the highest. */
export function layersOf(scope: Scope, file: ProjectFile): Layer[] {
  return [{ file: fileNamesOf(file).file, folder: scope.root, settings: file.settings }];
}

export function mergeLayers(layers: readonly Layer[]): Layered {
  const merged = Object.entries(combination).flatMap(([key, how]) => {
    const values = layers
      .map(({ settings }) => settings[key as keyof Settings])
      .filter((one) => one !== undefined);
    if (how === "own" || values.length === 0) return [];
    const isOne = how === "highest" || values.length === 1;
    return [[key, isOne ? values.at(-1) : Object.fromEntries(values.flatMap((one) => Object.entries(one)))]];
  });
  const settings: Settings = Object.fromEntries(merged);
  const fileOf: Layered["fileOf"] = (key, name) =>
    layers.findLast(({ settings: { [key]: value } }) =>
      name === undefined ? value !== undefined : isRecord(value) && Object.hasOwn(value, name),
    )?.file;
  return { layers, settings, ...requestsOf(settings), fileOf };
}
