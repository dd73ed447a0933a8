import { AsyncLocalStorage } from "node:async_hooks";
import type { Readable, Writable } from "node:stream";
import type { ReadStream, WriteStream } from "node:tty";
import { styleText } from "node:util";
import type { ProgressEvent, Warning } from "../platform/context.js";
import type { SkillpmError } from "../platform/errors.js";
import { environment } from "../platform/invocation.js";
import { jsonText, paragraph, shortened } from "./text.js";

type Style = Parameters<typeof styleText>[0];
type Output = Writable & Partial<Pick<WriteStream, "isTTY" | "columns" | "hasColors">>;

/** How a run of the command talks with its user. */
export interface Streams {
  stdin: Readable & Partial<Pick<ReadStream, "isTTY">>;
  stdout: Output;
  stderr: Output;
  /** Called when an operation starts. The signal that it returns cancels the operation. */
  listenForCancel?: () => AbortSignal;
  /** Told how far the operation has come. */
  onProgress?: (event: ProgressEvent) => void;
}

interface Terminal extends Streams {
  /** Warnings are held back until the next prompt or the result, so that repeats can be counted. */
  pendingWarnings: Warning[];
  hasProgressLine: boolean;
  exitCode: number;
}

const terminals = new AsyncLocalStorage<Terminal>();

/** Runs `body`, and sends all that it prints to these streams. */
export function withTerminal<T>(streams: Streams, body: () => T): T {
  return terminals.run({ ...streams, pendingWarnings: [], hasProgressLine: false, exitCode: 0 }, body);
}

export function terminal(): Terminal {
  const present = terminals.getStore();
  if (!present) throw new Error("Nothing can be printed outside withTerminal.");
  return present;
}

export function paint(style: Style, text: string, stream = terminal().stdout): string {
  const hasColours = stream.isTTY && stream.hasColors?.(environment());
  return hasColours ? styleText(style, text, { validateStream: false }) : text;
}

const warningsShownPerCode = 5;
/** These warnings are never cut short: each names a file of the user's, or something that was not installed. */
const alwaysShown = new Set([
  "local-changes",
  "left-alone",
  "saved",
  "source-kept",
  "broken-skill",
  "not-placed",
  "lfs-pointer",
  "submodule",
  "missing-files",
]);

export function clearProgress(): void {
  if (terminal().hasProgressLine) terminal().stderr.write("\r\x1b[K");
  terminal().hasProgressLine = false;
}

/** Shows progress on one line. It has no spinner, since redrawing would wipe out a prompt from git or ssh. */
export function showProgress({ phase, message }: ProgressEvent): void {
  const { stderr, onProgress } = terminal();
  onProgress?.({ phase, message });
  clearProgress();
  if (phase === "wait") printError(paragraph(message));
  else if (stderr.isTTY && environment().TERM !== "dumb") {
    const line = shortened(message, (stderr.columns || 80) - 2);
    stderr.write(`${paint("dim", line, stderr)} `);
    terminal().hasProgressLine = true;
  }
}

export function print(lines: readonly string[]): void {
  clearProgress();
  if (lines.length > 0) terminal().stdout.write(`${lines.join("\n")}\n`);
}

export function printJson(value: object): void {
  print([jsonText(value)]);
}

export function printPendingWarnings(): void {
  const counts = new Map<string, number>();
  let hidden = 0;
  for (const { code, message } of terminal().pendingWarnings.splice(0)) {
    const count = (counts.get(code) ?? 0) + 1;
    counts.set(code, count);
    if (count > warningsShownPerCode && !alwaysShown.has(code)) hidden++;
    else printLabelled("yellow", "warning:", message);
  }
  if (hidden > 0) printLabelled("yellow", "warning:", `${hidden} more like these; --json lists them all.`);
}

export function printFailure({ code, message, hint }: SkillpmError): void {
  printLabelled("red", `error[${code}]:`, message);
  printLabelled("cyan", "hint:", hint);
}

function printLabelled(style: Style, label: string, text: string): void {
  printError(`${paint(style, label, terminal().stderr)} ${paragraph(text)}`);
}

function printError(line: string): void {
  clearProgress();
  terminal().stderr.write(`${line}\n`);
}

/** The sign and the colour of each thing that a change can do to a package or a preset. */
export const marks = {
  added: ["+", "green"],
  updated: ["~", "yellow"],
  removed: ["-", "red"],
  enabled: ["+", "green"],
  disabled: ["-", "yellow"],
  placed: ["=", "cyan"],
} as const;
