import { lstatSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { lstatIfExists, missingFolders } from "./files.js";
import { sha256 } from "./hash.js";

/** A moment by one file system's own clock, which may be coarser than this machine's, or another machine's. */
export interface Moment {
  device: number;
  timeMs: number;
}

/** The coarsest times that a file system in use keeps, which are FAT's. */
const coarsestTickMs = 2_000;

/** A hash of the size, times, inode and mode of these paths. A path may be missing. */
export function stampOf(
  paths: readonly string[],
  see?: (path: string, stats: Stats | undefined) => void,
): string {
  const numbers = new Float64Array(5 * paths.length);
  let at = 0;
  for (const path of paths) {
    const stats = lstatIfExists(path);
    see?.(path, stats);
    if (stats) {
      numbers[at] = stats.size;
      numbers[at + 1] = stats.mtimeMs;
      // A program can put the mtime back after an edit, but not the ctime.
      numbers[at + 2] = stats.ctimeMs;
      numbers[at + 3] = stats.ino;
      numbers[at + 4] = stats.mode;
    }
    at += 5;
  }
  return sha256(new Uint8Array(numbers.buffer));
}

/**
 * A stamp that may stand for what was read from these paths after `since`, or undefined if any has changed
 * since then. That includes a change in the very same tick of the clock, because a second edit within that
 * tick would leave the same stamp.
 */
export function settledStampOf(paths: readonly string[], since: Moment): string | undefined {
  let isSettled = true;
  const stamp = stampOf(paths, (path, stats) => {
    // The folder above a missing path shows when the path went away.
    const { dev, mtimeMs, ctimeMs } = stats ?? lstatSync(dirname(missingFolders(path)[0] ?? path));
    isSettled &&= Math.max(mtimeMs, ctimeMs) < since.timeMs - (dev === since.device ? 0 : coarsestTickMs);
  });
  return isSettled ? stamp : undefined;
}

/** When a path last changed, which is no later than now. */
export function lastChangeOf(path: string): Moment {
  const { dev, ctimeMs } = lstatSync(path);
  return { device: dev, timeMs: ctimeMs };
}

/** Now, for a caller that has written nothing from which to read a file system's clock. */
export function wallClock(): Moment {
  return { device: Number.NaN, timeMs: Date.now() };
}
