// Where downloads are kept when the user's own cache cannot take them: in a container without a writable home,
// or after a run as root has left its own folders there.

import { accessSync, constants, lstatSync, mkdirSync, mkdtempSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { hasCode, messageOf, SkillpmError, unlessRefused } from "./errors.js";
import { removeTree } from "./files.js";
import { temporaryFolder } from "./invocation.js";
import { cacheFolder } from "./paths.js";

/** Whether this user can make entries in a folder, or can make the folder if it is not there. */
export function canWriteIn(folder: string): boolean {
  return (
    unlessRefused(() => {
      if (!lstatSync(folder, { throwIfNoEntry: false }))
        return dirname(folder) !== folder && canWriteIn(dirname(folder));
      accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
      return statSync(folder).isDirectory();
    }) ?? false
  );
}

/** Whether this user owns a path. Windows has no owner to compare, and closes each home folder by default. */
export function isOwn(path: string): boolean {
  const user = process.geteuid?.();
  return user === undefined || (lstatSync(path, { throwIfNoEntry: false })?.uid ?? user) === user;
}

/** The folders that stand in for a spare cache whose name is taken, each for as long as this process lives. */
const standIns = new Map<string, string>();

/** The second cache, in the temporary folder. No other user can enter it. */
export function spareCacheFolder(): string {
  const folder = sparePath();
  try {
    const standIn = standIns.get(folder);
    if (standIn !== undefined) return standIn;
    try {
      mkdirSync(folder, { mode: 0o700 });
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
    }
    if (isPrivate(folder)) return folder;
    // Anyone can take a name in the temporary folder, and git would obey the settings that they put there.
    const made = mkdtempSync(`${folder}-`);
    standIns.set(folder, made);
    if (standIns.size === 1) process.once("exit", () => standIns.forEach((one) => removeTree(one)));
    return made;
  } catch (error) {
    throw new SkillpmError(
      "io",
      `There is no place for downloads: ${cacheFolder()} cannot be written, nor can the temporary folder (${messageOf(error)}).`,
      "Set SKILLPM_HOME or TMPDIR to a folder that you can write.",
      error,
    );
  }
}

/** The caches that may hold something already. */
export function cachesToRead(): string[] {
  const spare = standIns.get(sparePath()) ?? sparePath();
  return unlessRefused(() => isPrivate(spare)) ? [cacheFolder(), spare] : [cacheFolder()];
}

function sparePath(): string {
  return join(temporaryFolder(), `skillpm-cache-${process.geteuid?.() ?? "user"}`);
}

function isPrivate(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return false;
  return process.geteuid === undefined || (isOwn(folder) && (stats.mode & 0o077) === 0);
}
