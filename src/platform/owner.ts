import { randomBytes } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { hasCode } from "./errors.js";
import { ifExists } from "./files.js";
import { sha256 } from "./hash.js";

/**
 * An owner is the name of a process, for locks and leases: `<pid>-<start>-<pid
 * namespace>-<boot>-<host>-<token>`. It is stored as a file's name, since a name survives a power cut whole
 * and unflushed content does not. A part that the system does not reveal is `0`.
 */
const ownerPattern = /^(\d+)-(\d+)-(\d+)-([0-9a-f]+)-([0-9a-f]+)-[0-9a-f]+$/;

type Liveness = "alive" | "dead" | "unknown";

export function newOwner(): string {
  const { namespace, boot, host } = thisMachine();
  const start = processStatus("self")?.start ?? "0";
  return [process.pid, start, namespace, boot, host, randomBytes(6).toString("hex")].join("-");
}

export function livenessOf(owner: string): Liveness {
  const [, pid, start, namespace, boot, host] = ownerPattern.exec(owner) ?? [];
  const here = thisMachine();
  if (pid === undefined) return "unknown";
  if (boot !== here.boot) return host === here.host && boot !== "0" && here.boot !== "0" ? "dead" : "unknown";
  if (namespace !== here.namespace || (boot === "0" && host !== here.host)) return "unknown";
  if (!pidExists(Number(pid))) return "dead";
  // A /proc mounted for another pid namespace describes other processes under the same numbers.
  const status = processStatus("self")?.pid === String(process.pid) ? processStatus(pid) : undefined;
  if (!status) return "unknown";
  return status.start === start && status.state !== "Z" ? "alive" : "dead";
}

function thisMachine(): { namespace: string; boot: string; host: string } {
  return {
    namespace: ifExists(() => readlinkSync("/proc/self/ns/pid"))?.replace(/\D/g, "") ?? "0",
    boot: readText("/proc/sys/kernel/random/boot_id")?.replace(/[^0-9a-f]/g, "") ?? "0",
    host: sha256(`${hostname()}\n${readText("/etc/machine-id") ?? ""}`).slice(0, 16),
  };
}

function processStatus(pid: string): Record<"pid" | "state" | "start", string | undefined> | undefined {
  const line = readText(`/proc/${pid}/stat`);
  if (line === undefined) return undefined;
  // The program's name, in brackets, may itself hold spaces and brackets.
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
  return { pid: line.split(" ", 1)[0], state: fields[0], start: fields[19] };
}

function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "EACCES", "EPERM")) return undefined;
    throw error;
  }
}
