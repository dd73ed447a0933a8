import { statSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../manifest/limits.js";
import { isLitter, skillFileName } from "../manifest/names.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { entryAt, namesIn, realPathOf } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";

/**
 * The folders that agents will load as skills, and that are not `managed`. Agents search below a skills
 * folder too, and through links; a link that leaves the project is not searched any deeper.
 */
export function unmanagedSkills(
  scope: Scope,
  folders: readonly string[],
  managed: (path: string) => boolean,
): string[] {
  const searched = new Set<string>();
  function search(folder: string, levels: number): string[] {
    return namesIn(diskPath(scope, folder))
      .toSorted()
      .flatMap((name) => {
        const path = `${folder}/${name}`;
        const full = diskPath(scope, path);
        if (managed(path) || name === ".git" || isLitter(name)) return [];
        if (reached(join(full, skillFileName))?.isFile()) return [path];
        if (levels === 0 || !reached(full)?.isDirectory()) return [];
        const real = realPathOf(full);
        if (searched.has(real)) return [];
        searched.add(real);
        return search(path, entryAt(full)?.isSymbolicLink() && !isWithin(scope.root, real) ? 0 : levels - 1);
      });
  }
  return folders.flatMap((folder) =>
    reached(diskPath(scope, folder))?.isDirectory() ? search(folder, limits.packageLevels) : [],
  );
}

function reached(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    // What cannot be reached, no agent loads.
    return undefined;
  }
}
