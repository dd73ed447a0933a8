import { existsSync, mkdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "../platform/paths.js";

/**
 * Makes the folder in which Node may keep the code that it compiles, or gives undefined if there is no safe one.
 * Node runs what it finds there, so no other user may be able to write it. That rules out Node's own default,
 * which is in the shared temporary folder.
 */
export function compileCacheFolder(): string | undefined {
  const folder = join(cacheFolder(), "compiled");
  const user = process.geteuid?.();
  try {
    let nearest = folder;
    while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
    // Under sudo, a folder made in the caller's home would belong to root, and would break the caller's cache.
    if (user !== undefined && statSync(nearest).uid !== user) return undefined;
    if (nearest !== folder) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const real = realpathSync.native(folder);
    // Windows has no owner or mode to check. There, a home folder is closed to other users by default.
    return user === undefined || isPrivate(real, user) ? real : undefined;
  } catch {
    // The cache only saves time, so a read-only home or a full disk is no reason to fail.
    return undefined;
  }
}

/** Whether only this user can enter the folder, and no other user can put another folder in its place. */
function isPrivate(folder: string, user: number): boolean {
  const { uid, mode } = statSync(folder);
  if (uid !== user || (mode & 0o077) !== 0) return false;
  for (let path = folder; path !== dirname(path); path = dirname(path))
    if (!protectsEntries(statSync(dirname(path)), user)) return false;
  return true;
}

function protectsEntries({ uid, gid, mode }: Stats, user: number): boolean {
  // Many systems give each user a group of the same number, and let that group write by default.
  const writableByOthers = mode & (gid === user ? 0o002 : 0o022);
  // In a sticky folder, such as /tmp, only the owner of an entry can rename it.
  const isSticky = mode & 0o1000;
  return (uid === user || uid === 0) && (!writableByOthers || isSticky !== 0);
}
