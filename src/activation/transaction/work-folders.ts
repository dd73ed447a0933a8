import { statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { readText } from "../../manifest/documents.js";
import { stateFolderName } from "../../manifest/names.js";
import { diskPath, type Scope, scopePath } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { flush } from "../../platform/durable.js";
import { isSystemError, messageOf } from "../../platform/errors.js";
import {
  ifExists,
  lstatIfExists,
  makeFolder,
  missingFolders,
  move,
  namesIn,
  realPathOf,
  removeTree,
  writeFile,
} from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { homeFolder } from "../../platform/invocation.js";
import { isWritable, type Mounts } from "../../platform/mounts.js";
import { isWithin } from "../../platform/paths.js";
import { statePath } from "../history/state-folder.js";

const extraPrefix = `${stateFolderName}-staging-`;
const notePrefix = "outpost-";
const originName = "origin";
const trashPrefix = "trash-";

export function isExtraWorkFolder(path: string): boolean {
  return basename(path).startsWith(extraPrefix);
}

/**
 * Returns a function that gives the work folder for the paths in a folder. That is normally staging, but a rename
 * cannot cross mounts, so each other one gets an extra work folder. Where it can, that goes beside a skills folder and
 * not in it, because some agents would find the staged skills there.
 */
export function workFolders(
  scope: Scope,
  transaction: string,
  mounts: Mounts,
): (folder: string, isSkillsRoot: boolean) => Promise<string> {
  const staging = statePath(scope, "staging");
  const byMount = new Map<string, string>();
  const byFolder = new Map<string, string>();
  const nearest = (folder: string) => dirname(missingFolders(folder)[0] ?? join(folder, "any"));

  async function make(folder: string, isSkillsRoot: boolean): Promise<string> {
    const mount = mounts.of(folder);
    const known = byMount.get(mount);
    if (known) return known;
    let work = staging;
    if (mounts.of(staging) !== mount) {
      const above = nearest(isSkillsRoot && folder !== scope.root ? dirname(folder) : folder);
      const parent = mounts.of(above) === mount && isWritable(above) ? above : nearest(folder);
      work = join(parent, extraPrefix + transaction);
      // The folder's path is recorded before it is made, so that it can always be found and removed after a crash.
      const note = join(staging, notePrefix + byMount.size);
      writeFile(note, scopePath(scope, work));
      await flush([note, staging, statePath(scope)]);
    }
    for (const part of ["new", "old"]) makeFolder(join(work, part));
    byMount.set(mount, work);
    return work;
  }

  return async (folder, isSkillsRoot) => {
    const work = byFolder.get(folder) ?? (await make(folder, isSkillsRoot));
    byFolder.set(folder, work);
    return work;
  };
}

/**
 * Notes which scope staging belongs to, if a change has paths outside the scope. A copy of the scope has the same
 * journal and notes, and must not act on those paths.
 */
export async function noteOrigin(scope: Scope, paths: readonly string[]): Promise<void> {
  if (!paths.some((path) => isAbsolute(path))) return;
  writeFile(statePath(scope, "staging", originName), scope.root);
  await flush([statePath(scope, "staging", originName)]);
}

/** The scope that this one was copied from while its change was open. A scope that was only moved has none. */
export function originalOf(scope: Scope, staging = statePath(scope, "staging")): string | undefined {
  const origin = readText(join(staging, originName), originName);
  if (!origin || origin === scope.root) return undefined;
  const [there, here] = [ifExists(() => statSync(join(origin, stateFolderName))), statSync(statePath(scope))];
  // One folder can have two paths, as inside a container and outside it.
  return there && (there.dev !== here.dev || there.ino !== here.ino) ? origin : undefined;
}

/**
 * Deletes staging and the extra work folders. No journal may still refer to them, as an undo needs their files. What
 * cannot be deleted is moved out of the next change's way.
 */
export function clearStaging(scope: Scope, context: Pick<Context, "warn">): void {
  const staging = statePath(scope, "staging");
  clearOrElse(scope, staging, context, (error) => {
    const trash = join(statePath(scope), trashPrefix + crypto.randomUUID().slice(0, 8));
    move(staging, trash);
    warnOfLeftover(context, messageOf(error).replaceAll(staging, trash));
  });
}

/** Tries again to delete what `clearStaging` could not. */
export function emptyTrash(scope: Scope, context: Pick<Context, "warn">): void {
  for (const name of namesIn(statePath(scope)).filter((one) => one.startsWith(trashPrefix)))
    clearOrElse(scope, join(statePath(scope), name), context, (error) =>
      warnOfLeftover(context, messageOf(error)),
    );
}

function warnOfLeftover({ warn }: Pick<Context, "warn">, reason: string): void {
  warn(
    "cleanup",
    `${reason} It is a leftover that nothing needs. Delete it when you can, with sudo if need be; ${quotedCommand`gc`} tries again.`,
  );
}

function clearOrElse(
  scope: Scope,
  staging: string,
  context: Pick<Context, "warn">,
  orElse: (error: unknown) => void,
): void {
  try {
    for (const name of namesIn(staging).filter((entry) => entry.startsWith(notePrefix))) {
      const outpost = diskPath(scope, readText(join(staging, name), name) ?? "");
      if (!isExtraWorkFolder(outpost) || !lstatIfExists(outpost)) continue;
      if (isOurs(scope, staging, outpost)) removeTree(outpost);
      else
        context.warn(
          "left-alone",
          `${outpost} may belong to another copy of the project, so it is left alone.`,
        );
    }
    removeTree(staging);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    orElse(error);
  }
}

function isOurs(scope: Scope, staging: string, outpost: string): boolean {
  const parent = realPathOf(dirname(outpost));
  if (isWithin(scope.root, parent)) return true;
  // Version 0.1.0 noted no origin, and gave every folder by its absolute path.
  if (!lstatIfExists(join(staging, originName)))
    return scope.global && isWithin(realPathOf(homeFolder()), parent);
  return parent === dirname(outpost) && originalOf(scope, staging) === undefined;
}
