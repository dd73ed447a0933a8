import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  promises,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { mapConcurrently } from "./collections.js";
import { hasCode } from "./errors.js";
import { isWindows } from "./paths.js";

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

const renameDelaysMs = [10, 20, 40, 80, 160, 320, 640];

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
  mkdirSync(path, { recursive: true });
}

export function removeTree(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR", "ENOTEMPTY", "EEXIST")) throw error;
  }
}

/** Makes files' bytes and folders' entries survive a power cut. */
export async function flush(paths: Iterable<string>): Promise<void> {
  await mapConcurrently(new Set(paths), 32, async (path) => {
    // Windows cannot open a folder, and flushes only what is open for writing.
    if (isWindows && lstatIfExists(path)?.isDirectory()) return;
    const handle = await promises.open(path, isWindows ? "r+" : "r");
    try {
      await handle.sync();
    } finally {
      await handle.close();
    }
  });
}

/**
 * Replaces a file by one rename of flushed bytes. A crash leaves the old file or the new one, and
 * perhaps a stray file in `scratchFolder`. The caller flushes the file's folder.
 */
export async function replaceFile(
  path: string,
  content: string | { copyOf: string },
  scratchFolder: string,
  mode?: number,
): Promise<void> {
  const scratch = join(scratchFolder, `${crypto.randomUUID()}.tmp`);
  makeFolder(scratchFolder);
  try {
    if (typeof content === "string") writeFileSync(scratch, content, { mode });
    else copyFileSync(content.copyOf, scratch);
    if (mode !== undefined) chmodSync(scratch, mode);
    await flush([scratch]);
    move(scratch, path);
  } catch (error) {
    removeTree(scratch);
    throw error;
  }
}
