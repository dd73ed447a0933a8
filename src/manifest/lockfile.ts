import { isDeepStrictEqual } from "node:util";
import { sortedEntries } from "../platform/collections.js";
import { digestOf, sortedFiles } from "./digest.js";
import { parseDocument } from "./documents.js";
import { formats } from "./formats.js";
import { canonicalJson, invalidFile } from "./json.js";
import { lockfileName, skillFileName } from "./names.js";
import { pathsProblem } from "./path-rules.js";
import { checkPackageNames } from "./project-file.js";
import type { Pin, Pins } from "./schemas/lockfile.js";
import { plainName } from "./vocabulary.js";

export function parseLockfile(text: string): Pins {
  return checkedPins(parseDocument("lockfile", text, lockfileName).packages, lockfileName);
}

/** The rules that a schema cannot state. A lockfile is untrusted: it comes with the repository. */
export function checkedPins(packages: Record<string, Pin>, file: string): Pins {
  const pins = new Map(Object.entries(packages));
  checkPackageNames(pins, file);
  for (const [name, pin] of pins) {
    const problem = pinProblem(pin, name);
    if (problem)
      throw invalidFile(file, `: packages.${name}.${problem}`, "Restore the file from version control.");
  }
  return pins;
}

function pinProblem(pin: Pin, name: string): string | undefined {
  const { files, digest, kind, source } = pin;
  if (kind === "skill" && (pin.listedIn ?? pin.entry))
    return "kind cannot be a skill for a marketplace's entry";
  if (source.type !== "npm" && (pin.attestation ?? pin.registryKey))
    return "source must be npm, to have npm's proofs";
  const paths = files.map(({ path }) => path);
  const breach = pathsProblem(paths);
  if (breach) return `files: ${breach}`;
  if (kind === "extension" && !plainName.test(name)) return "kind cannot be an extension under that name";
  if (kind === "skill" && !paths.includes(skillFileName)) return `files must list ${skillFileName}`;
  return digestOf(files) === digest ? undefined : "digest is not the digest of its files";
}

export function samePins(left: Pins, right: Pins): boolean {
  return (
    left.size === right.size && [...left].every(([name, pin]) => isDeepStrictEqual(pin, right.get(name)))
  );
}

/** The same pins give the same bytes on every machine. A file takes one line, so diffs are short. */
export function formatLockfile(pins: Pins): string {
  const entries = sortedEntries(pins).map(
    ([name, pin]) => `\n    ${JSON.stringify(name)}: ${formatPin(pin)}`,
  );
  const packages = entries.length === 0 ? "{}" : `{${entries.join(",")}\n  }`;
  return `{\n  "lockfileVersion": ${formats.lockfile.version},\n  "packages": ${packages}\n}\n`;
}

/** The order in which a pin's fields are written, at any depth. */
const fieldOrder =
  "request kind type source listedIn url ref path extension commit version integrity digest renamed original hash".split(
    " ",
  );

function formatPin(pin: Pin): string {
  const head = JSON.stringify(pin, fieldOrder, 2).slice(0, -"\n}".length);
  const files = sortedFiles(pin.files).map(
    ({ path, hash, mode }) => `    { "path": ${JSON.stringify(path)}, "hash": "${hash}", "mode": "${mode}" }`,
  );
  const needs = sortedEntries(new Map(Object.entries(pin.dependencies ?? {}))).map(
    ([name, source]) => `    ${JSON.stringify(name)}: ${JSON.stringify(source)}`,
  );
  const dependencies = needs.length === 0 ? "" : `\n  "dependencies": {\n${needs.join(",\n")}\n  },`;
  const lines = (["entry", "signer", "registryKey", "attestation", "powers", "requires"] as const)
    .filter((key) => pin[key])
    .map((key) => `\n  "${key}": ${canonicalJson(pin[key])},`);
  return `${head},${lines.join("")}${dependencies}\n  "files": [\n${files.join(",\n")}\n  ]\n}`.replaceAll(
    "\n",
    "\n    ",
  );
}
