// Who owns what skillpm writes, and who may read it.

import { chmodSync, existsSync, lchownSync, lstatSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode } from "./errors.js";
import { isWindows } from "./paths.js";

export type Ownership = Pick<Stats, "uid" | "gid">;

/** Gives false if this user may not give the file away, or the file system has no such owner. */
export function setOwner(path: string, { uid, gid }: Ownership): boolean {
  try {
    lchownSync(path, uid, gid);
    return true;
  } catch (error) {
    if (hasCode(error, "EPERM", "EINVAL", "ENOTSUP", "ENOSYS")) return false;
    throw error;
  }
}

/**
 * Who must be given what this process makes in a folder. That is the folder's owner if root works in another user's
 * folder, or else one run with sudo would lock that user out.
 */
export function heirIn(folder: string): Ownership | undefined {
  if (process.geteuid?.() !== 0) return undefined;
  if (!existsSync(folder)) return dirname(folder) === folder ? undefined : heirIn(dirname(folder));
  const stats = statSync(folder);
  return stats.uid === 0 ? undefined : stats;
}

/** Gives a new file the owner and the mode of the one that it replaces. The owner goes first, as it can clear bits. */
export function copyAttributes(old: Stats, path: string): void {
  if (!hasOwner(lstatSync(path), old)) setOwner(path, old);
  chmodSync(path, old.mode);
}

export function hasOwner(stats: Stats, { uid, gid }: Ownership): boolean {
  return stats.uid === uid && stats.gid === gid;
}

/** Keeps out of a folder whoever is kept out of `model`, before a copy of a file from there is put into it. */
export function closeLike(folder: string, model: string): void {
  const [{ mode }, allowed] = [statSync(folder), statSync(model, { throwIfNoEntry: false })?.mode ?? 0o777];
  const barred = (allowed & 0o010 ? 0 : 0o070) | (allowed & 0o001 ? 0 : 0o007);
  if (!isWindows && mode & barred) chmodSync(folder, mode & ~barred);
}
