// npm's workspaces. A member is packed with the ignore files above it, and published with the root's .npmrc.

import { statSync } from "node:fs";
import { dirname, join, posix, relative } from "node:path";
import picomatch from "picomatch";
import { readText } from "../manifest/documents.js";
import { invalidFile, isRecord, parseJson } from "../manifest/json.js";
import { limits } from "../manifest/limits.js";
import { ifExists } from "../platform/files.js";
import { toPosix } from "../platform/paths.js";
import { packageJsonName } from "./package-json.js";

/** The folders above this one, the nearest first. */
export function foldersAbove(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [] : [parent, ...foldersAbove(parent)];
}

export function hasPackageJson(folder: string): boolean {
  return ifExists(() => statSync(join(folder, packageJsonName)))?.isFile() ?? false;
}

/** The nearest folder above a package whose `workspaces` include it. Like npm, it looks past a git root. */
export function workspaceRootOf(folder: string): string | undefined {
  if (!hasPackageJson(folder)) return undefined;
  return foldersAbove(folder).find((root) => isMember(toPosix(relative(root, folder)), workspacesAt(root)));
}

/**
 * npm passes over a package.json that it cannot parse, such as one with a merge conflict, and then ships what
 * the root would have kept out. So a broken file that speaks of workspaces is an error here.
 */
function workspacesAt(folder: string): string[] {
  const file = join(folder, packageJsonName);
  const text = hasPackageJson(folder) ? readText(file, file, limits.manifestBytes) : undefined;
  if (!text?.includes("workspaces")) return [];
  const value = parseJson(text, file);
  const declared = isRecord(value) ? value.workspaces : undefined;
  if (!declared) return [];
  const patterns = isRecord(declared) ? declared.packages : declared;
  if (Array.isArray(patterns) && patterns.every((one) => typeof one === "string")) return patterns;
  throw invalidFile(file, ": workspaces must be a list of patterns, or hold one as packages");
}

/**
 * Whether a workspace's patterns take in the folder at `path`. In npm an exclusion applies wherever it stands in
 * the list, unless a later pattern lies inside it, which cancels all of it.
 */
export function isMember(path: string, patterns: readonly string[]): boolean {
  const included: string[] = [];
  let excluded: string[] = [];
  for (const written of patterns) {
    const unmarked = written.replace(/^!+/, "");
    const pattern = unmarked.replace(/\/+/g, "/").replace(/^\.?\//, "");
    if ((written.length - unmarked.length) % 2 === 1) excluded.push(pattern);
    else {
      excluded = excluded.filter((exclusion) => !liesInside(pattern, exclusion));
      included.push(pattern);
    }
  }
  return (
    included.some(
      (pattern) =>
        !excluded.some((exclusion) => liesInside(pattern, exclusion)) &&
        matchesFolder(path, pattern.replaceAll("\\", "/")),
    ) && ![...excluded, "**/node_modules/**"].some((pattern) => matchesFolder(path, pattern, { dot: true }))
  );
}

/** A file in the folder stands for it, so that `a/**` and `a/` both match the folder `a`. */
function matchesFolder(path: string, pattern: string, options = { dot: false }): boolean {
  const glob = posix.join(pattern, packageJsonName);
  return picomatch.isMatch(`${path}/${packageJsonName}`, asInNpm(glob), { ...options, posix: true });
}

/** Compares one pattern, taken as a path, with another. Here `a/**` does not match `a`. */
function liesInside(pattern: string, exclusion: string): boolean {
  if (exclusion === "") return false;
  const options = { posix: true, strictSlashes: true };
  return [pattern, pattern.replace(/\/$/, "")].some((path) =>
    picomatch.isMatch(path, asInNpm(exclusion), options),
  );
}

/** For picomatch, parentheses alone make a group. For npm they are part of a name. */
function asInNpm(glob: string): string {
  return glob.replace(/(?<![?*+@!\\])\([^()]*\)/g, (group) => group.replace(/[(|)]/g, "\\$&"));
}
