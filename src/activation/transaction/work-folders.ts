import { statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readText } from "../../manifest/documents.js";
import { stateFolderName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { SkillpmError } from "../../platform/errors.js";
import { flush, makeFolder, missingFolders, namesIn, removeTree } from "../../platform/files.js";
import { statePath } from "../history/state-folder.js";

const extraPrefix = `${stateFolderName}-staging-`;

export function isExtraWorkFolder(path: string): boolean {
  return basename(path).startsWith(extraPrefix);
}

/**
 * Returns a function that gives the work folder for the paths in a folder. That is normally staging, but a rename
 * cannot cross file systems, so each other one gets an extra work folder. It goes beside a skills folder and never in
 * it, because agents would find the staged skills there.
 */
export function workFolders(
  scope: Scope,
  transaction: string,
): (folder: string, isSkillsRoot: boolean) => Promise<string> {
  const staging = statePath(scope, "staging");
  const byDevice = new Map<number, string>();
  const byFolder = new Map<string, string>();
  const nearest = (folder: string) =>
    missingFolders(folder)[0] ? dirname(missingFolders(folder)[0] ?? "") : folder;

  async function make(folder: string, isSkillsRoot: boolean): Promise<string> {
    const device = statSync(nearest(folder)).dev;
    const known = byDevice.get(device);
    if (known) return known;
    let work = staging;
    makeFolder(staging);
    if (statSync(staging).dev !== device) {
      const parent = nearest(isSkillsRoot ? dirname(folder) : folder);
      if (statSync(parent).dev !== device) {
        const message = `${folder} is a mount point, so nothing can be renamed into it.`;
        throw new SkillpmError("unsafe-path", message, "Mount the folder above it instead.");
      }
      work = join(parent, extraPrefix + transaction);
      // The folder's path is recorded before it is made, so that it can always be found and removed after a crash.
      const note = join(staging, `outpost-${byDevice.size}`);
      writeFileSync(note, work);
      await flush([note, staging, statePath(scope)]);
    }
    for (const part of ["new", "old"]) makeFolder(join(work, part));
    byDevice.set(device, work);
    return work;
  }

  return async (folder, isSkillsRoot) => {
    const work = byFolder.get(folder) ?? (await make(folder, isSkillsRoot));
    byFolder.set(folder, work);
    return work;
  };
}

/** Deletes staging and the extra work folders. No journal may still refer to them, as an undo needs their files. */
export function clearStaging(scope: Scope): void {
  const staging = statePath(scope, "staging");
  for (const name of namesIn(staging).filter((entry) => entry.startsWith("outpost-"))) {
    const outpost = readText(join(staging, name), name) ?? "";
    if (isExtraWorkFolder(outpost)) removeTree(outpost);
  }
  removeTree(staging);
}
