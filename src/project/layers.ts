// A project's settings come from layers, each of them one file. They are its presets, then the team's project file,
// and then a personal one. Code that reads a setting takes it from the merged layers, and code that changes one edits a
// single layer.

import { inheritance, type Preset } from "../install/presets/inherit.js";
import { sourceFolderOf } from "../install/sources/folder.js";
import { isRecord } from "../manifest/json.js";
import { fileNamesOf } from "../manifest/names.js";
import type { PresetMark } from "../manifest/preset-types.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { hasSource, requestsOf } from "../manifest/project-file.js";
import type { Entry, Request, Settings } from "../manifest/schemas/project.js";
import type { Scope } from "../manifest/scope.js";

export interface Layer {
  /** The file, as messages name it. */
  file: string;
  /** The folder that its paths are relative to. */
  folder: string;
  settings: Settings;
  /** Set for a preset. Its file is not on this machine, so `file` is its entry in `extends`. */
  preset?: Preset;
}

/** What a project asks for, once its layers are merged. */
export interface Layered {
  /** From the lowest to the highest. Every layer's policy must hold, so policies are read from here. */
  layers: readonly Layer[];
  settings: Omit<Settings, "policy" | "extends">;
  /** The packages that are asked for, without `disabled`, which is no part of a pin. */
  requests: ReadonlyMap<string, Request>;
  disabled: ReadonlySet<string>;
  /** The file that a setting comes from or, with `name`, the file that one of its entries comes from. */
  fileOf: (key: keyof Settings, name?: string) => string | undefined;
}

/**
 * How the layers' values of each setting combine: the highest layer's value replaces the others, or it does so
 * name by name, or the lists are joined, or each layer keeps its own.
 */
const combination: Record<keyof Settings, "highest" | "by-name" | "joined" | "own"> = {
  $schema: "own",
  schemaVersion: "own",
  extends: "own",
  agents: "joined",
  copy: "highest",
  vendor: "highest",
  suggest: "highest",
  catalogs: "joined",
  packages: "by-name",
  approvals: "by-name",
  providers: "by-name",
  consumers: "by-name",
  policy: "own",
};

/** The layers that come with this file, from the lowest to the highest. */
export function layersOf(scope: Scope, file: ProjectFile): Layer[] {
  const presets = inheritance(file).presets.map(
    (preset): Layer => ({
      file: preset.name,
      folder: folderOf(scope, preset),
      settings: preset.settings,
      preset,
    }),
  );
  return [...presets, { file: fileNamesOf(file).file, folder: scope.root, settings: file.settings }];
}

function folderOf(scope: Scope, { pin: { source } }: Preset): string {
  return source.type === "folder" ? sourceFolderOf(scope, source.url, source.path) : scope.root;
}

/** The entry that results from one layer's on top of a lower layer's. */
export function amended(below: Entry | undefined, entry: Entry): Entry {
  if (hasSource(entry) || !below) return entry;
  // An amendment takes a choice back with its empty value, which a pin does not record.
  const { onDemand, exclude, ...rest } = { ...below, ...entry };
  return { ...rest, ...(exclude?.length ? { exclude } : {}), ...(onDemand && { onDemand }) };
}

/** The entries that these layers give together. */
export function entriesOf(layers: readonly Pick<Layer, "settings">[]): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  for (const { settings } of layers)
    for (const [name, entry] of Object.entries(settings.packages ?? {}))
      entries.set(name, amended(entries.get(name), entry));
  return entries;
}

export function mergeLayers(layers: readonly Layer[]): Layered {
  const merged = Object.entries(combination).flatMap(([key, how]) => {
    const values = layers
      .map(({ settings }) => settings[key as keyof Settings])
      .filter((one) => one !== undefined);
    if (how === "own" || values.length === 0) return [];
    if (how === "highest" || values.length === 1) return [[key, values.at(-1)]];
    if (how === "joined") return [[key, [...new Set(values.flat())]]];
    const entries = key === "packages" ? entriesOf(layers) : values.flatMap((one) => Object.entries(one));
    return [[key, Object.fromEntries(entries)]];
  });
  const settings: Settings = Object.fromEntries(merged);
  const fileOf: Layered["fileOf"] = (key, name) =>
    layers.findLast(({ settings: { [key]: value } }) =>
      name === undefined ? value !== undefined : isRecord(value) && Object.hasOwn(value, name),
    )?.file;
  return { layers, settings, ...requestsOf(settings), fileOf };
}

/** Which preset gives a package, and what the project file makes of that entry. */
export function presetMarkOf(layers: readonly Layer[], name: string): PresetMark {
  const having = layers.filter(({ settings }) => Object.hasOwn(settings.packages ?? {}, name));
  const isWhole = ({ settings }: Layer) => settings.packages?.[name]?.source !== undefined;
  const giver = having.findLast((layer) => layer.preset && isWhole(layer))?.preset;
  if (!giver) return {};
  const own = having.find(({ preset }) => !preset);
  const entry = !own ? "inherited" : isWhole(own) ? "replaced" : "amended";
  return { preset: { name: giver.name, via: [...giver.via], entry } };
}
