import { readDocument } from "../../manifest/documents.js";
import { invalidFile } from "../../manifest/json.js";
import { checkPins } from "../../manifest/lockfile.js";
import type { Pointer, StoredRecord } from "../../manifest/schemas/generation.js";
import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import { lazy } from "../../platform/collections.js";
import { hasCode, messageOf, SkillpmError } from "../../platform/errors.js";
import { lstatIfExists, namesIn } from "../../platform/files.js";
import { quotedCommand } from "../../platform/hints.js";
import type { Base, WholeRecord } from "./records.js";
import { expandRecord } from "./records.js";
import { rehomed } from "./rehome.js";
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

/** A committed or prepared state of a scope. */
export interface Generation extends WholeRecord {
  /** The version of its record. */
  version: StoredRecord["generationVersion"];
  base: Base;
  /** Its packages, checked by the lockfile's rules. */
  pins: () => Pins;
}

/** Undefined if there is no such record. `known` are pins that have been checked, such as the lockfile's. */
function readGeneration(scope: Scope, number: number, known: Pins = new Map()): Generation | undefined {
  const path = recordPath(scope, number);
  const withWayOut = (error: unknown) =>
    hasCode(error, "invalid-file")
      ? new SkillpmError("invalid-file", messageOf(error), wayOut(scope, number), error)
      : error;
  try {
    const record = readDocument("generation", path);
    if (!record) return undefined;
    if (record.number !== number) throw invalidFile(path, ` says that it is generation ${record.number}`);
    const { whole, base } = expandRecord(scope, record, known);
    const pins = lazy(() => {
      const unchecked = new Map<string, Pin>();
      for (const [name, pin] of whole.packages) if (known.get(name) !== pin) unchecked.set(name, pin);
      try {
        checkPins(unchecked, `generation ${number}`);
      } catch (error) {
        throw withWayOut(error);
      }
      return whole.packages;
    });
    return { ...rehomed(scope, whole), version: record.generationVersion, base, pins };
  } catch (error) {
    // A reader takes no lock, so another process may have collected the record and its base meanwhile.
    if (hasCode(error, "invalid-file") && !lstatIfExists(path)) return undefined;
    throw withWayOut(error);
  }
}

/** For a generation that the pointer, the journal or a lease names. */
export function requireGeneration(scope: Scope, number: number, known?: Pins): Generation {
  const generation = readGeneration(scope, number, known);
  if (generation) return generation;
  throw new SkillpmError("invalid-file", `${recordPath(scope, number)} is missing.`, startAgain(scope));
}

/**
 * For a caller that can go on without an old generation: gives the error in place of one that is damaged.
 * Checking every pin takes time, so only the generations that `checksPins` accepts get that check.
 */
export function readOrDamage(
  scope: Scope,
  number: number,
  checksPins: (generation: Generation) => boolean = () => true,
): Generation | SkillpmError | undefined {
  try {
    const generation = readGeneration(scope, number);
    if (generation && checksPins(generation)) generation.pins();
    return generation;
  } catch (error) {
    if (error instanceof SkillpmError && error.code === "invalid-file") return error;
    throw error;
  }
}

export function describeDamage(number: number, { message, hint }: SkillpmError): string {
  return `Generation ${number} cannot be read: ${message} ${hint}`;
}

/** The state folder is never committed, so there is nothing to restore a damaged record from. */
function wayOut(scope: Scope, number: number): string {
  const pointer = readPointer(scope);
  if (number === pointer?.generation) return startAgain(scope);
  const isPrepared = number > (pointer?.newest ?? -1) && lstatIfExists(statePath(scope, "journal"));
  return `Run ${isPrepared ? quotedCommand`abort` : quotedCommand`gc`} to drop it.`;
}

function startAgain(scope: Scope): string {
  return `Delete ${statePath(scope, "pointer")} and run ${quotedCommand`install`} to start a new history.`;
}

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
