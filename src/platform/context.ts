import { setImmediate } from "node:timers/promises";
import { SkillpmError } from "./errors.js";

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
