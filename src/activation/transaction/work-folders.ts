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
 * Gives the work folder for paths in a given folder. A rename cannot cross file systems, so a folder on
 * another one gets an outpost: beside a skills root, never in it, as agents scan those.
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
      // Noted before it exists, so that no crash leaves one that nothing points to.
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

/** Only when no journal refers to it. */
export function clearStaging(scope: Scope): void {
  const staging = statePath(scope, "staging");
  for (const name of namesIn(staging).filter((entry) => entry.startsWith("outpost-"))) {
    const outpost = readText(join(staging, name), name) ?? "";
    if (isExtraWorkFolder(outpost)) removeTree(outpost);
  }
  removeTree(staging);
}
