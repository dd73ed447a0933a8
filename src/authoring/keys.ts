import type { KeyObject } from "node:crypto";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readText } from "../manifest/documents.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { environment } from "../platform/invocation.js";
import { isWindows, userConfigFolder } from "../platform/paths.js";
import { parseSigningKey } from "../provenance/signatures/sign.js";

const keyVariable = "SKILLPM_SIGNING_KEY";
const maxKeyBytes = 1024 * 1024;

/** By default a key lies outside every package, where it cannot be committed with one. */
export function privateKeyFile(cwd: string, given: string | undefined): string {
  // A message would repeat it.
  if (given !== undefined && /PRIVATE KEY|\n/.test(given))
    throw new SkillpmError(
      "usage",
      "A key was given in place of its file's path.",
      `The key itself goes in ${keyVariable}.`,
    );
  return given === undefined ? join(userConfigFolder(), "signing-key.pem") : resolve(cwd, given);
}

export function publicKeyFile(privateFile: string): string {
  return `${privateFile.replace(/\.(pem|key)$/, "")}.pub`;
}

/** The given file, else the variable, else the default file. */
export function readSigningKey(cwd: string, given: string | undefined, context: Context): KeyObject {
  const inVariable = environment()[keyVariable];
  // An empty one is a CI secret that did not arrive, and another key must not stand in for it.
  if (given === undefined && inVariable !== undefined) return parseSigningKey(inVariable, keyVariable);
  const file = privateKeyFile(cwd, given);
  const text = readText(file, file, maxKeyBytes);
  if (text === undefined) {
    const hint = `Run ${quotedCommand`keygen`}, or give a key with --key or ${keyVariable}.`;
    throw new SkillpmError("invalid-key", `There is no key at ${file}.`, hint);
  }
  const key = parseSigningKey(text, file);
  if (!isWindows && (statSync(file).mode & 0o077) !== 0)
    context.warn("key-exposed", `Other users can read ${file}; give it the mode 600.`);
  return key;
}
