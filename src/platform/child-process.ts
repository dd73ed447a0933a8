import { type ChildProcess, spawn } from "node:child_process";
import { throwIfCancelled } from "./context.js";
import { hasCode } from "./errors.js";
import { invocation } from "./invocation.js";
import { isWindows } from "./paths.js";

export interface ChildOptions {
  cwd?: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal | undefined;
  input?: string | undefined;
  /** Ends the child after this long without piped output. */
  timeoutMs?: number | undefined;
  /** Leaves the child on the terminal. Otherwise it has a process group of its own, and cannot prompt. */
  interactive?: boolean;
  /** A file descriptor for all output, which a daemon that the child starts can keep using. */
  outputFile?: number;
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (text: string) => void;
}

interface ChildResult {
  /** Undefined for success, else how the child ended, in words. */
  failure: string | undefined;
  exitCode: number | null;
}

/** Runs a program to its exit, with no shell. */
export async function runChild(argv: readonly string[], options: ChildOptions): Promise<ChildResult> {
  throwIfCancelled(options.signal);
  const [program = "", ...args] = argv;
  const ownGroup = !options.interactive && !isWindows;
  const output = options.outputFile ?? "pipe";
  const child = spawn(program, args, {
    cwd: options.cwd ?? invocation().cwd,
    env: options.env,
    detached: ownGroup,
    windowsHide: true,
    stdio: [options.input === undefined ? "ignore" : "pipe", output, output],
  });
  const end = () => kill(child, ownGroup);
  let timedOut = false;
  let readError: unknown;
  const timer = options.timeoutMs
    ? setTimeout(() => {
        timedOut = true;
        end();
      }, options.timeoutMs)
    : undefined;
  options.signal?.addEventListener("abort", end);
  // A child that stops reading says why through its exit status.
  child.stdin?.on("error", () => {}).end(options.input);
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    timer?.refresh();
    options.onStderr?.(text);
  });
  child.stdout?.on("data", (chunk: Buffer) => {
    timer?.refresh();
    try {
      if (readError === undefined) options.onStdout?.(chunk);
    } catch (error) {
      readError = error;
      end();
    }
  });
  try {
    await finished(child);
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", end);
  }
  const { exitCode } = child;
  if (exitCode !== 0) end();
  if (readError !== undefined) throw readError;
  if (exitCode === 0) return { failure: undefined, exitCode };
  throwIfCancelled(options.signal);
  if (timedOut) return { failure: `timed out after ${options.timeoutMs} ms`, exitCode };
  return { failure: describeExit(child), exitCode };
}

export function describeExit({ exitCode, signalCode }: ChildProcess): string {
  return signalCode ? `was ended by ${signalCode}` : `exited with ${exitCode}`;
}

export function finished(child: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("close", () => resolve());
    // A shared ssh connection outlives git and keeps its standard error open.
    child.on("exit", () => setTimeout(() => child.stderr?.destroy(), 250).unref());
  });
}

export function kill(child: ChildProcess, ownGroup: boolean): void {
  if (child.pid === undefined) return;
  try {
    if (ownGroup) process.kill(-child.pid, "SIGKILL");
    else child.kill();
  } catch (error) {
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}
