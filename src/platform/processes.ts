// What the system tells of processes by their ids.

import { readFileSync } from "node:fs";
import { hasCode } from "./errors.js";
import { isWindows } from "./paths.js";

type Status = Record<"pid" | "state" | "parent" | "start", string | undefined>;

/** A negative id stands for a process group. */
export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

/** A /proc that was mounted for another pid namespace describes other processes under the same numbers. */
export function hasOwnProc(): boolean {
  return processStatus("self")?.pid === String(process.pid);
}

export function processStatus(pid: string): Status | undefined {
  const line = readSystemFile(`/proc/${pid}/stat`);
  if (line === undefined) return undefined;
  // The program's name, in brackets, may itself hold spaces and brackets.
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
  return { pid: line.split(" ", 1)[0], state: fields[0], parent: fields[1], start: fields[19] };
}

/** On Windows such a path would lead to an ordinary file on the current drive. */
export function readSystemFile(path: string): string | undefined {
  if (isWindows) return undefined;
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}
