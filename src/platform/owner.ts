import { randomBytes } from "node:crypto";
import { readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { isLit, lightBeacon, removeBeacon } from "./beacon.js";
import { ifExists } from "./files.js";
import { sha256 } from "./hash.js";
import { hasOwnProc, pidExists, processStatus, readSystemFile } from "./processes.js";

/**
 * An owner is the name of a process, for locks and leases: `<pid>-<start>-<pid
 * namespace>-<boot>-<host>-<token>`. It is stored as a file's name, since a name survives a power cut whole
 * and unflushed content does not. A part that the system does not reveal is `0`. Where `boot` is, `start` may be the id
 * of a beacon, which earlier releases pass over.
 */
const ownerPattern = /^(\d+)-(\d+)-(\d+)-([0-9a-f]+)-([0-9a-f]+)-[0-9a-f]+$/;

/** "pid-in-use" says that this machine has a process with the owner's pid, which may or may not be the owner. */
export type Liveness = "alive" | "dead" | "pid-in-use" | "unknown";

export function newOwner(start = processStatus("self")?.start ?? "0"): string {
  const { namespace, boot, host } = thisMachine();
  return [process.pid, start, namespace, boot, host, randomBytes(6).toString("hex")].join("-");
}

/** An owner whose life others can check even without /proc, until `retire` is called. */
export async function newCheckableOwner(): Promise<{ owner: string; retire: () => void }> {
  const beacon = thisMachine().boot === "0" ? await lightBeacon() : undefined;
  return { owner: newOwner(beacon?.id), retire: () => beacon?.putOut() };
}

/** Deletes what a dead owner left outside the project. Call it once nothing bears its name. */
export function forgetOwner(owner: string): void {
  const beacon = beaconOf(owner);
  if (beacon) removeBeacon(beacon);
}

export function livenessOf(owner: string): Liveness {
  const [, pid, start, namespace, boot, host] = ownerPattern.exec(owner) ?? [];
  if (pid === undefined) return "unknown";
  const beacon = beaconOf(owner);
  const lit = beacon === undefined ? undefined : isLit(beacon);
  if (lit !== undefined) return lit ? "alive" : "dead";
  const here = thisMachine();
  if (boot !== here.boot) return host === here.host && boot !== "0" && here.boot !== "0" ? "dead" : "unknown";
  if (namespace !== here.namespace || (boot === "0" && host !== here.host)) return "unknown";
  if (!pidExists(Number(pid))) return "dead";
  const status = !beacon && hasOwnProc() ? processStatus(pid) : undefined;
  if (!status) return "pid-in-use";
  return status.start === start && status.state !== "Z" ? "alive" : "dead";
}

function beaconOf(owner: string): string | undefined {
  const [, , start, , boot] = ownerPattern.exec(owner) ?? [];
  return boot === "0" && start !== "0" ? start : undefined;
}

function thisMachine(): { namespace: string; boot: string; host: string } {
  return {
    namespace: ifExists(() => readlinkSync("/proc/self/ns/pid"))?.replace(/\D/g, "") ?? "0",
    boot: readSystemFile("/proc/sys/kernel/random/boot_id")?.replace(/[^0-9a-f]/g, "") ?? "0",
    host: sha256(`${hostname()}\n${readSystemFile("/etc/machine-id") ?? ""}`).slice(0, 16),
  };
}
