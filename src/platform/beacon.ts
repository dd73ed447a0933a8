// Where there is no /proc, a pid proves little: the system reuses it, and a Mac's host name follows the network. A
// beacon is a file on this machine's own disk that one process keeps open in a way that others can test. That it is
// there shows that the process ran on this machine, and the kernel lets go of it when the process ends for any reason.

import { randomInt } from "node:crypto";
import { closeSync, constants, fchmodSync, lstatSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "./errors.js";
import { temporaryFolder } from "./invocation.js";
import { isWindows } from "./paths.js";

export interface Beacon {
  /** Digits, since it takes the place of the start time in an owner's name. */
  id: string;
  putOut(): void;
}

/** libuv's UV_FS_O_EXLOCK, with which Windows shares the file with nobody. Node passes it on, but has no name for it. */
const unshared = 0x1000_0000;

/** Unlike /tmp, /var/tmp outlasts a restart, and unlike the home folder it is never shared with another machine. */
function pathOf(id: string): string {
  return join(isWindows ? temporaryFolder() : "/var/tmp", `skillpm-${id}.beacon`);
}

/** Undefined if none can be had, as in a sandbox. The owner is then judged by its pid and heartbeat. */
export async function lightBeacon(): Promise<Beacon | undefined> {
  const id = String(randomInt(1, 2 ** 48));
  const path = pathOf(id);
  let file: number | undefined;
  const putOut = () => {
    if (file !== undefined) closeSync(file);
    file = undefined;
    removeBeacon(id);
  };
  try {
    file = isWindows
      ? openSync(path, constants.O_CREAT | constants.O_EXCL | constants.O_RDWR | unshared)
      : await openPipe(path);
    // Any user may open it for writing, which is how a pipe is tested.
    if (!isWindows) fchmodSync(file, 0o622);
    if (isLit(id)) return { id, putOut };
  } catch {
    // The lock works without one.
  }
  putOut();
  return undefined;
}

/** Node cannot make a named pipe. */
async function openPipe(path: string): Promise<number> {
  const { execFileSync } = await import("node:child_process");
  execFileSync("/usr/bin/mkfifo", [path], { stdio: "ignore" });
  return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
}

/** Whether the beacon's process still runs, or undefined if this machine has no such beacon. */
export function isLit(id: string): boolean | undefined {
  const path = pathOf(id);
  try {
    if (!isWindows && !lstatSync(path).isFIFO()) return undefined;
    // A pipe opens only while it has a reader. A file on Windows opens only once its holder has gone.
    closeSync(openSync(path, isWindows ? "r" : constants.O_WRONLY | constants.O_NONBLOCK));
    return !isWindows;
  } catch (error) {
    return hasCode(error, isWindows ? "EBUSY" : "ENXIO") ? isWindows : undefined;
  }
}

export function removeBeacon(id: string): void {
  try {
    rmSync(pathOf(id), { force: true });
  } catch {
    // Another user's beacon stays, and it is empty.
  }
}
