import { readlinkSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { digestOf } from "../../manifest/digest.js";
import { holdsLitter, isLitter } from "../../manifest/names.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { ifExists, lstatIfExists } from "../../platform/files.js";
import { isExecutable, walkFolder } from "../../platform/folder-tree.js";
import { examineFile, sha256 } from "../../platform/hash.js";
import { inside, isWindows, toPosix } from "../../platform/paths.js";
import type { Sink } from "../../platform/tree.js";

/** What a path holds now. Null content means nothing is there. */
export interface Found {
  content: Content | null;
  /** A folder's files. What is not a regular file has a description in place of a hash. */
  files: LockedFile[];
  /** Litter in a folder, which is neither hashed nor entered. */
  litter: string[];
}

/** Gives what reads along as a file of a folder is hashed. */
export type FileReader = (path: string) => Sink;

/** Hashes every byte: sizes and times prove nothing. `expected` says which litter is the package's own. */
export function readDisk(path: string, expected?: Content | null, reader?: FileReader): Found {
  const stats = lstatIfExists(path);
  if (stats?.isDirectory())
    return readFolder(path, (expected?.type === "folder" && expected.litter) || [], reader);
  let content: Content | null = null;
  if (stats?.isSymbolicLink()) content = { type: "link", target: toPosix(readlinkSync(path)) };
  else if (stats)
    content = { type: "file", hash: stats.isFile() ? examineFile(path).hash : sha256("not a file") };
  return { content, files: [], litter: [] };
}

export function holds(path: string, content: Content | null): boolean {
  return isDeepStrictEqual(readDisk(path, content).content, content);
}

export function folderContent(files: readonly LockedFile[]): Content {
  const litter = files
    .map(({ path }) => path)
    .filter(holdsLitter)
    .toSorted();
  // Windows has no modes to compare.
  const digest = digestOf(isWindows ? files.map((file) => ({ ...file, mode: "644" })) : files);
  return { type: "folder", digest, ...(litter.length > 0 ? { litter } : {}) };
}

export function textContent(text: string | null): Content | null {
  return text === null ? null : { type: "file", hash: sha256(text) };
}

/** As `readDisk`, but with litter counted as content: for a copy that must be exact. */
export function exactContent(path: string): Content | null {
  if (!lstatIfExists(path)?.isDirectory()) return readDisk(path).content;
  return readFolder(path, [...walkFolder(path).entries.keys()].filter(holdsLitter)).content;
}

function readFolder(folder: string, shipped: readonly string[], reader?: FileReader): Found {
  const kept = new Set(
    shipped.flatMap((path) =>
      path.split("/").map((_name, index, names) => names.slice(0, index + 1).join("/")),
    ),
  );
  const litter: string[] = [];
  const { entries } = walkFolder(folder, (path, name) => {
    const skip = kept.size === 0 ? isLitter(name) : holdsLitter(path) && !kept.has(path);
    if (skip) litter.push(path);
    return skip;
  });
  const files = [...entries].map(([path, type]): LockedFile => {
    const full = inside(folder, path);
    const file = type === "file" ? ifExists(() => examineFile(full, reader?.(path))) : undefined;
    if (file) return { path, hash: file.hash, mode: isExecutable(file.mode) ? "755" : "644" };
    return { path, hash: type === "link" ? `link to ${readlinkSync(full)}` : type, mode: "644" };
  });
  return { content: folderContent(files), files, litter };
}
