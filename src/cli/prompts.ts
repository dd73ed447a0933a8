import {
  autocompleteMultiselect,
  type CANCEL_SYMBOL,
  type CommonOptions,
  confirm,
  isCancel,
  select,
  text,
} from "@clack/prompts";
import type { OfferedPackage } from "../manifest/public-types.js";
import type { Question } from "../operations/new.js";
import { groupBy } from "../platform/collections.js";
import { cancelled } from "../platform/context.js";
import type { ApprovalRequest, SignerChange } from "../types.js";
import { renderPowers } from "./render.js";
import { clearProgress, print, printPendingWarnings, terminal } from "./terminal.js";
import { oneLine, shortened } from "./text.js";

export async function pickPackages(
  source: string,
  packages: readonly OfferedPackage[],
  signal: AbortSignal,
): Promise<OfferedPackage[]> {
  const streams = beginPrompt(signal);
  const namesakes = groupBy(packages, ({ name, kind }) => `${kind} ${name}`);
  const texts = packages.map(({ name, kind, description }) =>
    `${name} ${kind === "skill" ? "" : kind} ${description ?? ""}`.toLowerCase(),
  );
  const options = packages.map(({ name, kind, path, description }, value) => {
    const notes = [
      ...(kind === "skill" ? [] : [kind]),
      ...(namesakes.get(`${kind} ${name}`)?.length === 1 ? [] : [path]),
    ];
    const label = oneLine(notes.length === 0 ? name : `${name} (${notes.join(", ")})`);
    return {
      value,
      label,
      hint: shortened(description ?? "", (terminal().stdout.columns || 80) - label.length - 12),
    };
  });
  const chosen = await autocompleteMultiselect({
    message: `What from ${oneLine(source)}?`,
    options,
    filter: (search, { value }) => texts[value]?.includes(search.toLowerCase()) ?? false,
    maxItems: 12,
    required: true,
    ...streams,
  });
  return answered(chosen).flatMap((at) => packages[at] ?? []);
}

export async function confirmPowers(
  requests: readonly ApprovalRequest[],
  signal: AbortSignal,
): Promise<boolean> {
  const streams = beginPrompt(signal);
  print([
    "These would run with nobody asking:",
    ...renderPowers(requests.flatMap(({ name, powers }) => powers.map((use) => ({ name, ...use })))),
  ]);
  return answered(
    await confirm({ message: "Approve them, for exactly these bytes?", initialValue: false, ...streams }),
  );
}

export async function confirmSigners(
  changes: readonly SignerChange[],
  signal: AbortSignal,
): Promise<boolean> {
  const streams = beginPrompt(signal);
  print(
    changes.flatMap(({ name, from, to }) => [
      oneLine(`${name} would lose or change its signer.`),
      `  ${oneLine(`was: ${from.join("; ")}`)}`,
      `  ${oneLine(`now: ${to.join("; ") || "no trusted signer"}`)}`,
    ]),
  );
  return answered(
    await confirm({ message: "Has the publisher confirmed that?", initialValue: false, ...streams }),
  );
}

export async function confirmTrust(needs: readonly string[], signal: AbortSignal): Promise<boolean> {
  const streams = beginPrompt(signal);
  const message = `This project wants skillpm to:\n${needs.map((need) => `  ${oneLine(need)}\n`).join("")}Trust it from now on?`;
  return answered(await confirm({ message, initialValue: false, ...streams }));
}

/** Prints the warnings so far, since they may change the user's answer. Returns what a prompt needs to run. */
function beginPrompt(signal: AbortSignal): CommonOptions {
  clearProgress();
  printPendingWarnings();
  return { input: terminal().stdin, output: terminal().stdout, signal };
}

function answered<T>(answer: T | typeof CANCEL_SYMBOL): T {
  if (isCancel(answer)) throw cancelled();
  return answer;
}

/** Asks one of the questions of `skillpm new`. */
export async function ask(question: Question, signal: AbortSignal): Promise<string> {
  const streams = beginPrompt(signal);
  const { field, description, choices, fallback } = question;
  const message = `${field.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}: ${description}`;
  if (choices) {
    const options = choices.map((value) => ({ value }));
    return answered(await select({ message, options, initialValue: fallback, ...streams }));
  }
  const validate = (answer = "") => question.problemWith(answer.trim());
  return answered(
    await text({ message, placeholder: fallback, defaultValue: fallback, validate, ...streams }),
  ).trim();
}
