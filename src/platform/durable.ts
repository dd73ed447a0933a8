import { chmodSync, copyFileSync, lstatSync, promises, statfsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { groupBy, mapConcurrently } from "./collections.js";
import { lstatIfExists, makeFolder, move, removeTree, writeFile } from "./files.js";
import { walkFolder } from "./folder-tree.js";
import { copyAttributes, heirIn, setOwner } from "./ownership.js";
import { inside, isWindows } from "./paths.js";
import { withPath } from "./system-errors.js";

const isMacOs = process.platform === "darwin";

/** Below this, flushing each file is quick, and does not wait for what other programs have written. */
const manyFiles = 100;

/** On macOS each flush waits for the whole drive, so there even a few are too many. */
const manyFilesOnMacOs = 5;

/** ext4, XFS, Btrfs, F2FS, overlayfs and tmpfs. On others, such as FUSE, `syncfs` promises less than `fsync`. */
const syncedAsAWhole = new Set([0xef53, 0x58465342, 0x9123683e, 0xf2f52010, 0x794c7630, 0x01021994]);

/** Makes files' bytes and folders' entries survive a power cut. */
export async function flush(paths: Iterable<string>): Promise<void> {
  const all = [...new Set(paths)];
  await mapConcurrently(isMacOs ? withOneFolderEach(all) : all, 32, (path) =>
    isWindows ? flushOnWindows(path) : flushOne(path, "r"),
  );
}

async function flushOne(path: string, flags: "r" | "r+"): Promise<void> {
  const handle = await promises.open(path, flags);
  try {
    await handle.sync();
  } catch (error) {
    throw withPath(error, path);
  } finally {
    await handle.close();
  }
}

/** Windows cannot open a folder, and flushes only what is open for writing, which a read-only file cannot be. */
async function flushOnWindows(path: string): Promise<void> {
  const stats = lstatSync(path);
  if (stats.isDirectory()) return;
  if (stats.mode & 0o200) return flushOne(path, "r+");
  chmodSync(path, stats.mode | 0o200);
  await flushOne(path, "r+").finally(() => chmodSync(path, stats.mode));
}

/**
 * On macOS every flush commits all of the volume's changes of names, and empties the drive's cache. So one folder
 * stands for all on its volume.
 */
function withOneFolderEach(paths: readonly string[]): string[] {
  const groups = groupBy(paths, (path) => {
    const stats = lstatSync(path);
    return stats.isDirectory() ? String(stats.dev) : path;
  });
  return [...groups.values()].map(([first]) => first);
}

/**
 * Replaces a file by one rename of flushed bytes, and keeps its owner and mode. A crash leaves the old file or the
 * new one, and perhaps a stray file in `scratchFolder`. The caller flushes the file's folder.
 */
export async function replaceFile(
  path: string,
  content: string | Buffer | { copyOf: string },
  scratchFolder: string,
): Promise<void> {
  const scratch = join(scratchFolder, `${crypto.randomUUID()}.tmp`);
  makeFolder(scratchFolder);
  try {
    const old = [lstatIfExists(path)].find((stats) => stats?.isFile());
    if (typeof content === "string" || Buffer.isBuffer(content)) writeFile(scratch, content, old?.mode);
    else copyFileSync(content.copyOf, scratch);
    const heir = heirIn(dirname(path));
    if (old) copyAttributes(old, scratch);
    else if (heir) setOwner(scratch, heir);
    await flush([scratch]);
    move(scratch, path);
  } catch (error) {
    removeTree(scratch);
    throw error;
  }
}

/** Every regular file and folder at or below a path: flushing these makes all of it durable. */
export function flushablePaths(path: string): string[] {
  const stats = lstatIfExists(path);
  if (!stats?.isDirectory()) return stats?.isFile() ? [path] : [];
  const { entries, folders } = walkFolder(path);
  const files = [...entries].flatMap(([below, type]) => (type === "file" ? below : []));
  return [...files, ...folders].map((below) => inside(path, below));
}

interface Written {
  /** To be flushed with all that is in them. */
  trees: readonly string[];
  /** To be flushed by themselves. */
  paths: readonly string[];
  /** A folder on each file system that any of these is on. */
  places: readonly string[];
  fileCount: number;
}

/** Makes all that was written survive a power cut. For thousands of files, one `syncfs` is many times faster. */
export async function flushWritten({ trees, paths, places, fileCount }: Written): Promise<void> {
  if (fileCount >= manyFiles && (await syncFileSystems(places))) return;
  const all = [...new Set([...paths, ...trees.flatMap(flushablePaths)])];
  const isMany = isMacOs && all.filter((path) => statSync(path).isFile()).length >= manyFilesOnMacOs;
  // The `sync` of macOS only hands the bytes to the drive. One flush on each volume then makes the drive keep them.
  await flush(isMany && (await runSync([])) ? places : all);
}

/**
 * Runs `work` while the disk already writes out the many files that are in `folder`, so that the flush which must
 * still follow has little left to wait for.
 */
export async function whileFlushing<T>(
  folder: string,
  fileCount: number,
  work: () => Promise<T>,
): Promise<T> {
  if (fileCount < manyFiles) return work();
  // Both must have ended before the caller cleans up, and a failed write is reported only to the first flush.
  const [flushed, worked] = await Promise.allSettled([syncFileSystems([folder]), setImmediate().then(work)]);
  if (worked.status === "rejected") throw worked.reason;
  if (flushed.status === "rejected") throw flushed.reason;
  return worked.value;
}

/** Node has no `syncfs`, so this takes `sync -f`. False if that cannot be had here. */
async function syncFileSystems(places: readonly string[]): Promise<boolean> {
  if (process.platform !== "linux") return false;
  if (!places.every((place) => syncedAsAWhole.has(statfsSync(place).type))) return false;
  const each = [...groupBy(places, (place) => String(statSync(place).dev)).values()].map(([first]) => first);
  return runSync(["-f", ...each]);
}

async function runSync(args: readonly string[]): Promise<boolean> {
  if (!lstatIfExists("/bin/sync")) return false;
  const { runChild } = await import("./child-process.js");
  let said = "";
  const { failure } = await runChild(["/bin/sync", ...args], {
    env: {},
    onStderr: (text) => (said += text),
  });
  if (failure === undefined || /option|usage/i.test(said)) return failure === undefined;
  // The kernel reports a failed write once, so flushing again could wrongly succeed.
  throw Object.assign(new Error(`Could not flush to disk: ${said.trim() || `sync ${failure}`}`), {
    syscall: "syncfs",
  });
}
