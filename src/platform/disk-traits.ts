// What this system's disks cannot hold, and what git writes in its place.

import { basename, dirname, join, resolve } from "node:path";
import { lstatIfExists, namesIn, readBytes, realPathOf } from "./files.js";
import { isWindows } from "./paths.js";

/** Whether a file can have an executable bit. */
export const keepsModes = !isWindows;

/** Whether any user can make a link. On Windows that takes a privilege, which most users lack. */
export const makesLinks = !isWindows;

/**
 * The path with each name spelled as the disk has it. An accented name has two Unicode forms. Git on macOS swaps one
 * for the other as it commits, and other systems then take the two for different names.
 */
export function spelledOnDisk(path: string): string {
  if (/^[ -~]*$/.test(path) || dirname(path) === path || lstatIfExists(path)) return path;
  const [parent, name] = [spelledOnDisk(dirname(path)), basename(path)];
  const twin = lstatIfExists(join(parent, name))
    ? undefined
    : namesIn(parent).find((one) => one.normalize() === name.normalize());
  return join(parent, twin ?? name);
}

const longestTarget = 1024;

/** On a system without links, git writes each as a file that holds only the target. Gives that, if this can be one. */
export function textLinkAt(path: string): string | undefined {
  const stats = makesLinks ? undefined : lstatIfExists(path);
  if (!stats?.isFile() || stats.size > longestTarget) return undefined;
  const text = readBytes(path, { length: longestTarget }).toString();
  return /^(?!\/)[^\p{Cc}<>:"|?*\\]+$/u.test(text) ? text : undefined;
}

/** Whether a link that is only text lies on the way to a folder, so that no program can get there. */
export function passesTextLink(folder: string): boolean {
  return !makesLinks && realFolderInCheckout(folder) !== realPathOf(folder);
}

/** The file that a link which is only text stands for, or else the path itself. */
export function linkedFileInCheckout(path: string): string {
  const target = textLinkAt(path);
  const linked = target === undefined ? undefined : resolve(dirname(path), target);
  return linked !== undefined && lstatIfExists(linked)?.isFile() ? linked : path;
}

/** Where a folder's path leads in a checkout that has links. Unlike `realPathOf`, it also follows those that are text. */
export function realFolderInCheckout(path: string, hopsLeft = 8): string {
  if (makesLinks || hopsLeft === 0 || dirname(path) === path || lstatIfExists(path)?.isDirectory())
    return realPathOf(path);
  const here = join(realFolderInCheckout(dirname(path), hopsLeft), basename(path));
  const target = textLinkAt(here);
  if (target === undefined) return realPathOf(here);
  const linked = resolve(dirname(here), target);
  // One word that names nothing is more likely a file of the user's than a link.
  return target.includes("/") || lstatIfExists(linked) ? realFolderInCheckout(linked, hopsLeft - 1) : here;
}
