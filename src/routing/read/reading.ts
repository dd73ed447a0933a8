// What the readers of entries share: reading files within the size limits, and carrying on after a bad one.

import { readdirSync } from "node:fs";
import { decodeText, invalidFile } from "../../manifest/json.js";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { isLitter } from "../../manifest/names.js";
import { type Scope, scopePath } from "../../manifest/scope.js";
import { byBytes } from "../../platform/collections.js";
import { explain, hasCode, isSystemError, rethrowUnlessUserError } from "../../platform/errors.js";
import { ifExists, readBytes } from "../../platform/files.js";
import { type Watch, watchPath } from "./watch.js";

/** Something wrong with one file. */
export interface Problem {
  rule: string;
  path: string;
  message: string;
}

/** The scope that is being read, and where its problems are reported. */
export interface Reading {
  scope: Scope;
  report: (problem: Problem) => void;
  /** Set if what is read will be stored. Each path that decides the result must then be noted in it. */
  watch?: Watch;
}

/** These failures last until the file or its folder is changed. */
const lastingFailures = ["EACCES", "ELOOP", "ENOENT", "ENOTDIR"];

/**
 * Runs `read`. If the file is bad, it reports that and returns undefined, so that routing goes on without it.
 */
export async function attempt<T>(
  { scope, report, watch }: Reading,
  file: string,
  read: () => T | Promise<T>,
): Promise<T | undefined> {
  try {
    return await read();
  } catch (thrown) {
    const error = explain(thrown);
    rethrowUnlessUserError(error);
    watchPath(watch, file);
    if (watch && isSystemError(thrown) && !hasCode(thrown, ...lastingFailures)) watch.isSpoilt = true;
    const path = scopePath(scope, file);
    const message = error.message.includes(path) ? error.message : `${path}: ${error.message}`;
    report({ rule: "bad-file", path, message });
    return undefined;
  }
}

/**
 * Reads up to `length` bytes, or returns undefined if there is no such file. It makes no `stat` call first,
 * since one request reads hundreds of files.
 */
export function readStart(file: string, path: string, length: number): Buffer | undefined {
  try {
    return ifExists(() => readBytes(file, { length }));
  } catch (error) {
    throw hasCode(error, "EISDIR", "ESPIPE") ? invalidFile(path, " is not a regular file") : error;
  }
}

export function readWhole(file: string, path: string): string | undefined {
  const bytes = readStart(file, path, limits.manifestBytes + 1);
  if (bytes && bytes.length > limits.manifestBytes) throw overLimit(path, inMebibytes(limits.manifestBytes));
  return bytes && decodeText(bytes, path);
}

export function childrenOf(folder: string) {
  return (ifExists(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter(({ name }) => !name.startsWith(".") && !isLitter(name))
    .toSorted((left, right) => byBytes(left.name, right.name));
}

export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** The non-empty texts of a field that may hold one text or a list of them. */
export function textsOf(value: unknown): string[] {
  const texts: unknown[] = Array.isArray(value) ? value : [value];
  return texts.map((item) => (typeof item === "string" ? item.trim() : "")).filter(Boolean);
}
