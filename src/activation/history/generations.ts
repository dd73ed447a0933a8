import { readDocument } from "../../manifest/documents.js";
import { checkedPins } from "../../manifest/lockfile.js";
import { type ProjectFile, parseProjectFile } from "../../manifest/project-file.js";
import type { Generation, Pointer } from "../../manifest/schemas/generation.js";
import type { Pins } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import { memoised } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { namesIn } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import { statePath } from "./state-folder.js";

export function readPointer(scope: Scope): Pointer | undefined {
  return readDocument("pointer", statePath(scope, "pointer"));
}

export function recordPath(scope: Scope, number: number): string {
  return statePath(scope, "generations", `${number}.json`);
}

/** An undone generation's record is renamed to this, so that its number is never given out again. */
export function tombstonePath(scope: Scope, number: number): string {
  return statePath(scope, "generations", `${number}.undone`);
}

export function readGeneration(scope: Scope, number: number): Generation | undefined {
  return readDocument("generation", recordPath(scope, number));
}

/** For a generation that the pointer or the journal names. */
export function requireGeneration(scope: Scope, number: number): Generation {
  const generation = readGeneration(scope, number);
  if (generation) return generation;
  const hint = `Delete ${statePath(scope, "pointer")} and run ${quotedCommand`install`} to start a new history.`;
  throw new SkillpmError("invalid-file", `${recordPath(scope, number)} is missing.`, hint);
}

/** The two committed files, as a generation has them. */
export function filesOf(record: Generation): { project: ProjectFile; pins: Pins } {
  return { project: parseProjectFile(record.projectFile), pins: pinsOf(record) };
}

export const pinsOf = memoised(
  (generation: Generation): Pins => checkedPins(generation.packages ?? {}, `generation ${generation.number}`),
);

/** Ascending. Records include those of a transaction that is not committed yet. */
export function numbersOf(scope: Scope, kind: "json" | "undone"): number[] {
  return namesIn(statePath(scope, "generations"))
    .filter((name) => /^\d+\.\w+$/.test(name) && name.endsWith(`.${kind}`))
    .map((name) => Number.parseInt(name, 10))
    .toSorted((left, right) => left - right);
}

export function committedNumbers(scope: Scope, pointer: Pointer | undefined): number[] {
  return numbersOf(scope, "json").filter((number) => number <= (pointer?.newest ?? -1));
}

/** Undefined where no number was ever given out. */
export function lastNumber(scope: Scope, pointer: Pointer | undefined): number | undefined {
  const numbers = [
    ...numbersOf(scope, "json"),
    ...numbersOf(scope, "undone"),
    ...(pointer ? [pointer.newest] : []),
  ];
  return numbers.length === 0 ? undefined : Math.max(...numbers);
}

/** The start command of each declared consumer that runs on the active generation. */
export function runningConsumers(scope: Scope): Map<string, string[]> {
  return new Map(Object.entries(readPointer(scope)?.running ?? {}));
}
