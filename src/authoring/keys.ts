import type { KeyObject } from "node:crypto";
import { join, resolve } from "node:path";
import { readText } from "../manifest/documents.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { environment } from "../platform/invocation.js";
import { userConfigFolder } from "../platform/paths.js";
import { isOpenToOthers } from "../platform/system.js";
import { parseSigningKey } from "../provenance/signatures/sign.js";

const keyVariable = "SKILLPM_SIGNING_KEY";
const maxKeyBytes = 1024 * 1024;

/** The private key's file. The default is outside every package, so that it cannot be committed with one. */
export function privateKeyFile(cwd: string, given: string | undefined): string {
  // If the key itself was pasted, a later message about a missing file would print it.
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

/** Reads the key from the given file, else from the environment variable, else from the default file. */
export function readSigningKey(cwd: string, given: string | undefined, context: Context): KeyObject {
  const inVariable = environment()[keyVariable];
  // An empty variable is probably a CI secret that did not arrive, so it fails and no other key is used.
  if (given === undefined && inVariable !== undefined) return parseSigningKey(inVariable, keyVariable);
  const file = privateKeyFile(cwd, given);
  const text = readText(file, file, maxKeyBytes);
  if (text === undefined) {
    const hint = `Run ${quotedCommand`keygen`}, or give a key with --key or ${keyVariable}.`;
    throw new SkillpmError("invalid-key", `There is no key at ${file}.`, hint);
  }
  const key = parseSigningKey(text, file);
  if (isOpenToOthers(file))
    context.warn("key-exposed", `Other users can read ${file}; give it the mode 600.`);
  return key;
}
