// Reads agents' folders and settings, whoever wrote them. What cannot be read is reported, and the rest still counts.

import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { dirname, sep } from "node:path";
import { readText } from "../../manifest/documents.js";
import { bodyOf, skillHeadBytes } from "../../manifest/frontmatter.js";
import { limits } from "../../manifest/limits.js";
import { findScope, type Scope, scopePath } from "../../manifest/scope.js";
import { parseSkillFile } from "../../manifest/skill-file.js";
import { byBytes } from "../../platform/collections.js";
import { isSystemError, messageOf, rethrowUnlessUserError } from "../../platform/errors.js";
import { ifExists, readBytes, realPathOf } from "../../platform/files.js";
import { homeFolder } from "../../platform/invocation.js";
import { withPath } from "../../platform/system-errors.js";
import { findGitRoot } from "../../platform/work-tree.js";

export type Fields = Record<string, unknown>;

export interface Disk {
  /** The project, or with `-g` the user's scope, in which no place of a project is found. */
  scope: Scope;
  user: Scope;
  report: (problem: string) => void;
  /** Several agents read the same files, so each is parsed once and kept by its real path. */
  parsed: Map<string, Markdown | undefined>;
}

export interface Markdown {
  /** Empty if there is no frontmatter, or it is broken. */
  fields: Fields;
  hasByteOrderMark: boolean;
  /** The start of the body. It is kept only for want of a description, which an agent may take from it. */
  opening: string;
}

/** An entry of a folder, with any link followed. */
export interface Child {
  name: string;
  path: string;
  real: string;
  isFolder: boolean;
  isLink: boolean;
}

export function diskOf(scope: Scope, report: Disk["report"]): Disk {
  return { scope, user: findScope({ cwd: scope.cwd, global: true }), report, parsed: new Map() };
}

/** Returns undefined if there is no such file, and also, after reporting it, if the file cannot be read. */
export function attempt<T>(disk: Disk, path: string, read: () => T): T | undefined {
  try {
    return ifExists(read);
  } catch (error) {
    if (!isSystemError(error)) rethrowUnlessUserError(error);
    disk.report(messageOf(withPath(error, path)));
    return undefined;
  }
}

export function childrenOf(disk: Disk, folder: string | undefined, known?: string): Child[] {
  if (folder === undefined) return [];
  const entries = attempt(disk, folder, () => readdirSync(folder, { withFileTypes: true })) ?? [];
  const base = known ?? (entries.length > 0 ? realPathOf(folder) : folder);
  const follow = (entry: Dirent): Child | undefined => {
    const { name } = entry;
    const path = folder + sep + name;
    if (!entry.isSymbolicLink())
      return { name, path, real: base + sep + name, isFolder: entry.isDirectory(), isLink: false };
    return attempt(disk, path, () => {
      const real = realpathSync.native(path);
      return { name, path, real, isFolder: statSync(real).isDirectory(), isLink: true };
    });
  };
  return entries
    .toSorted((left, right) => byBytes(left.name, right.name))
    .flatMap((one) => follow(one) ?? []);
}

/** The files in and below a folder that have this ending. Each name is the path from the folder, less the ending. */
export function filesBelow(disk: Disk, folder: string | undefined, ending: RegExp): Child[] {
  const searched = new Set<string>();
  const search = (path: string | undefined, prefix: string): Child[] =>
    childrenOf(disk, path).flatMap((child) => {
      const name = prefix + child.name;
      if (!child.isFolder) return ending.test(name) ? { ...child, name: name.replace(ending, "") } : [];
      // A link can lead back up, or to a tree without end.
      if (searched.has(child.real) || searched.size >= limits.packageFiles) return [];
      searched.add(child.real);
      return search(child.path, `${name}/`);
    });
  return search(folder, "");
}

export function markdownAt(disk: Disk, path: string, real = path): Markdown | undefined {
  if (disk.parsed.has(real)) return disk.parsed.get(real);
  const read = attempt(disk, path, (): Markdown => {
    const bytes = readBytes(path, { length: skillHeadBytes });
    const file = parseSkillFile(bytes);
    if ("problem" in file && !file.isAbsent) disk.report(scopePath(disk.scope, path) + file.problem);
    const fields = "problem" in file ? {} : file.fields;
    const opening = fields.description ? "" : bodyOf(bytes).trimStart().slice(0, 1024);
    return { fields, hasByteOrderMark: bytes[0] === 0xef, opening };
  });
  disk.parsed.set(real, read);
  return read;
}

export function textIn(disk: Disk, path: string, limit: number = limits.manifestBytes): string | undefined {
  return attempt(disk, path, () => readText(path, scopePath(disk.scope, path), limit));
}

/** The project's root and the folders above it, up to its repository's root. Without one, `outside` says how far. */
export function foldersUp({ scope }: Disk, outside: "root-only" | "below-home"): string[] {
  if (scope.global) return [];
  const top = findGitRoot(scope.root) ?? (outside === "root-only" ? scope.root : undefined);
  const home = realPathOf(homeFolder());
  const folders: string[] = [];
  for (let folder = scope.root; folder !== home; folder = dirname(folder)) {
    folders.push(folder);
    if (folder === top || dirname(folder) === folder) break;
  }
  return folders;
}

/** Keeps the first of those that have the same key. */
export function firstOfEach<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}
