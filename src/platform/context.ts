import { setImmediate } from "node:timers/promises";
import { hasCode, SkillpmError } from "./errors.js";
import { invocation } from "./invocation.js";

export interface Warning {
  code: string;
  message: string;
}

export interface ProgressEvent {
  phase: "wait" | "recover" | "fetch" | "stage" | "switch" | "start" | "undo" | "upload";
  message: string;
}

/** What every step of one operation shares. */
export interface Context {
  /** The command's name alone: arguments may hold secrets. */
  command: string;
  signal: AbortSignal | undefined;
  offline: boolean;
  /** Whether git and ssh may ask for credentials on the terminal. */
  interactive: boolean;
  /** Under an outer policy the project is under judgement, and may not say where its sources are asked. */
  hasOuterPolicy: boolean;
  progress: (phase: ProgressEvent["phase"], message: string) => void;
  warn: (code: string, message: string) => void;
  /** The answers that `remembered` keeps. */
  memory: Map<string, Promise<unknown>>;
}

/** Does a thing once for each operation, so that all its steps see the same answer. */
export function remembered<T>({ memory }: Context, key: string, make: () => Promise<T>): Promise<T> {
  if (!memory.has(key)) memory.set(key, make());
  return memory.get(key) as Promise<T>;
}

const triesOfSource = 3;

/**
 * Asks a source a thing once for all the projects of a recursive run. `key` must hold all that a project can set and
 * that changes the answer. A failure may come from one project's credentials, so the next tries again, but a source that
 * stays out of reach is given up: each try can take as long as a timeout.
 */
export function sharedByProjects<T>(context: Context, key: string, ask: () => Promise<T>): Promise<T> {
  const { recursion } = invocation();
  if (!recursion || context.offline) return ask();
  const { answers, failures } = recursion;
  if (!answers.has(key)) {
    const answer = ask().catch((error: unknown) => {
      if (hasCode(error, "source-unavailable")) failures.set(key, (failures.get(key) ?? 0) + 1);
      if (failures.get(key) !== triesOfSource) answers.delete(key);
      throw error;
    });
    answers.set(key, answer);
  }
  return answers.get(key) as Promise<T>;
}

export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw cancelled(signal.reason);
}

export function cancelled(cause?: unknown): SkillpmError {
  return new SkillpmError("interrupted", "Cancelled.", "Run the command again when you are ready.", cause);
}

/** File work is synchronous for speed, so this lets a signal or the host's events in. */
export async function checkpoint(signal: AbortSignal | undefined): Promise<void> {
  await setImmediate();
  lastTurn = Date.now();
  throwIfCancelled(signal);
}

let lastTurn = 0;

/** For every round of a long loop: a checkpoint, if the last one was a while ago. */
export function yieldIfDue(signal: AbortSignal | undefined): Promise<void> | undefined {
  throwIfCancelled(signal);
  return Math.abs(Date.now() - lastTurn) > 10 ? checkpoint(signal) : undefined;
}
