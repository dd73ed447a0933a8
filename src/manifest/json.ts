import { type ParseError, parse, printParseErrorCode, visit } from "jsonc-parser";
import { sortedEntries } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { lockfileName, projectFileName } from "./names.js";

export function invalidFile(file: string, problem: string, hint = "Correct the file."): SkillpmError {
  return new SkillpmError("invalid-file", `${file}${problem}.`, hint);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Keeps a byte-order mark, so that an edit can keep it too. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw invalidFile(file, " is not UTF-8 text", "Save it as UTF-8.");
  }
}

export function parseJson(text: string, file: string): unknown {
  const json = text.replace(/^\ufeff/, "");
  try {
    return JSON.parse(json);
  } catch {
    throw syntaxError(json, file);
  }
}

/** Refuses a key that is given twice, where `JSON.parse` would silently keep the last. */
export function refuseRepeatedKeys(text: string, file: string): void {
  const open: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty(key, _offset, _length, line) {
      if (open.at(-1)?.has(key))
        throw invalidFile(file, `:${line + 1}: "${key}" is given twice`, "Keep one.");
      open.at(-1)?.add(key);
    },
  });
}

export function syntaxError(text: string, file: string, allowComments = false): SkillpmError {
  const at = (offset: number) => `:${text.slice(0, offset).split("\n").length}: `;
  const marker = text.search(/^(<{7}|={7}|>{7})/m);
  if (marker >= 0) {
    const hint =
      file === lockfileName || file === projectFileName
        ? `${quotedCommand`install`}, without --frozen, merges it.`
        : allowComments
          ? `Resolve it by hand: keep your own settings, and either side of skillpm's entries. ${quotedCommand`install`} writes missing ones again.`
          : "Resolve the conflict by hand.";
    return invalidFile(file, `${at(marker)}has a git conflict marker`, hint);
  }
  const hint = "Correct the file, or restore it from version control.";
  if (text.trim() === "") return invalidFile(file, ":1: is empty, which is not valid JSON", hint);
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: !allowComments, allowTrailingComma: allowComments });
  const [{ offset, error } = { offset: 0, error: 1 }] = errors;
  const trailingComma =
    !allowComments && /^[}\]]/.test(text.slice(offset)) && text.slice(0, offset).trimEnd().endsWith(",");
  const cause = trailingComma
    ? "a comma before a closing bracket"
    : printParseErrorCode(error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase();
  return invalidFile(file, `${at(offset)}is not valid JSON (${cause})`, hint);
}

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) => {
    if (typeof inner === "bigint") return String(inner);
    return isRecord(inner) ? Object.fromEntries(sortedEntries(new Map(Object.entries(inner)))) : inner;
  });
}

/** Drops fields that are undefined or empty, so that two values that mean the same also compare as equal. */
export function withoutEmpty<T extends object>(fields: T): T {
  const isEmpty = (value: unknown) =>
    value === undefined || (typeof value === "object" && value !== null && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as T;
}

/** A copy of a parsed value, with each text in it rewritten. Keys stay as they are. */
export function mapStrings<T>(value: T, rewrite: (text: string) => string): T {
  const map = (inner: unknown): unknown => {
    if (typeof inner === "string") return rewrite(inner);
    if (Array.isArray(inner)) return inner.map(map);
    if (!isRecord(inner) || inner instanceof Date) return inner;
    return Object.fromEntries(Object.entries(inner).map(([key, one]) => [key, map(one)]));
  };
  return map(value) as T;
}

/** Turns any parsed value into text. `String` would throw for an object with a key named `toString`. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : (canonicalJson(value) ?? "");
}
