import { join, sep } from "node:path";
import { absolutePath, environment, homeFolder } from "./invocation.js";

export const isWindows = process.platform === "win32";

export function toPosix(path: string): string {
  return isWindows ? path.replaceAll(sep, "/") : path;
}

/**
 * A cheaper `join` for the loops over every file. The folder must be normalised, and the path must have
 * passed the path rules.
 */
export function inside(folder: string, path: string): string {
  return path === "" ? folder : folder + sep + (isWindows ? path.replaceAll("/", sep) : path);
}

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Replaces a leading `~` with the home folder. */
export function withHome(path: string): string {
  return path.replace(/^~(?=$|\/)/, () => toPosix(homeFolder()));
}

export function configHome(): string {
  return environment().XDG_CONFIG_HOME || join(homeFolder(), ".config");
}

/** Holds the global scope's files and the user's trust decisions. */
export function userConfigFolder(): string {
  return absolutePath(environment().SKILLPM_HOME || join(configHome(), "skillpm"));
}

/** Holds only downloads, indexes and compiled code, so it is always safe to delete. */
export function cacheFolder(): string {
  const { SKILLPM_HOME, XDG_CACHE_HOME } = environment();
  if (SKILLPM_HOME) return absolutePath(SKILLPM_HOME, "cache");
  return absolutePath(XDG_CACHE_HOME || join(homeFolder(), ".cache"), "skillpm");
}
