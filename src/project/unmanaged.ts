import { statSync } from "node:fs";
import { join, relative } from "node:path";
import { holdsSourceOf } from "../activation/plan/compare.js";
import { otherSkillsFolders } from "../agents/layout.js";
import { limits } from "../manifest/limits.js";
import { skillFileName } from "../manifest/names.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { diskPath, type PackageRoot, type Scope, scopePath, skillsFolders } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { lstatIfExists, namesIn, realPathOf } from "../platform/files.js";
import { isWithin, toPosix } from "../platform/paths.js";
import { localSources } from "./local-sources.js";

/**
 * Every skill that some agent would load and that these pins do not account for. A local source that holds
 * just the pinned bytes is accounted for and so, in a folder that skillpm does not fill, is a link to a package.
 * A wider search gives its own `others`, and `marks` to say which folders are loaded.
 */
export function straySkills(
  scope: Scope,
  roots: readonly PackageRoot[],
  pins: Pins,
  isPlaced: (path: string) => boolean,
  others: readonly string[] = otherSkillsFolders(scope, roots),
  marks?: (folder: string) => boolean,
): string[] {
  const elsewhere = unmanagedSkills(scope, others, isPlaced, marks);
  const filled = unmanagedSkills(scope, skillsFolders(roots), isPlaced, marks);
  const sources = filled.length + elsewhere.length === 0 ? [] : [...localSources(scope, pins)];
  const isPinned = (real: string, [source, name]: [string, string]) => {
    if (!isWithin(source, real)) return false;
    const prefix = real === source ? "" : `${toPosix(relative(source, real))}/`;
    const files = assertDefined(pins.get(name)).files.filter(({ path }) => path.startsWith(prefix));
    return holdsSourceOf(
      real,
      files.map((file) => ({ ...file, path: file.path.slice(prefix.length) })),
    );
  };
  const isSource = (real: string) => sources.some((one) => isPinned(real, one));
  const isKnown = (real: string) => isPlaced(scopePath(scope, real)) || isSource(real);
  return [
    ...filled.filter((path) => !isSource(diskPath(scope, path))),
    ...elsewhere.filter((path) => !isKnown(realPathOf(diskPath(scope, path)))),
  ];
}

/**
 * The folders that agents will load as skills, and that are not `managed`. Agents search below a skills
 * folder too, and through links; a link that leaves the project is not searched any deeper.
 */
export function unmanagedSkills(
  scope: Scope,
  folders: readonly string[],
  managed: (path: string) => boolean,
  marks = (folder: string) => reached(join(folder, skillFileName))?.isFile() === true,
): string[] {
  const searched = new Set<string>();
  const isSkill = (path: string) => marks(diskPath(scope, path));
  function search(folder: string, levels: number): string[] {
    return namesIn(diskPath(scope, folder))
      .toSorted()
      .flatMap((name) => {
        const path = `${folder}/${name}`;
        if (managed(path) || name === ".git") return [];
        // A folder whose name is not UTF-8 cannot be searched from here, but an agent might load it, so it is reported.
        if (isSkill(path) || name.includes("\ufffd")) return [path];
        const full = diskPath(scope, path);
        if (levels === 0 || !reached(full)?.isDirectory()) return [];
        const real = realPathOf(full);
        if (searched.has(real)) return [];
        searched.add(real);
        return search(
          path,
          lstatIfExists(full)?.isSymbolicLink() && !isWithin(scope.root, real) ? 0 : levels - 1,
        );
      });
  }
  return folders
    .filter((folder) => reached(diskPath(scope, folder))?.isDirectory())
    .flatMap((folder) => [...(isSkill(folder) ? [folder] : []), ...search(folder, limits.packageLevels)]);
}

function reached(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    // An agent could not read this path either, so it holds no skill to report.
    return undefined;
  }
}
