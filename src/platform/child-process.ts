import { type ChildProcess, type SpawnOptions, type StdioOptions, spawn } from "node:child_process";
import { isAbsolute } from "node:path";
import crossSpawn from "cross-spawn";
import { throwIfCancelled } from "./context.js";
import { invocation } from "./invocation.js";
import { isWindows } from "./paths.js";
import { endTree } from "./process-tree.js";
import { findProgram, isPath, windowsProgram, withSafeSearch } from "./programs.js";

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
  /**
   * Resolves when the child has ended, its output has been read, and any `end` is complete. Rejects if it could not be
   * started.
   */
  closed: Promise<void>;
  /** Kills the child and all that it has started. It never rejects. */
  end: () => Promise<void>;
  restartTimeout: () => void;
}

interface ChildResult {
  /** How the child ended, in words, or undefined if it succeeded. */
  failure: string | undefined;
  exitCode: number | null;
}

/**
 * Starts a program with no shell, and ends it if the operation is cancelled or its time runs out. It throws ENOENT if
 * `findProgram` does not find it.
 */
export function startChild(
  [program = "", ...args]: readonly string[],
  options: StartOptions & { stdio: StdioOptions; onTimeout: () => void },
): RunningChild {
  const { env, signal, stdio, timeoutMs } = options;
  throwIfCancelled(signal);
  const hasGroup = !options.interactive && !isWindows;
  const cwd = options.cwd ?? invocation().cwd;
  const startedAt = Date.now();
  const child = spawnFound(program, args, { cwd, env, stdio, detached: hasGroup, windowsHide: true });
  let ending: Promise<void> | undefined;
  const end = () => (ending ??= endTree({ child, startedAt, hasGroup }));
  const onAbort = () => void end();
  const timer = timeoutMs
    ? setTimeout(() => {
        options.onTimeout();
        void end();
      }, timeoutMs)
    : undefined;
  signal?.addEventListener("abort", onAbort);
  // Writing fails if the child stops reading. Its exit status says why, so the write error is ignored.
  child.stdin?.on("error", () => {});
  const closed = finished(child).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
    return ending;
  });
  return { child, closed, end, restartTimeout: () => void timer?.refresh() };
}

/** Node and cross-spawn both try the current folder for a bare name, so they are only ever given a path. */
function spawnFound(
  program: string,
  args: readonly string[],
  given: SpawnOptions & { cwd: string | undefined; env: NodeJS.ProcessEnv },
): ChildProcess {
  const options = { ...given, env: withSafeSearch(given.env) };
  // The system says best why it cannot run a path, but only `findProgram` adds Windows' endings.
  const path = isPath(program) && !isWindows ? program : findProgram(program, given);
  if (path === undefined)
    throw Object.assign(new Error(`spawn ${program} ENOENT`), {
      code: "ENOENT",
      syscall: `spawn ${program}`,
    });
  if (!isWindows) return spawn(path, args, { ...options, argv0: program });
  if (!/\.(bat|cmd)$/i.test(path)) return spawn(path, args, options);
  // cross-spawn takes cmd.exe from this variable, and would otherwise have Node search for it.
  if (!isAbsolute(process.env.ComSpec ?? "")) process.env.ComSpec = windowsProgram("cmd.exe");
  return crossSpawn(path, args, options);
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
      void end();
    }
  });
  await closed;
  const { exitCode } = child;
  // A search for orphans is slow on Windows, so there it is made only for a child that may have started a daemon.
  if (exitCode !== 0 && (!isWindows || options.outputFile !== undefined)) await end();
  if (readError !== undefined) throw readError;
  // Ending a tree takes a moment, in which the child may still succeed, though what it started is lost.
  if (exitCode === 0 && !(timedOut && options.outputFile !== undefined))
    return { failure: undefined, exitCode };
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
