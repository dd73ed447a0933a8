import type { ProgressEvent, Warning } from "../platform/context.js";
import type { SkillpmError } from "../platform/errors.js";
import { jsonText, paint, paragraph, shortened } from "./text.js";

const warningsShownPerCode = 5;
/** These are about the user's own files, or what was asked for and not given, so none is left out. */
const alwaysShown = new Set([
  "local-changes",
  "left-alone",
  "saved",
  "source-kept",
  "broken-skill",
  "not-placed",
  "lfs-pointer",
  "submodule",
]);

let hasProgressLine = false;

export function clearProgress(): void {
  if (hasProgressLine) process.stderr.write("\r\x1b[K");
  hasProgressLine = false;
}

/** One line that is redrawn only on news, so that a prompt from git or ssh stays visible. */
export function showProgress({ phase, message }: ProgressEvent): void {
  clearProgress();
  if (phase === "wait") printError(paragraph(message));
  else if (process.stderr.isTTY && process.env.TERM !== "dumb") {
    const line = shortened(message, (process.stderr.columns || 80) - 2);
    process.stderr.write(`${paint("dim", line, process.stderr)} `);
    hasProgressLine = true;
  }
}

export function print(lines: readonly string[]): void {
  clearProgress();
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

export function printJson(value: object): void {
  print([jsonText(value)]);
}

export function printWarnings(warnings: readonly Warning[]): void {
  const counts = new Map<string, number>();
  let hidden = 0;
  for (const { code, message } of warnings) {
    const count = (counts.get(code) ?? 0) + 1;
    counts.set(code, count);
    if (count > warningsShownPerCode && !alwaysShown.has(code)) hidden++;
    else printError(`${paint("yellow", "warning:", process.stderr)} ${paragraph(message)}`);
  }
  if (hidden > 0)
    printError(
      `${paint("yellow", "warning:", process.stderr)} ${hidden} more like these; --json lists them all.`,
    );
}

export function printFailure({ code, message, hint }: SkillpmError): void {
  printError(`${paint("red", `error[${code}]:`, process.stderr)} ${paragraph(message)}`);
  printError(`${paint("cyan", "hint:", process.stderr)} ${paragraph(hint)}`);
}

function printError(line: string): void {
  clearProgress();
  process.stderr.write(`${line}\n`);
}
