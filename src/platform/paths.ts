import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";

export const isWindows = process.platform === "win32";

export function toPosix(path: string): string {
  return isWindows ? path.replaceAll(sep, "/") : path;
}

/** `join`, for a normalised folder and a path that has passed the path rules: it is called for every file. */
export function inside(folder: string, path: string): string {
  return path === "" ? folder : folder + sep + (isWindows ? path.replaceAll("/", sep) : path);
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** With the home folder for a leading `~`. */
export function withHome(path: string): string {
  return path.replace(/^~(?=$|\/)/, () => toPosix(homedir()));
}

export function configHome(): string {
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/** Holds the global scope's files and the user's trust decisions. */
export function userConfigFolder(): string {
  return resolve(process.env.SKILLPM_HOME || join(configHome(), "skillpm"));
}

/** Holds downloads only, so it is always safe to delete. */
export function cacheFolder(): string {
  if (process.env.SKILLPM_HOME) return resolve(process.env.SKILLPM_HOME, "cache");
  return resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "skillpm");
}
