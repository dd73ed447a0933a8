import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { throwIfCancelled } from "./context.js";
import { hasCode } from "./errors.js";
import { invocation } from "./invocation.js";
import { isWindows } from "./paths.js";

interface StartOptions {
  cwd?: string;
  env: NodeJS.ProcessEnv;
  /** Ends the child when it is aborted. */
  signal?: AbortSignal | undefined;
  /** Ends the child after this long. `runChild` counts from the child's last piped output. */
  timeoutMs?: number | undefined;
  /** Leaves the child on the terminal. Otherwise it has a process group of its own, and cannot prompt. */
  interactive?: boolean;
}

export interface ChildOptions extends StartOptions {
  input?: string | undefined;
  /** A file descriptor for all output, which a daemon that the child starts can keep using. */
  outputFile?: number;
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (text: string) => void;
}

interface RunningChild {
  child: ChildProcess;
  /** Resolves when the child has ended and its output has been read. Rejects if it could not be started. */
  closed: Promise<void>;
  /** Kills the child, with its whole process group if it has one. */
  end: () => void;
  restartTimeout: () => void;
}

interface ChildResult {
  /** How the child ended, in words, or undefined if it succeeded. */
  failure: string | undefined;
  exitCode: number | null;
}

/** Starts a program with no shell, and ends it if the operation is cancelled or its time runs out. */
export function startChild(
  [program = "", ...args]: readonly string[],
  options: StartOptions & { stdio: StdioOptions; onTimeout: () => void },
): RunningChild {
  const { env, signal, stdio, timeoutMs } = options;
  throwIfCancelled(signal);
  const ownGroup = !options.interactive && !isWindows;
  const cwd = options.cwd ?? invocation().cwd;
  const child = spawn(program, args, { cwd, env, stdio, detached: ownGroup, windowsHide: true });
  const end = () => kill(child, ownGroup);
  const timer = timeoutMs
    ? setTimeout(() => {
        options.onTimeout();
        end();
      }, timeoutMs)
    : undefined;
  signal?.addEventListener("abort", end);
  // Writing fails if the child stops reading. Its exit status says why, so the write error is ignored.
  child.stdin?.on("error", () => {});
  const closed = finished(child).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  });
  return { child, closed, end, restartTimeout: () => void timer?.refresh() };
}

/** Runs a program to its exit, with no shell. */
export async function runChild(argv: readonly string[], options: ChildOptions): Promise<ChildResult> {
  const output = options.outputFile ?? "pipe";
  let timedOut = false;
  let readError: unknown;
  const { child, closed, end, restartTimeout } = startChild(argv, {
    ...options,
    stdio: [options.input === undefined ? "ignore" : "pipe", output, output],
    onTimeout: () => (timedOut = true),
  });
  child.stdin?.end(options.input);
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    restartTimeout();
    options.onStderr?.(text);
  });
  child.stdout?.on("data", (chunk: Buffer) => {
    restartTimeout();
    try {
      if (readError === undefined) options.onStdout?.(chunk);
    } catch (error) {
      readError = error;
      end();
    }
  });
  await closed;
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

function finished(child: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("close", () => resolve());
    // A shared ssh connection outlives git and keeps its standard error open.
    child.on("exit", () => setTimeout(() => child.stderr?.destroy(), 250).unref());
  });
}

function kill(child: ChildProcess, ownGroup: boolean): void {
  if (child.pid === undefined) return;
  try {
    if (ownGroup) process.kill(-child.pid, "SIGKILL");
    else child.kill();
  } catch (error) {
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}
