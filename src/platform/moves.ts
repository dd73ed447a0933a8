// The ways to put a folder or a file in place where one rename cannot. Neither is atomic, so each says what a crash
// leaves, and how that is mended.

import {
  chmodSync,
  closeSync,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { flush } from "./durable.js";
import { hasCode } from "./errors.js";
import { lstatIfExists, move, removeIfEmpty } from "./files.js";
import { walkFolder } from "./folder-tree.js";
import { hasOwner, type Ownership, setOwner } from "./ownership.js";
import { inside } from "./paths.js";
import { withPath } from "./system-errors.js";

/**
 * Renames a file or a folder. An overlay cannot rename a folder of a lower layer, so that goes file by file to `via`,
 * and from there in one rename. A crash leaves each file in `from` or in `via`, and `pour(via, from)` undoes it.
 */
export async function moveWhole(from: string, to: string, via: string): Promise<void> {
  try {
    moveEvenIfReadOnly(from, to);
  } catch (error) {
    if (!hasCode(error, "EXDEV") || !lstatSync(from).isDirectory()) throw error;
    await pour(from, via);
    moveEvenIfReadOnly(via, to);
  }
}

/** A folder must itself be writable to get another parent. */
export function moveEvenIfReadOnly(from: string, to: string): void {
  try {
    move(from, to);
  } catch (error) {
    const mode = hasCode(error, "EACCES") ? unlock(from) : undefined;
    if (mode === undefined) throw error;
    try {
      move(from, to);
    } finally {
      chmodSync(lstatIfExists(from) ? from : to, mode);
    }
  }
}

/** Makes this user's own read-only folder writable, and gives the mode that it had. */
function unlock(folder: string): number | undefined {
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.mode & 0o200 || stats.uid !== process.geteuid?.()) return undefined;
  chmodSync(folder, stats.mode | 0o200);
  return stats.mode;
}

/**
 * Moves all that is in a folder, file by file, and removes the folder. It can be stopped anywhere and run again, in
 * either direction. A file whose place in `to` is taken stays in `from`.
 */
export async function pour(from: string, to: string): Promise<void> {
  const { entries, folders } = walkFolder(from);
  const [sources, made] = [folders.map((one) => inside(from, one)), folders.map((one) => inside(to, one))];
  for (const folder of folders.filter((one) => !lstatIfExists(inside(to, one)))) {
    const stats = lstatSync(inside(from, folder));
    mkdirSync(inside(to, folder), { mode: stats.mode | 0o700 });
    if (!hasOwner(lstatSync(inside(to, folder)), stats)) setOwner(inside(to, folder), stats);
    chmodSync(inside(to, folder), stats.mode | 0o700);
  }
  // The new folders are flushed first, or a power cut could lose them along with the files that were moved in.
  await flush([dirname(to), ...made]);
  // A crash leaves a read-only folder writable, and loses nothing else.
  const readOnly = folders.flatMap((folder) => {
    const [source, target] = [unlock(inside(from, folder)), unlock(inside(to, folder))];
    const mode = target ?? source;
    return mode === undefined ? [] : { folder, mode };
  });
  try {
    for (const path of entries.keys())
      if (!lstatIfExists(inside(to, path))) move(inside(from, path), inside(to, path));
    await flush([...made, ...sources]);
    for (const folder of sources.toReversed()) removeIfEmpty(folder);
  } finally {
    for (const { folder, mode } of readOnly)
      for (const path of [inside(from, folder), inside(to, folder)])
        if (lstatIfExists(path)?.uid === process.geteuid?.()) chmodSync(path, mode);
  }
}

/**
 * Gives a file the bytes of `source`, in place, and flushes it. A crash can leave a mixture of the old bytes and the
 * new. The file is cut last, so it is never empty, and its old bytes always fit again on a full disk.
 */
export async function rewrite(file: string, source: string): Promise<void> {
  const bytes = readFileSync(source);
  const open = openSync(file, "r+");
  try {
    writeFileSync(open, bytes);
    ftruncateSync(open, bytes.length);
  } catch (error) {
    throw withPath(error, file);
  } finally {
    closeSync(open);
  }
  await flush([file]);
}

/** Whether a file is what a `rewrite` between these two could have left, and so holds nobody's edit. */
export function isMixtureOf(file: string, first: string, second: string): boolean {
  if (![file, first, second].every((path) => lstatIfExists(path)?.isFile())) return false;
  const [now, one, other] = [readFileSync(file), readFileSync(first), readFileSync(second)];
  if (now.length < Math.min(one.length, other.length) || now.length > Math.max(one.length, other.length))
    return false;
  // After a power cut, a part that was added to a file can read as zeros.
  return now.every((byte, at) => byte === one[at] || byte === other[at] || byte === 0);
}

/** Gives a new file, link or folder, with all that is in it, to its heir if it has one. */
export function handOver(path: string, heir: Ownership | undefined): void {
  if (!heir) return;
  const tree = lstatSync(path).isDirectory() ? walkFolder(path) : undefined;
  for (const below of tree ? [...tree.entries.keys(), ...tree.folders] : [""])
    setOwner(inside(path, below), heir);
}
