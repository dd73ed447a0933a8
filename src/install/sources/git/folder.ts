// The bare repository in the cache that holds what was fetched from one remote.

import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { canWriteIn, isOwn, spareCacheFolder } from "../../../platform/cache.js";
import { unlessRefused } from "../../../platform/errors.js";
import { ifExists, lstatIfExists, makeFolder, move, namesIn, removeTree } from "../../../platform/files.js";
import { sha256 } from "../../../platform/hash.js";
import { cacheFolder } from "../../../platform/paths.js";

export type ObjectFormat = "sha1" | "sha256";

/**
 * A repository that another user has written in cannot be fetched into or mended, so the spare cache takes its
 * place. That starts as a copy, so that a cache which came with a container's image still serves offline.
 */
export function folderFor(url: string): string {
  const name = join("git", sha256(url).slice(0, 32));
  const usual = join(cacheFolder(), name);
  if (unlessRefused(() => isUsable(usual))) return usual;
  const spare = join(spareCacheFolder(), name);
  if (!lstatIfExists(spare)) {
    const scratch = `${spare}.${crypto.randomUUID()}`;
    unlessRefused(() => copyRepository(usual, scratch, spare));
    removeTree(scratch);
  }
  return spare;
}

function isUsable(folder: string): boolean {
  const parent = dirname(folder);
  if (!canWriteIn(parent)) return false;
  // A lock or a half-made repository lies beside it, under a longer name.
  return namesIn(parent).every((name) => !name.startsWith(basename(folder)) || isAllOwn(join(parent, name)));
}

function isAllOwn(path: string): boolean {
  if (!isOwn(path)) return false;
  if (!lstatIfExists(path)?.isDirectory()) return true;
  return canWriteIn(path) && namesIn(path).every((name) => isAllOwn(join(path, name)));
}

/** The settings are not copied, since they could name a command. Folders are made anew, so that they are writable. */
function copyRepository(from: string, scratch: string, to: string): void {
  if (!lstatIfExists(from)) return;
  writeEmptyRepository(scratch, formatOf(from));
  const copy = (path: string) => {
    const stats = lstatIfExists(join(from, path));
    if (stats?.isDirectory()) {
      makeFolder(join(scratch, path));
      for (const name of namesIn(join(from, path))) copy(join(path, name));
    } else if (path.endsWith(".promisor")) {
      // Git lets only the owner read these, and all that counts is that they exist.
      writeFileSync(join(scratch, path), "");
    } else if (stats?.isFile()) copyFileSync(join(from, path), join(scratch, path));
  };
  for (const name of namesIn(from))
    if (/^(objects|refs|packed-refs|shallow|skillpm-refs)$/.test(name)) copy(name);
  move(scratch, to);
}

/** It is made under another name and then renamed, so that a kill never leaves half a repository. */
export function createRepository(folder: string, format: ObjectFormat): void {
  const scratch = `${folder}.new`;
  removeTree(scratch);
  writeEmptyRepository(scratch, format);
  move(scratch, folder);
}

/** This follows gitrepository-layout(5), which saves starting `git init`. */
function writeEmptyRepository(folder: string, format: ObjectFormat): void {
  for (const name of ["objects/pack", "refs"]) makeFolder(join(folder, name));
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n");
  const version = format === "sha1" ? "0\n" : `1\n[extensions]\n\tobjectformat = ${format}\n`;
  writeFileSync(join(folder, "config"), `[core]\n\tbare = true\n\trepositoryformatversion = ${version}`);
}

export function formatOf(folder: string): ObjectFormat {
  const config = ifExists(() => readFileSync(join(folder, "config"), "utf8"));
  return config?.includes("objectformat = sha256") ? "sha256" : "sha1";
}

/** The files of objects, including those that git is still downloading, with their sizes. */
export function objectFiles(folder: string): Map<string, number> {
  const objects = join(folder, "objects");
  const files = namesIn(objects).flatMap((part) =>
    namesIn(join(objects, part)).map((name) => join(objects, part, name)),
  );
  return new Map(files.map((file) => [file, lstatIfExists(file)?.size ?? 0]));
}
