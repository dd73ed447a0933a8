import { readlinkSync } from "node:fs";
import { digestOf } from "../../manifest/digest.js";
import { holdsLitter, isDesktopLitter } from "../../manifest/names.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { keepsModes } from "../../platform/disk-traits.js";
import { hasCode } from "../../platform/errors.js";
import { ifExists, lstatIfExists } from "../../platform/files.js";
import { isExecutable, walkFolder } from "../../platform/folder-tree.js";
import { examineFile, sha256 } from "../../platform/hash.js";
import { inside, toPosix } from "../../platform/paths.js";
import type { Sink } from "../../platform/tree.js";

/** What a path holds now. */
export interface Found {
  /** Null if nothing is there. */
  content: Content | null;
  /** A folder's files, with those that are `irregular`. */
  files: LockedFile[];
  /** The links, devices and unreadable folders in a folder. A description stands in for the hash of each. */
  irregular: ReadonlySet<string>;
  /** A folder's subfolders. */
  folders: string[];
  /** Litter in a folder, which is neither hashed nor entered. */
  litter: string[];
}

/** Given the path of a file within a folder, gives a sink that receives the file's bytes as they are hashed. */
export type FileReader = (path: string) => Sink;

const none: ReadonlySet<string> = new Set();

/** A `Found` for a path of which nothing but the content is of interest. */
export function foundAs(content: Content | null): Found {
  return { content, files: [], irregular: none, folders: [], litter: [] };
}

/** Hashes every byte at a path. `expected` says which files only look like litter, and belong to the package. */
export function readDisk(path: string, expected?: Content | null, reader?: FileReader): Found {
  const stats = lstatIfExists(path);
  if (!stats) return foundAs(null);
  if (stats.isDirectory()) return readFolder(path, shippedLitter(expected), reader);
  if (stats.isSymbolicLink()) return foundAs({ type: "link", target: toPosix(readlinkSync(path)) });
  return foundAs({ type: "file", hash: stats.isFile() ? examineFile(path).hash : sha256("not a file") });
}

export function holds(path: string, content: Content | null): boolean {
  const { content: found, litter } = readDisk(path, content);
  if (sameContent(found, content)) return true;
  // The release 0.1.0 counted these as files, so the digests in its journals cover them and its lists of litter do not.
  const counted = litter.filter(isDesktopLitter);
  return (
    counted.length > 0 &&
    sameContent(readFolder(path, [...shippedLitter(content), ...counted]).content, content)
  );
}

/** A general deep comparison is many times slower, and a change makes this one several times for every path. */
export function sameContent(left: Content | null | undefined, right: Content | null | undefined): boolean {
  if (!left || !right) return !left && !right;
  switch (left.type) {
    // The litter that a folder ships follows from its files, and so from its digest.
    case "folder":
      return right.type === "folder" && left.digest === right.digest;
    case "link":
      return right.type === "link" && left.target === right.target;
    case "file":
      return right.type === "file" && left.hash === right.hash;
    case "entry":
      return right.type === "entry" && left.hashes.join() === right.hashes.join();
  }
}

export function shippedLitter(content: Content | null | undefined): readonly string[] {
  return (content?.type === "folder" && content.litter) || [];
}

export function folderContent(files: readonly LockedFile[]): Content {
  const litter = files
    .map(({ path }) => path)
    .filter((path) => holdsLitter(path))
    .toSorted();
  const digest = digestOf(keepsModes ? files : files.map((file) => ({ ...file, mode: "644" })));
  return litter.length > 0 ? { type: "folder", digest, litter } : { type: "folder", digest };
}

export function textContent(text: string | null): Content | null {
  return text === null ? null : { type: "file", hash: sha256(text) };
}

/** As `readDisk`, but with litter counted as content: for a copy that must be exact. */
export function exactContent(path: string): Content | null {
  if (!lstatIfExists(path)?.isDirectory()) return readDisk(path).content;
  return readFolder(
    path,
    [...walkFolder(path).entries.keys()].filter((one) => holdsLitter(one)),
  ).content;
}

/** A file that another user left in a package is a difference to report, and must not stop every command. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return ifExists(read);
  } catch (error) {
    if (hasCode(error, "EACCES")) return undefined;
    throw error;
  }
}

function readFolder(folder: string, shipped: readonly string[], reader?: FileReader): Found {
  const kept = new Set(
    shipped.flatMap((path) =>
      path
        .normalize()
        .split("/")
        .map((_name, index, names) => names.slice(0, index + 1).join("/")),
    ),
  );
  const litter: string[] = [];
  const { entries, folders } = walkFolder(folder, (path, _name, isFile) => {
    const skip = holdsLitter(path, isFile) && !kept.has(path.normalize());
    if (skip) litter.push(path);
    return skip;
  });
  const irregular = new Set<string>();
  const files = [...entries].map(([path, type]): LockedFile => {
    const full = inside(folder, path);
    const file = type === "file" ? ifReadable(() => examineFile(full, reader?.(path))) : undefined;
    if (file) return { path, hash: file.hash, mode: isExecutable(file.mode) ? "755" : "644" };
    irregular.add(path);
    // This text goes into the folder's digest, which journals store, so it must not change.
    return { path, hash: type === "link" ? `link to ${readlinkSync(full)}` : type, mode: "644" };
  });
  return { content: folderContent(files), files, irregular, folders: folders.slice(1), litter };
}
