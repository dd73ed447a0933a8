import { setImmediate } from "node:timers/promises";
import { SkillpmError } from "./errors.js";

export interface Warning {
  code: string;
  message: string;
}

export interface ProgressEvent {
  phase: "wait" | "recover" | "fetch" | "stage" | "switch" | "start" | "undo";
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
  progress(phase: ProgressEvent["phase"], message: string): void;
  warn(code: string, message: string): void;
}

export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw cancelled(signal.reason);
}

export function cancelled(cause?: unknown): SkillpmError {
  return new SkillpmError("interrupted", "Cancelled.", "Run the command again when you are ready.", cause);
}

/** File work is synchronous for speed, so long loops call this to let a signal or the host's events in. */
export async function checkpoint(signal: AbortSignal | undefined): Promise<void> {
  await setImmediate();
  throwIfCancelled(signal);
}
