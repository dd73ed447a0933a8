import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hasCode } from "./errors.js";
import { heirIn, setOwner } from "./ownership.js";
import { isWindows, isWithin } from "./paths.js";
import { withPath } from "./system-errors.js";

/** Only "not there" becomes undefined; unreadable is never mistaken for absent. */
export function ifExists<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

export function lstatIfExists(path: string): Stats | undefined {
  return ifExists(() => lstatSync(path, { throwIfNoEntry: false }));
}

export function namesIn(folder: string): string[] {
  return ifExists(() => readdirSync(folder)) ?? [];
}

/** Where a path really leads, even if its end, or the target of a link on the way, does not exist yet. */
export function realPathOf(path: string): string {
  const real = ifExists(() => realpathSync.native(path));
  if (real !== undefined) return real;
  const parent = realPathOf(dirname(path));
  const here = join(parent, basename(path));
  return lstatIfExists(here)?.isSymbolicLink() ? realPathOf(resolve(parent, readlinkSync(here))) : here;
}

/** The folders that must be made for `folder` to exist, outermost first. */
export function missingFolders(folder: string): string[] {
  return lstatIfExists(folder) ? [] : [...missingFolders(dirname(folder)), folder];
}

const chunkBuffer = Buffer.allocUnsafeSlow(256 * 1024);

/** Opening a pipe would otherwise wait for a writer. */
const forReading = constants.O_RDONLY | constants.O_NONBLOCK;

export function withFile<T>(path: string, use: (file: number, stats: Stats) => T): T {
  const file = openSync(path, forReading);
  try {
    return use(file, fstatSync(file));
  } finally {
    closeSync(file);
  }
}

/** Each chunk is valid only during its call: one buffer serves every read. An open file stays open. */
export function readChunks(
  path: string | number,
  onChunk: (chunk: Buffer) => unknown,
  { start = 0, length = Number.POSITIVE_INFINITY } = {},
): void {
  const file = typeof path === "number" ? path : openSync(path, forReading);
  try {
    for (let done = 0; done < length; ) {
      const count = readSync(file, chunkBuffer, 0, Math.min(chunkBuffer.length, length - done), start + done);
      if (count === 0) return;
      onChunk(chunkBuffer.subarray(0, count));
      done += count;
    }
  } finally {
    if (file !== path) closeSync(file);
  }
}

export function readBytes(path: string | number, extent: { start?: number; length: number }): Buffer {
  const chunks: Buffer[] = [];
  readChunks(path, (chunk) => chunks.push(Buffer.from(chunk)), extent);
  return joined(chunks);
}

/** `Buffer.concat`, without its copy of a lone chunk. */
export function joined(chunks: readonly Buffer[]): Buffer {
  return (chunks.length === 1 && chunks[0]) || Buffer.concat(chunks);
}

/** Windows refuses to rename a folder while any file in it is open, and a virus scanner can take seconds. */
const renameDelaysMs = [10, 20, 40, 80, 160, 320, 640, ...Array<number>(isWindows ? 28 : 0).fill(500)];

/** Renames, riding out the moments in which a virus scanner or indexer holds a path. */
export function move(from: string, to: string): void {
  for (const delay of renameDelaysMs) {
    try {
      return renameSync(from, to);
    } catch (error) {
      if (!hasCode(error, "EPERM", "EBUSY", ...(isWindows ? ["EACCES"] : []))) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay);
    }
  }
  renameSync(from, to);
}

export function makeFolder(path: string): void {
  let first: string | undefined;
  try {
    first = mkdirSync(path, { recursive: true });
  } catch (error) {
    // Node reports a read-only or full disk as ENOENT here, so the first folder is tried alone for the real cause.
    const [outermost] = hasCode(error, "ENOENT") ? missingFolders(path) : [];
    if (outermost === undefined) throw error;
    mkdirSync(outermost);
    return makeFolder(path);
  }
  const heir = first === undefined ? undefined : heirIn(dirname(first));
  if (first === undefined || !heir) return;
  for (let made = resolve(path); isWithin(resolve(first), made); made = dirname(made)) setOwner(made, heir);
}

/** Deletes all that can be deleted, read-only folders included, and throws if anything is left. */
export function removeTree(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    const stats = lstatIfExists(path);
    // Node takes a file that it may not delete for a folder, and then reports ENOTDIR.
    if (!hasCode(error, "EACCES", "EPERM", "ENOTDIR") || !stats) throw error;
    if (!stats.isDirectory()) return unlinkSync(path);
    if (stats.uid === process.geteuid?.()) chmodSync(path, 0o700);
    const failures = namesIn(path).flatMap((name) => {
      try {
        removeTree(join(path, name));
        return [];
      } catch (failure) {
        return [failure];
      }
    });
    if (failures.length > 0) throw failures[0];
    rmdirSync(path);
  }
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR", "ENOTEMPTY", "EEXIST")) throw error;
  }
}

/** Removes a folder that is no longer needed. One that is in use, is a mount or may not be removed can stay. */
export function dropIfUnused(folder: string, triesLeft = 1): void {
  try {
    removeIfEmpty(folder);
  } catch (error) {
    if (!hasCode(error, "EBUSY", "EACCES", "EPERM", "EROFS")) throw error;
    if (triesLeft > 0) dropIfUnused(folder, triesLeft - 1);
  }
}

/** Writes a new file of skillpm's own. */
export function writeFile(path: string, content: string | Buffer, mode?: number): void {
  try {
    writeFileSync(path, content, { mode });
  } catch (error) {
    throw withPath(error, path);
  }
  const heir = heirIn(dirname(path));
  if (heir) setOwner(path, heir);
}
