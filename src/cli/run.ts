import type { Warning } from "../platform/context.js";
import { type ErrorCode, messageOf, SkillpmError } from "../platform/errors.js";
import type { ChangeOptions } from "../types.js";
import { print, printFailure, printJson, printWarnings, showProgress } from "./terminal.js";

/** The flags that several commands share. */
export interface Flags {
  json?: boolean;
  global?: boolean;
  C?: string;
  yes?: boolean;
  trust?: boolean;
  offline?: boolean;
  filesOnly?: boolean;
  dryRun?: boolean;
  prepare?: boolean;
  force?: boolean;
  policy?: string;
}

interface Call extends ChangeOptions {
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

/** Calls an operation with what the flags mean, and prints its result or its failure. */
export async function run<T extends object>(
  flags: Flags,
  operation: (call: Call) => Promise<T>,
  render: (result: T) => string[],
  exitCodeOf: (result: T) => number = () => 0,
): Promise<void> {
  const signal = cancelOnSignals();
  const interactive = process.stdin.isTTY && process.stdout.isTTY && !flags.json;
  const prompts = interactive && !flags.yes;
  const askTrust = async (needs: string[]) => (await import("./prompts.js")).confirmTrust(needs, signal);
  const warnings: Warning[] = [];
  try {
    const result = await operation({
      ...flags,
      cwd: flags.C,
      signal,
      interactive,
      prompts,
      trust: flags.trust ?? (prompts && askTrust),
      approve: prompts
        ? async (requests) => (await import("./prompts.js")).confirmPowers(requests, signal)
        : undefined,
      approveSigners: prompts
        ? async (changes) => (await import("./prompts.js")).confirmSigners(changes, signal)
        : undefined,
      onProgress: showProgress,
      onWarning: (warning) => warnings.push(warning),
    });
    if (flags.json) printJson(result);
    else {
      printWarnings(warnings);
      print(render(result));
    }
    process.exitCode = exitCodeOf(result);
  } catch (error) {
    printWarnings(warnings);
    fail(error, flags.json ?? false);
  }
}

export function fail(error: unknown, json: boolean): void {
  const hint = "This is a bug in skillpm; please report it. SKILLPM_DEBUG=1 shows where it happened.";
  const detail = process.env.SKILLPM_DEBUG && error instanceof Error ? error.stack : undefined;
  const failure =
    error instanceof SkillpmError ? error : new SkillpmError("internal", detail ?? messageOf(error), hint);
  if (json) printJson({ error: { code: failure.code, message: failure.message, hint: failure.hint } });
  else printFailure(failure);
  process.exitCode = exitCodes[failure.code] ?? 1;
}

/** The first Ctrl-C undoes the change. A second one ends the process, and leaves the journal to recovery. */
function cancelOnSignals(): AbortSignal {
  const controller = new AbortController();
  let cancelledAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      cancelledAt ??= Date.now();
      // Wrappers such as npm pass on a signal that the terminal has already sent.
      if (Date.now() - cancelledAt > 500) process.exit(3);
      controller.abort();
    });
  }
  return controller.signal;
}
