import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Placement, pinnedContent } from "../activation/plan/placement.js";
import { folderAt } from "../install/sources/folder.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { parseEntryPath } from "../manifest/config/entries.js";
import { enabledPins } from "../manifest/dependencies.js";
import { editProjectFile, type ProjectFile } from "../manifest/project-file.js";
import type { Generation } from "../manifest/schemas/generation.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import type { Settings } from "../manifest/schemas/project.js";
import type { Scope } from "../manifest/scope.js";
import { realPathOf } from "../platform/files.js";
import { type Current, type Files, placesOf } from "../project/project.js";
import { placeablePathTest } from "../project/writable-paths.js";

export type Names = ReadonlySet<string> | "all";

export function includes(names: Names | undefined, name: string): boolean {
  return names === "all" || names?.has(name) === true;
}

/** The state that a command wants. Commands differ in nothing else. */
export interface Candidate {
  project: ProjectFile;
  /** Null for no lockfile. */
  pins: Pins | null;
  /** Packages that were just resolved. Other pins' bytes are found when the plan needs them. */
  staged?: readonly StagedPackage[];
  /** The packages that the command is about. */
  targets: Names;
  /** Packages whose paths stay exactly as they are. */
  skips?: (name: string) => boolean;
  /** Packages that are handed to the user. */
  released?: ReadonlySet<string>;
  /** The packages that `--force` resets even if their pins stay. */
  repairs?: Names;
  frozen?: boolean;
  /** Whether it only takes something away, so that nothing needs to be admitted. */
  onlyRemoves?: boolean;
  /** As if `--force` were given. */
  force?: boolean;
  /** What the lockfile shall hold, if that is not `pins`. Nothing else changes then. */
  locks?: Pins;
  /** For a rollback: the generation to go to, pins that stay uninstalled, and saved work to bring back. */
  rollback?: { to: Generation; unavailable: ReadonlySet<string>; restores: ReadonlyMap<string, Placement> };
}

/** Where the lockfile's pins belong, and what the active generation placed. */
export interface Owned {
  pinned: Map<string, Placement>;
  placed: Map<string, Placement>;
}

export function ownedPaths(scope: Scope, { project, pins, active, activePins }: Current): Owned {
  const isPlaceable = placeablePathTest(scope);
  const placed = new Map<string, Placement>();
  for (const [path, content] of Object.entries(active?.placed ?? {})) {
    if (!isPlaceable(content.type === "entry" ? parseEntryPath(path).file : path)) continue;
    const owner = active?.owners[path];
    const name = owner ?? basename(path);
    const pin = owner === undefined ? activePins.get(name) : undefined;
    const link = content.type === "link" ? content.target : undefined;
    const isPins = pin && (link !== undefined || isDeepStrictEqual(pinnedContent(pin), content));
    placed.set(path, {
      name,
      content,
      link,
      pin: isPins ? pin : undefined,
      isComponent: owner !== undefined,
    });
  }
  return { placed, pinned: placesOf(scope, project, pins) };
}

/** The real folder of each package that comes from one, with that package's name. */
export function localSources(scope: Scope, ...pinSets: Pins[]): Map<string, string> {
  const sources = new Map<string, string>();
  const seen = new Set<string>();
  const homes = new Map<string, string>();
  for (const [name, { source }] of pinSets.flatMap((pins) => [...pins])) {
    const key = `${source.url}\0${source.path}`;
    if (source.type !== "folder" || seen.has(key)) continue;
    seen.add(key);
    const home = homes.get(source.url) ?? folderAt(scope.root, source.url);
    homes.set(source.url, home);
    sources.set(realPathOf(join(home, source.path)), name);
  }
  return sources;
}

/** The part of the project file that generations own. The rest is the user's, and a rollback keeps today's. */
export function restorable({ settings: { agents, copy, packages, approvals } }: ProjectFile): Settings {
  return { agents, copy, packages, approvals };
}

/** The packages that agents would gain, lose or get at another pin. */
export function changedNames(files: Files, project: ProjectFile, pins: Pins): Set<string> {
  const [before, after] = [enabledPins(files.project, files.pins), enabledPins(project, pins)];
  const names = [...before.keys(), ...after.keys()];
  return new Set(names.filter((name) => !isDeepStrictEqual(before.get(name), after.get(name))));
}

/** Entries that stay the same keep their text. */
export function withRequests(
  project: ProjectFile,
  requests: ProjectFile["requests"],
  more: Settings = {},
): ProjectFile {
  const written = new Map(Object.entries(project.settings.packages ?? {}));
  const entries = [...requests].map(([name, request]) => {
    const isOff = project.disabled.has(name);
    return [
      name,
      { ...request, ...(isOff || written.get(name)?.disabled === false ? { disabled: isOff } : {}) },
    ];
  });
  return editProjectFile(project, {
    ...more,
    packages: requests.size === 0 && !project.settings.packages ? undefined : Object.fromEntries(entries),
  });
}
