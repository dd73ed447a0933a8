import { setMaxListeners } from "node:events";
import { refuseForeignState } from "../activation/history/state-folder.js";
import { findScope, type Scope } from "../manifest/scope.js";
import { type Context, throwIfCancelled, type Warning } from "../platform/context.js";
import { explain } from "../platform/errors.js";
import { environment, withInvocation } from "../platform/invocation.js";
import { redact } from "../platform/secrets.js";
import type { PolicyOptions, Report, SourceOptions } from "../types.js";

/** The commands in these warnings are masked already, and `redact` could hide a part of one that runs. */
const listingCommands = new Set(["approval-needed", "untrusted"]);

/** Runs the body of an operation. It finds the scope, collects the warnings, and gives errors their codes. */
export async function operate<T extends object>(
  command: string,
  options: SourceOptions & PolicyOptions,
  body: (scope: Scope, context: Context) => Promise<T>,
  locate: (options: SourceOptions) => Scope = findScope,
): Promise<T & Report> {
  const warnings: Warning[] = [];
  const said = new Set<string>();
  const context: Context = {
    command,
    signal: options.signal && sharedSignal(options.signal),
    offline: options.offline ?? false,
    interactive: options.interactive ?? false,
    hasOuterPolicy: Boolean(options.policy ?? environment().SKILLPM_POLICY),
    memory: new Map(),
    progress: (phase, message) => tell(() => options.onProgress?.({ phase, message: redact(message) })),
    warn(code, message) {
      if (said.has(message)) return;
      said.add(message);
      const warning = { code, message: listingCommands.has(code) ? message : redact(message) };
      warnings.push(warning);
      tell(() => options.onWarning?.(warning));
    },
  };
  let root: string | undefined;
  try {
    throwIfCancelled(options.signal);
    return await withInvocation({ global: options.global }, async () => {
      const scope = locate(options);
      root = scope.root;
      await refuseForeignState(scope);
      return { ...(await body(scope, context)), warnings };
    });
  } catch (error) {
    throw withInvocation({ global: options.global }, () => explain(error, root));
  }
}

/**
 * Every child and connection that is under way listens for a cancellation, and Node warns at the eleventh listener.
 * The host's own signal is left as it is.
 */
function sharedSignal(given: AbortSignal): AbortSignal {
  const signal = AbortSignal.any([given]);
  setMaxListeners(Number.POSITIVE_INFINITY, signal);
  return signal;
}

/** Ignores a listener's failure, which must not cut short a switch or an undo. */
function tell(listener: () => void): void {
  try {
    listener();
  } catch {
    // The failure cannot be reported, since reports go to these same listeners.
  }
}
