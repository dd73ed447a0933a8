import { randomUUID } from "node:crypto";
import { closeSync, openSync, statSync } from "node:fs";
import type { DeclaredConsumer } from "../../manifest/schemas/project.js";
import type { Scope } from "../../manifest/scope.js";
import { runChild } from "../../platform/child-process.js";
import { listed } from "../../platform/errors.js";
import { makeFolder, readBytes } from "../../platform/files.js";
import { environment } from "../../platform/invocation.js";
import { withoutSecrets } from "../../platform/secrets.js";
import { statePath } from "../history/state-folder.js";
import type { LockedContext } from "../transaction/journal.js";
import type { ConsumerHandle, Side } from "./consumers.js";

const defaultTimeoutMs = 60_000;
const shownBytes = 4096;

/**
 * Makes handles for the project file's consumers, in the file's order. The caller must have checked trust. An undo
 * restarts a `running` consumer with the command that last started it, since its new command may be what failed.
 */
export function declaredConsumers(
  context: LockedContext,
  declared: Readonly<Record<string, DeclaredConsumer>>,
  generations: Record<Side, number | null>,
  running: ReadonlyMap<string, readonly string[]>,
): ConsumerHandle[] {
  const { scope } = context;
  return Object.entries(declared).map(([name, { start, stop, timeoutMs = defaultTimeoutMs }]) => ({
    name,
    declared: start,
    running: running.has(name),
    stop:
      stop &&
      ((side) => run(scope, stop, generations[side], timeoutMs, side === "old" ? context.signal : undefined)),
    start(side, signal) {
      context.progress("start", `Starting ${name} on generation ${generations[side]}`);
      const argv = (side === "old" && running.get(name)) || start;
      return run(scope, argv, generations[side], timeoutMs, signal);
    },
  }));
}

async function run(
  scope: Scope,
  argv: readonly string[],
  generation: number | null,
  timeoutMs: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  makeFolder(statePath(scope, "staging"));
  const log = statePath(scope, "staging", `${randomUUID()}.log`);
  const outputFile = openSync(log, "ax", 0o600);
  try {
    const env = { ...environment(), SKILLPM_GENERATION: String(generation ?? "") };
    const { failure } = await runChild(argv, { cwd: scope.root, env, timeoutMs, signal, outputFile });
    if (failure === undefined) return;
    const start = Math.max(statSync(log).size - shownBytes, 0);
    const output = readBytes(log, { start, length: shownBytes }).toString();
    throw new Error(
      `it ${failure}.${listed(withoutSecrets(output, env, argv).split(/\r?\n/).filter(Boolean))}`,
    );
  } finally {
    closeSync(outputFile);
  }
}
