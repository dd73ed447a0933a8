import { AsyncLocalStorage } from "node:async_hooks";
import { homedir, tmpdir, userInfo } from "node:os";
import { resolve } from "node:path";

/**
 * The surroundings of one run of the command. They follow the run through every `await`, so that several runs
 * can share a process. Outside a run, as in a library call, the process's own surroundings count.
 */
export interface Invocation {
  env?: NodeJS.ProcessEnv | undefined;
  /** The folder that it was started in. */
  cwd?: string | undefined;
  /** Its words, with the command first. A hint may repeat them with something added. */
  args?: readonly string[] | undefined;
  /** Whether `-g` was given. A hint's command repeats it. */
  global?: boolean | undefined;
  /** The value of `-C`, as it was typed. A hint's command repeats it. */
  folderFlag?: string | undefined;
  /** Set while the run is in one of many projects. */
  recursion?: Recursion | undefined;
}

export interface Recursion {
  /** The project's path from the folder that was searched. */
  path: string;
  /** What `sharedByProjects` keeps. */
  answers: Map<string, Promise<unknown>>;
  failures: Map<string, number>;
}

const running = new AsyncLocalStorage<Invocation>();

/** Runs `body` in the present invocation, with these parts of it replaced. */
export function withInvocation<T>(changes: Invocation, body: () => T): T {
  return running.run({ ...invocation(), ...changes }, body);
}

export function invocation(): Invocation {
  return running.getStore() ?? {};
}

export function environment(): NodeJS.ProcessEnv {
  return invocation().env ?? process.env;
}

/** Makes a path absolute, starting from the folder that the command was started in. */
export function absolutePath(...parts: string[]): string {
  return resolve(invocation().cwd ?? ".", ...parts);
}

export function homeFolder(): string {
  try {
    return (
      environment()[process.platform === "win32" ? "USERPROFILE" : "HOME"] || homedir() || userInfo().homedir
    );
  } catch {
    // A container may run as a number that has no account. Docker gives such a user the root folder too.
    return resolve("/");
  }
}

export function temporaryFolder(): string {
  const { TMPDIR } = environment();
  return TMPDIR && process.platform !== "win32" ? absolutePath(TMPDIR) : tmpdir();
}
