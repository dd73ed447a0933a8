import type { Key } from "node:readline";
import { type CANCEL_SYMBOL, type CommonOptions, confirm, isCancel, select, text } from "@clack/prompts";
import type { NewField } from "../manifest/new-fields.js";
import type { FoundPackage, OfferedPackage } from "../manifest/public-types.js";
import { stepOf } from "../manifest/summary-lines.js";
import type { Question } from "../operations/new.js";
import { groupBy, lazy } from "../platform/collections.js";
import { cancelled } from "../platform/context.js";
import type { ApprovalRequest, SignerChange } from "../types.js";
import { type Picker, type Row, showPicker } from "./picker.js";
import { renderPowers, renderSummary } from "./render.js";
import { clearProgress, print, printPendingWarnings, terminal } from "./terminal.js";
import { commandText, oneLine } from "./text.js";

export function pickPackages(
  source: string,
  packages: readonly OfferedPackage[],
  signal: AbortSignal,
): Promise<OfferedPackage[]> {
  const namesakes = groupBy(packages, ({ name, kind }) => `${kind} ${name}`);
  const rows = packages.map((value) => {
    const { name, kind, path } = value;
    return rowOf(value, namesakes.get(`${kind} ${name}`)?.length === 1 ? [] : [path]);
  });
  return pick(signal, {
    message: `What from ${source}?`,
    rows,
    problemWith: (picked) => (picked.length === 0 ? "Select at least one with Tab." : undefined),
  });
}

/** The results of a search may be left alone. Those that are picked must make one install, which is all or nothing. */
export function pickFound(packages: readonly FoundPackage[], signal: AbortSignal): Promise<FoundPackage[]> {
  const rows = packages.map((value) => {
    const { name, source, selector, forbidden } = value;
    return rowOf(value, [
      source,
      ...(selector === name ? [] : [selector]),
      ...(forbidden ? ["forbidden"] : []),
    ]);
  });
  return pick(signal, {
    message: "Install any of these? Enter alone installs nothing.",
    rows,
    problemWith(picked) {
      if (new Set(picked.map(({ source }) => source)).size > 1) return "Select from one source at a time.";
      const renamed = picked.length > 1 ? picked.find(({ as }) => as !== null) : undefined;
      return renamed && `Select ${renamed.name} alone, since it is installed as ${renamed.as}.`;
    },
  });
}

function rowOf<T extends OfferedPackage | FoundPackage>(value: T, notes: readonly string[]): Row<T> {
  const { name, kind, description, installed } = value;
  const all = [...(kind === "skill" ? [] : [kind]), ...notes, ...(installed ? ["installed"] : [])];
  return { value, name, description, notes: all };
}

async function pick<T>(signal: AbortSignal, picker: Picker<T>): Promise<T[]> {
  const picked: unknown[] = [await prompt(signal, [], (streams) => showPicker(picker, streams))].flat();
  return picker.rows.flatMap(({ value }) => (picked.includes(value) ? [value] : []));
}

export function confirmPowers(requests: readonly ApprovalRequest[], signal: AbortSignal): Promise<boolean> {
  const uses = requests.flatMap(({ name, powers }) => powers.map((use) => ({ name, ...use })));
  const changes = requests.flatMap(({ name, summary }) =>
    summary ? renderSummary(`${name}: ${stepOf(summary)}`, summary) : [],
  );
  const lines = [...changes, "These would run with nobody asking:", ...renderPowers(uses)];
  return confirmed(signal, lines, "Approve them, for exactly these bytes?");
}

export function confirmSigners(changes: readonly SignerChange[], signal: AbortSignal): Promise<boolean> {
  const lines = changes.flatMap(({ name, from, to }) => [
    oneLine(`${name} would lose or change its signer.`),
    `  ${oneLine(`was: ${from.join("; ")}`)}`,
    `  ${oneLine(`now: ${to.join("; ") || "no trusted signer"}`)}`,
  ]);
  return confirmed(signal, lines, "Has the publisher confirmed that?");
}

export function confirmTrust(needs: readonly string[], signal: AbortSignal): Promise<boolean> {
  const list = needs.map((need) => `  ${commandText(need)}\n`).join("");
  return confirmed(signal, [], `This project wants skillpm to:\n${list}Trust it from now on?`);
}

/**
 * Shows the warnings so far, since they may change the answer, then `lines`, and then asks. Ctrl-D or the end of the
 * input would leave the prompt waiting for ever, so both cancel it.
 */
async function prompt<T>(
  signal: AbortSignal,
  lines: readonly string[],
  question: (streams: CommonOptions) => Promise<T | typeof CANCEL_SYMBOL>,
): Promise<T> {
  const { stdin: input, stdout: output } = terminal();
  clearProgress();
  printPendingWarnings();
  print(lines);
  if (!input.readable || signal.aborted) throw cancelled();
  const closed = new AbortController();
  const close = () => closed.abort();
  const onKey = (_text: unknown, key?: Key) => key?.ctrl && key.name === "d" && close();
  const endings = ["end", "close", "error"];
  for (const event of endings) input.on(event, close);
  input.on("keypress", onKey);
  try {
    const answer = await question({ input, output, signal: AbortSignal.any([signal, closed.signal]) });
    if (isCancel(answer)) throw cancelled();
    return answer;
  } finally {
    for (const event of endings) input.off(event, close);
    input.off("keypress", onKey);
  }
}

function confirmed(signal: AbortSignal, lines: readonly string[], message: string): Promise<boolean> {
  return prompt(signal, lines, (streams) => confirm({ message, initialValue: false, ...streams }));
}

/** The fields of a new package that matter only once it is published. */
const publishingFields: readonly NewField[] = ["npmName", "version", "license", "author", "repository"];

/** Gives the way to ask the questions of `skillpm new`. A package that stays in its repository is spared most of them. */
export function asker(
  given: Partial<Record<NewField, unknown>>,
  signal: AbortSignal,
): (question: Question) => Promise<string> {
  const isPublished = lazy(
    async () =>
      publishingFields.some((field) => given[field] !== undefined) ||
      confirmed(signal, [], "Will you publish it?"),
  );
  return async (question) =>
    publishingFields.some((field) => field === question.field) && !(await isPublished())
      ? ""
      : ask(question, signal);
}

async function ask(question: Question, signal: AbortSignal): Promise<string> {
  const { field, description, choices, fallback } = question;
  const message = `${field.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}: ${description}`;
  if (choices) {
    const options = choices.map((value) => ({ value }));
    return prompt(signal, [], (streams) => select({ message, options, initialValue: fallback, ...streams }));
  }
  const validate = (answer = "") => question.problemWith(answer.trim());
  const answer = await prompt(signal, [], (streams) =>
    text({ message, placeholder: fallback, defaultValue: fallback, validate, ...streams }),
  );
  return answer.trim();
}
