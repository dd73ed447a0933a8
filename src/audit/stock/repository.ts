// The repository's files, read so that every clone gives the same hashes.

import { isUtf8 } from "node:buffer";
import { readlinkSync, type Stats, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { limits } from "../../manifest/limits.js";
import { isLitter, ownFileNames, projectFileName, stateFolderName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { linkedFileInCheckout } from "../../platform/disk-traits.js";
import { hasCode } from "../../platform/errors.js";
import { lstatIfExists, namesIn, readBytes, realPathOf } from "../../platform/files.js";
import { examineFile, sha256 } from "../../platform/hash.js";
import { isWithin, toPosix } from "../../platform/paths.js";
import { filesForGit, filesOnDisk, type RepositoryFiles } from "../../platform/repository-files.js";
import { findGitRoot } from "../../platform/work-tree.js";

/** All paths are absolute, but for those of `files` and the results of `show`, which start at the project's root. */
export interface Repository {
  root: string;
  /** The root of the repository, which may lie above the project's. */
  top: string;
  files: RepositoryFiles;
  show: (path: string) => string;
  /** Whether a file or folder comes with a clone, unlike the output of a build. */
  has: (path: string) => boolean;
  tracks: (path: string) => boolean;
  isOutside: (path: string) => boolean;
  hashOf: (file: string) => string;
  /** Every file at or below a path, through links, by its path from there. It lacks what only this machine has. */
  filesAt: (path: string) => Map<string, string>;
}

export async function openRepository({ root, global }: Scope): Promise<Repository> {
  const listed = global ? new Map<string, boolean>() : await filesForGit(root);
  // A repository that ignores the whole project, as one of dotfiles may, says nothing about it.
  const isInGit = listed?.has(projectFileName) === true;
  const files = listed && (isInGit || global) ? listed : filesOnDisk(root);
  const top = (isInGit && findGitRoot(root)) || root;
  const show = (path: string) => toPosix(isWithin(top, path) ? relative(root, path) || "." : path);
  const [all, tracked] = [
    withFolders(files.keys()),
    withFolders([...files].flatMap(([path, is]) => (is ? path : []))),
  ];
  const has = (path: string) => (isWithin(root, path) ? all.has(show(path)) : isWithin(top, path));
  const tracks = (path: string) => tracked.has(show(path));
  const isOutside = (path: string) => !isWithin(top, path);
  const hashes = new Map<string, string>();

  function filesAt(start: string): Map<string, string> {
    const found = new Map<string, string>();
    const entered = new Set<string>();
    const queue: [name: string, path: string][] = [["", start]];
    for (const [name, path] of queue) {
      const stats = reach(path);
      const real = stats && realPathOf(path);
      const leaves = name !== "" && lstatIfExists(path)?.isSymbolicLink() && !(real && has(real));
      const names = real && stats?.isDirectory() && !leaves && !entered.has(real) && listable(real);
      if (!real || !names) {
        found.set(name, real && stats?.isFile() && !leaves ? real : path);
        continue;
      }
      entered.add(real);
      const isShared = has(real);
      for (const child of names) {
        const full = join(real, child);
        const isLocal = isLitter(child) ? !tracks(full) : isShared && !has(full) && isIgnorable(full);
        // The waivers may be in the project file, which therefore cannot be a part of what they are bound to.
        const isOwn = real === root && [...ownFileNames, stateFolderName].includes(child);
        if (!isLocal && !isOwn && child !== ".git") queue.push([name ? `${name}/${child}` : child, full]);
      }
    }
    return found;
  }

  /** Git lists nothing inside another repository that it does not track, although it ignores none of it. */
  function isIgnorable(path: string): boolean {
    return !lstatIfExists(join(dirname(path), ".git")) || dirname(path) === top;
  }

  function hashOf(file: string): string {
    const hash = hashes.get(file) ?? hashOfFile(file);
    hashes.set(file, hash);
    return hash;
  }

  return { root, top, files, show, has, tracks, isOutside, hashOf, filesAt };
}

function withFolders(files: Iterable<string>): Set<string> {
  const paths = new Set(["."]);
  for (const file of files) for (let path = file; !paths.has(path); path = dirname(path)) paths.add(path);
  return paths;
}

/** What a path leads to, or undefined if it leads nowhere. */
export function reach(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, "ENOTDIR", "ELOOP", "ENAMETOOLONG", "EACCES", "EINVAL")) return undefined;
    throw error;
  }
}

/** The names in a folder, or undefined if they may not be read. */
export function listable(folder: string): string[] | undefined {
  try {
    return namesIn(folder).toSorted();
  } catch (error) {
    if (hasCode(error, "EACCES")) return undefined;
    throw error;
  }
}

/** A file's bytes, or undefined if it is no regular file, is too large or may not be read. */
export function bytesOf(file: string): Buffer | undefined {
  const stats = reach(file);
  if (!stats?.isFile() || stats.size > limits.manifestBytes) return undefined;
  try {
    return readBytes(linkedFileInCheckout(file), { length: limits.manifestBytes });
  } catch (error) {
    if (hasCode(error, "EACCES")) return undefined;
    throw error;
  }
}

/** Git changes line ends and modes from one system to another, so neither counts, and nor does a byte-order mark. */
function hashOfFile(file: string): string {
  const stats = lstatIfExists(file);
  if (stats?.isSymbolicLink()) return `link to ${toPosix(readlinkSync(file))}`;
  if (stats?.isFile() && stats.size > limits.manifestBytes) return examineFile(file).hash;
  const bytes = bytesOf(file);
  if (!bytes) return "unreadable";
  const isText = isUtf8(bytes) && !bytes.includes(0);
  return sha256(isText ? bytes.toString().replace(/^\ufeff|\r(?=\n)/g, "") : bytes);
}
