import { statSync } from "node:fs";
import { join } from "node:path";
import { skillFileName } from "../manifest/names.js";
import { diskPath, type PackageRoot, type Scope } from "../manifest/scope.js";
import { namesIn } from "../platform/files.js";

/** The folders that agents will load as skills, and that are not among `managed`. */
export function unmanagedSkills(
  scope: Scope,
  roots: readonly PackageRoot[],
  managed: (path: string) => boolean,
): string[] {
  return roots
    .filter(({ kind }) => kind === "skill")
    .flatMap(({ path }) =>
      namesIn(diskPath(scope, path))
        .toSorted()
        .map((name) => `${path}/${name}`),
    )
    .filter((path) => !managed(path) && hasSkillFile(diskPath(scope, path)));
}

function hasSkillFile(folder: string): boolean {
  try {
    return statSync(join(folder, skillFileName)).isFile();
  } catch {
    // What cannot be reached, no agent loads.
    return false;
  }
}
