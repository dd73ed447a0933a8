import { statSync } from "node:fs";
import { isWindows } from "./paths.js";

/** The two kinds of system that a hook's or a server's command can be written for, as messages name them. */
export type SystemFamily = "Windows" | "Linux and macOS";

export const thisSystem: SystemFamily = isWindows ? "Windows" : "Linux and macOS";

/** Whether other users have any right to a file. Windows keeps that in lists which Node cannot read, so it says no. */
export function isOpenToOthers(file: string): boolean {
  return !isWindows && (statSync(file).mode & 0o077) !== 0;
}
