import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode } from "./errors.js";
import { ifExists, lstatIfExists } from "./files.js";
import { hasOwner } from "./ownership.js";

/** The mounts as they were when this was read. A rename cannot cross them, even where they share a device. */
export interface Mounts {
  /** A name for the mount that a real path is on, or would be made on. */
  of(path: string): string;
  /** The mount point at or below a real path, if there is one. */
  within(path: string): string | undefined;
}

export function readMounts(): Mounts {
  const points = new Set(mountPoints());
  const holders = new Map<string, string>();
  for (const point of points)
    for (let path = point; path !== dirname(path); path = dirname(path)) holders.set(path, point);
  const pointOf = (path: string): string =>
    points.has(path) || dirname(path) === path ? path : pointOf(dirname(path));
  // On an overlay, files show the device of their layer, and only folders show the mount's.
  const deviceOf = (path: string): number => {
    const stats = lstatIfExists(path);
    return stats?.isDirectory() ? stats.dev : deviceOf(dirname(path));
  };
  return { of: (path) => `${deviceOf(path)} ${pointOf(path)}`, within: (path) => holders.get(path) };
}

/** Only Linux has bind mounts. Elsewhere the device tells mounts apart. */
function mountPoints(): string[] {
  if (process.platform !== "linux") return [];
  const table = ifExists(() => readFileSync("/proc/self/mountinfo", "utf8")) ?? "";
  const unescaped = (text: string) =>
    text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return table.split("\n").flatMap((line) => unescaped(line.split(" ")[4] ?? "") || []);
}

export function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch (error) {
    if (hasCode(error, "EACCES", "EPERM", "EROFS")) return false;
    throw error;
  }
}

/** Whether a file's name is fixed, so that it can only be written in place: it is a mount, or its folder is read-only. */
export function isFixedInPlace(file: string, mounts: Mounts): boolean {
  return mounts.within(file) !== undefined || !isWritable(dirname(file));
}

/** Whether one rename can replace `file` by `successor`, and would not take the file from its owner. */
export function canRenameOver(successor: string, file: string, mounts: Mounts): boolean {
  if (isFixedInPlace(file, mounts) || mounts.of(successor) !== mounts.of(file)) return false;
  return hasOwner(statSync(successor), statSync(file)) || !isWritable(file);
}
