// The folders in which conflicts are resolved, one for each file. A folder's name has two halves. The first stands for
// the versions in conflict, so a resolution is only ever used for those. The second stands for the files that were
// written into it, so anybody can tell later whether they were edited.

import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { statePath } from "../../activation/history/state-folder.js";
import { digestOf } from "../../manifest/digest.js";
import { isLitter } from "../../manifest/names.js";
import { type Contents, fileOf, listOf } from "../../manifest/patches/contents.js";
import type { Scope } from "../../manifest/scope.js";
import { lstatIfExists, move, namesIn, removeIfEmpty, removeTree } from "../../platform/files.js";
import { walkFolder } from "../../platform/folder-tree.js";
import { sha256 } from "../../platform/hash.js";
import { inside } from "../../platform/paths.js";

const discardedEnding = ".discarded";

export function copyFolder(scope: Scope, name: string, versions: unknown, written: Contents): string {
  return statePath(
    scope,
    "conflicts",
    name,
    `${sha256(JSON.stringify(versions)).slice(0, 8)}-${markOf(written)}`,
  );
}

function markOf(files: Contents): string {
  return digestOf(listOf(files)).slice(-8);
}

function foldersIn(parent: string): string[] {
  return namesIn(parent)
    .map((name) => inside(parent, name))
    .filter((path) => lstatIfExists(path)?.isDirectory());
}

export function copyFoldersOf(scope: Scope, name: string): string[] {
  return foldersIn(statePath(scope, "conflicts", name));
}

/** Undefined if the folder holds anything but regular files. */
export function filesInCopyFolder(folder: string): Contents | undefined {
  const entries = [...walkFolder(folder, (_, name, isFile) => isLitter(name, isFile)).entries];
  if (entries.some(([, type]) => type !== "file")) return undefined;
  return new Map(
    entries.map(([path]) => [path.normalize(), fileOf(readFileSync(inside(folder, path)), "644")]),
  );
}

export function holdsEdits(folder: string): boolean {
  if (folder.endsWith(discardedEnding)) return false;
  const files = filesInCopyFolder(folder);
  return !files || (files.size > 0 && !folder.endsWith(`-${markOf(files)}`));
}

/** Half of a folder would read as a resolution that deletes a file, so it first loses its name. */
export function discardCopyFolder(folder: string): void {
  const aside = folder.endsWith(discardedEnding) ? folder : folder + discardedEnding;
  if (aside !== folder) {
    removeTree(aside);
    move(folder, aside);
  }
  removeTree(aside);
  for (const parent of [dirname(folder), dirname(dirname(folder))]) removeIfEmpty(parent);
}

/** Nothing is lost by this: a command that meets one of these conflicts again writes its copy again. */
export function discardUneditedCopies(scope: Scope): void {
  for (const folder of foldersIn(statePath(scope, "conflicts")).flatMap(foldersIn))
    if (!holdsEdits(folder)) discardCopyFolder(folder);
}
