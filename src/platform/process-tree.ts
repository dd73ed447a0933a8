// Ends a child and all that it has started, so that none of them writes after a change has been undone.

import { type ChildProcess, execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { namesIn } from "./files.js";
import { isWindows } from "./paths.js";
import { hasOwnProc, pidExists, processStatus } from "./processes.js";
import { windowsProgram } from "./programs.js";

export interface Started {
  child: ChildProcess;
  startedAt: number;
  /** Whether the child leads a process group, which Windows does not have. */
  hasGroup: boolean;
}

interface Row {
  pid: number;
  parent: number;
}

/** A killed process that nobody reaps never goes away, as in a container without an init. */
const goneWithinMs = 500;
const helperTimeoutMs = 15_000;
const windowsRounds = 3;

/** Never rejects. It resolves when the processes have gone. */
export async function endTree(started: Started): Promise<void> {
  const { pid } = started.child;
  if (pid === undefined) return;
  const killed = await (isWindows ? killOnWindows(pid, started) : killOnPosix(pid, started));
  for (const deadline = Date.now() + goneWithinMs; killed.some(pidExists) && Date.now() < deadline; )
    await sleep(5);
}

/** The group holds nearly everything. The table of processes adds those that have left it. */
async function killOnPosix(pid: number, { child, hasGroup }: Started): Promise<number[]> {
  const tree = new Set<number>();
  if (isRunning(child)) {
    const table = await posixTable();
    for (const one of tree.add(pid)) for (const row of table) if (row.parent === one) tree.add(row.pid);
  }
  tree.delete(pid);
  const targets = [...(hasGroup ? [-pid] : []), ...[...tree].flatMap((one) => [-one, one])];
  child.kill("SIGKILL");
  return targets.filter(kill);
}

async function posixTable(): Promise<Row[]> {
  if (!hasOwnProc()) return rowsOf(await outputOf("/bin/ps", ["-A", "-o", "ppid=", "-o", "pid="]));
  return namesIn("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((name) => ({ pid: Number(name), parent: Number(processStatus(name)?.parent) }));
}

/** taskkill needs the child to be alive still. Without it, the orphans are found by their parents' ids. */
async function killOnWindows(pid: number, { child, startedAt }: Started): Promise<number[]> {
  const taskkill = () => outputOf(windowsProgram("taskkill.exe"), ["/pid", String(pid), "/t", "/f"]);
  if (isRunning(child) && (await taskkill()) !== undefined) return [pid];
  const killed: number[] = [];
  // A process may start another between the listing and its end, so the search is repeated while it finds any.
  for (let round = 0, found = true; found && round < windowsRounds; round++) {
    const table = await windowsTable(startedAt);
    // Windows reuses ids at once. So an ended process's id counts only if no process has it now, and a process is a
    // child only of one that is older.
    const parents = new Set([pid, ...killed].filter((one) => !table.some((row) => row.pid === one)));
    const descendants: number[] = [];
    for (const row of table) {
      if (row.pid === pid ? isRunning(child) : parents.has(row.parent)) parents.add(row.pid);
      if (row.pid !== pid && parents.has(row.pid)) descendants.push(row.pid);
    }
    child.kill();
    killed.push(...descendants.filter(kill));
    found = descendants.length > 0;
  }
  return killed;
}

/** The processes that may have been started since then, oldest first. */
async function windowsTable(since: number): Promise<Row[]> {
  // Windows stamps a process with a coarser clock than Node reads.
  const from = new Date(since - 50).toISOString();
  const script = `Get-CimInstance Win32_Process | Where-Object CreationDate -ge (Get-Date '${from}') | Sort-Object CreationDate | ForEach-Object { '{0} {1}' -f $_.ParentProcessId, $_.ProcessId }`;
  const powershell = windowsProgram("WindowsPowerShell\\v1.0\\powershell.exe");
  const rows = rowsOf(await outputOf(powershell, ["-NoProfile", "-NonInteractive", "-Command", script]));
  if (rows.length > 0) return rows;
  // Where PowerShell is barred there may be wmic, which lists processes in the order of their start.
  const wmic = windowsProgram("wbem\\wmic.exe");
  const all = rowsOf(await outputOf(wmic, ["process", "get", "ParentProcessId,ProcessId"]));
  const own = all.findIndex((row) => row.pid === process.pid);
  return own < 0 ? [] : all.slice(own + 1);
}

/** Reads lines of a parent's id and a process's id. wmic may write them as UTF-16. */
function rowsOf(text = ""): Row[] {
  return [...text.replaceAll("\0", "").matchAll(/^ *(\d+) +(\d+)\s*$/gm)].map(([, parent, pid]) => ({
    pid: Number(pid),
    parent: Number(parent),
  }));
}

/** What one of the system's own programs printed, or undefined if it failed. */
function outputOf(program: string, args: readonly string[]): Promise<string | undefined> {
  const options = { encoding: "latin1", timeout: helperTimeoutMs, windowsHide: true } as const;
  return new Promise<string | undefined>((resolve) => {
    const helper = execFile(program, args, options, (error, stdout) => resolve(error ? undefined : stdout));
    helper.stdin?.end();
    // A service that it starts may inherit the pipes, and keep them open.
    const closePipes = () => helper.stdio.forEach((pipe) => void pipe?.destroy());
    helper.on("exit", () => setTimeout(closePipes, 250).unref());
  }).catch(() => undefined);
}

function isRunning({ exitCode, signalCode }: ChildProcess): boolean {
  return exitCode === null && signalCode === null;
}

/** False if it has gone already, or is another user's. */
function kill(pid: number): boolean {
  try {
    return process.kill(pid, "SIGKILL");
  } catch {
    return false;
  }
}
