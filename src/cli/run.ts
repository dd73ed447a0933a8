import { type ErrorCode, failureOf, type SkillpmError } from "../platform/errors.js";
import { invocation, withInvocation } from "../platform/invocation.js";
import type { ChangeOptions } from "../types.js";
import { print, printFailure, printJson, printPendingWarnings, showProgress, terminal } from "./terminal.js";
import { commandText } from "./text.js";

/** The flags that several commands share. */
export interface Flags {
  json?: boolean;
  global?: boolean;
  personal?: boolean;
  C?: string;
  yes?: boolean;
  trust?: boolean;
  offline?: boolean;
  filesOnly?: boolean;
  dryRun?: boolean;
  prepare?: boolean;
  force?: boolean;
  policy?: string;
  recursive?: boolean;
}

export interface Call extends ChangeOptions {
  signal: AbortSignal;
  /** Whether the user can be asked. */
  prompts: boolean;
}

const exitCodes: Partial<Record<ErrorCode, number>> = {
  usage: 2,
  "choice-needed": 2,
  uncertain: 3,
  "publish-uncertain": 3,
};

export function exitCodeFor(code: ErrorCode): number {
  return exitCodes[code] ?? 1;
}

/**
 * Calls an operation with what the flags mean, and prints its result or its failure. Every hint that is made on
 * the way repeats the `-g` or `-C` among the flags.
 */
export function run<T extends object>(
  flags: Flags,
  operation: (call: Call) => Promise<T>,
  render: (result: T) => string[],
  exitCodeOf: (result: T) => number = () => 0,
  renderFailure?: (error: SkillpmError) => string[],
): Promise<void> {
  return withInvocation({ global: flags.global, folderFlag: flags.C }, async () => {
    try {
      const result = await operation(callFor(flags));
      if (flags.json) printJson(result);
      else {
        printPendingWarnings();
        print(render(result));
      }
      terminal().exitCode = exitCodeOf(result);
    } catch (error) {
      printPendingWarnings();
      const failure = failureOf(error);
      fail(failure, flags.json ?? false);
      if (renderFailure && failure.code !== "usage") print(renderFailure(failure));
    }
  });
}

function callFor(flags: Flags): Call {
  const { stdin, stdout, listenForCancel, pendingWarnings } = terminal();
  const signal = listenForCancel?.() ?? new AbortController().signal;
  const interactive = Boolean(stdin.isTTY && stdout.isTTY) && !flags.json;
  const prompts = interactive && !flags.yes;
  const load = () => {
    const { recursion } = invocation();
    if (recursion) print([commandText(`In the project ${recursion.path}:`)]);
    return import("./prompts.js");
  };
  return {
    ...flags,
    cwd: flags.C,
    signal,
    interactive,
    prompts,
    trust: flags.trust ?? (prompts && (async (grants) => (await load()).confirmTrust(grants, signal))),
    approve: prompts ? async (requests) => (await load()).confirmPowers(requests, signal) : undefined,
    approveSigners: prompts ? async (changes) => (await load()).confirmSigners(changes, signal) : undefined,
    onProgress: showProgress,
    onWarning: (warning) => pendingWarnings.push(warning),
  };
}

export function fail(error: unknown, json: boolean): void {
  const failure = failureOf(error);
  if (json) printJson({ error: { code: failure.code, message: failure.message, hint: failure.hint } });
  else printFailure(failure);
  terminal().exitCode = exitCodeFor(failure.code);
}
