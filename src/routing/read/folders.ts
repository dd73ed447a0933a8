import { existsSync, readlinkSync, statSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { claudePlugin } from "../../manifest/extension/formats.js";
import { limits, overLimit } from "../../manifest/limits.js";
import { skillFileName } from "../../manifest/names.js";
import { scopePath } from "../../manifest/scope.js";
import { ifExists, lstatIfExists, realPathOf } from "../../platform/files.js";
import type { Location, ParentExtension } from "../entry.js";
import type { RouteKind } from "../types.js";
import { playbookFileName } from "./body.js";
import { attempt, childrenOf, type Reading } from "./reading.js";
import { contractFileName, workflowFileName } from "./skill-or-workflow.js";
import { type Watch, watchPath } from "./watch.js";

/** A file or folder that may hold entries of one kind. */
export interface Place {
  kind: RouteKind;
  path: string;
  extension?: ParentExtension;
  /** The ids of that extension's components which are left out. */
  excluded?: readonly string[] | undefined;
  /** It holds the real folders of skills on demand. What a later place has under their names is an agent's copy. */
  isOnDemand?: boolean;
}

interface Found {
  location: Location;
  place: Place;
}

/**
 * A path to search, in its absolute, shown and real forms. Each form is built from its parent's, since
 * working them out from scratch would take most of the search's time.
 */
interface SearchPath {
  file: string;
  path: string;
  /** The real path, or undefined if it must be looked up because the last segment may be a link. */
  real: string | undefined;
  /** The real path of the folder that it was found in. */
  parent?: string;
  depth: number;
}

/**
 * For each kind, the file that defines an entry, then a file that is useless without it. A folder with either
 * is taken for an entry, so that a missing definition is reported.
 */
const markerFiles = {
  skill: [skillFileName, contractFileName],
  workflow: [workflowFileName, playbookFileName],
} as const;

/** How far below a place its entries may be. */
const deepest = 6;

/**
 * Finds the entries' files. Each file is listed once and each folder searched once, however many links lead
 * there.
 */
export async function findFiles(places: readonly Place[], reading: Reading): Promise<Found[]> {
  const found: Found[] = [];
  const { watch } = reading;
  const seen = new Set<string>();
  const onDemand = new Set<string>();
  const extensions = new Set(places.flatMap(({ extension }) => extension?.name ?? []));
  // A whole plugin among an agent's skills has been read as an extension, and holds more files than its components.
  function isWhole({ file, depth }: SearchPath, place: Place): boolean {
    if (depth !== 1 || place.extension || !extensions.has(basename(file))) return false;
    watchPath(watch, join(file, claudePlugin.manifest));
    return existsSync(join(file, claudePlugin.manifest));
  }
  for (const place of places) {
    const queue: SearchPath[] = [
      { file: place.path, path: scopePath(reading.scope, place.path), real: undefined, depth: 0 },
    ];
    for (const step of queue) {
      await attempt(reading, step.file, () => {
        const real = step.real ?? follow(step, watch);
        if (real === undefined || seen.has(place.kind + real) || isWhole(step, place)) return;
        seen.add(place.kind + real);
        const own = entryFileAt(step, place);
        // Without its own file, what makes a folder an entry or not is the list of what it holds.
        if (!own || !existsSync(own.file)) watchPath(watch, step.file);
        if (own) {
          watchPath(watch, own.file);
          found.push({ location: { ...own, extension: place.extension }, place });
          if (place.isOnDemand && step.depth === 1) onDemand.add(basename(step.file));
        } else if (step.depth < deepest) {
          for (const child of childrenOf(step.file)) {
            if (place.kind === "skill" && step.depth === 0 && onDemand.has(child.name)) continue;
            const below = child.isSymbolicLink() ? undefined : real + sep + child.name;
            queue.push({ ...inside(step, child.name), real: below, parent: real, depth: step.depth + 1 });
          }
        }
      });
      if (found.length > limits.projectPackages)
        throw overLimit("The project", `${limits.projectPackages} skills, workflows and agents`);
    }
  }
  return found;
}

/** Where a path that may be a link really leads, or undefined if it leads nowhere. */
function follow({ file, parent }: SearchPath, watch: Watch | undefined): string | undefined {
  const real = ifExists(() => statSync(file, { throwIfNoEntry: false }) && realPathOf(file));
  // An agent's folder may hold a thousand links that lead straight to their skills. None can change without
  // that folder, which is watched.
  if (!real || !parent || resolve(parent, readlinkSync(file)) !== real) watchPath(watch, file);
  return real;
}

function inside({ file, path }: SearchPath, name: string): Omit<Location, "extension"> {
  return { file: file + sep + name, path: `${path}/${name}` };
}

/**
 * The file that defines the entry at this path, if there is an entry. Its reader reports it if it is missing.
 */
function entryFileAt(step: SearchPath, { kind, extension }: Place): Omit<Location, "extension"> | undefined {
  const { file, path } = step;
  // Codex itself reads only TOML.
  if (kind === "agent")
    return path.endsWith(".toml") || (extension && /(?<!\/readme)\.md$/i.test(path))
      ? { file, path }
      : undefined;
  const own = inside(step, markerFiles[kind][0]);
  return existsSync(own.file) || markerFiles[kind].some((name) => lstatIfExists(inside(step, name).file))
    ? own
    : undefined;
}
