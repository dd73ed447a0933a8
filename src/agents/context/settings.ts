// Reads agents' settings, in whichever format and however many layers they come.

import { type ParseError, parse as parseWithComments } from "jsonc-parser";
import { invalidFile, isRecord, parseJson, syntaxError } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { scopePath } from "../../manifest/scope.js";
import { parseToml } from "../../manifest/toml.js";
import { yamlLibrary } from "../../manifest/yaml.js";
import { attempt, type Disk, type Fields, textIn } from "./disk.js";

/** Reads a JSON, TOML or YAML file. It has no fields if it is missing, or was reported. */
export function fieldsAt(disk: Disk, path: string | undefined): Fields {
  // Claude Code keeps its history in the file that has the counts of use, which can be large.
  const text = path === undefined ? undefined : textIn(disk, path, limits.indexBytes);
  if (path === undefined || !text?.trim()) return {};
  const parse = parsers.find(([name]) => name.test(path))?.[1] ?? parseJson;
  return fieldsOf(attempt(disk, path, () => parse(text, scopePath(disk.scope, path))));
}

const parsers = [
  [/\.toml$/, parseToml],
  [/\.yaml$/, parseYaml],
  [/opencode\.jsonc?$/, parseJsonc],
] as const;

function parseJsonc(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseWithComments(text, errors, { allowTrailingComma: true });
  if (errors.length > 0) throw syntaxError(text, file, true);
  return value;
}

function parseYaml(text: string, file: string): unknown {
  try {
    return yamlLibrary().parse(text, { logLevel: "error" });
  } catch {
    // The parser's message quotes the file, so it is not passed on.
    throw invalidFile(file, " is not valid YAML");
  }
}

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

/** Later layers of settings win, key by key, and so do the keys of their tables. */
export function layered(layers: readonly Fields[], depth = 2): Fields {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = merged.get(key);
    const isTable = depth > 0 && isRecord(earlier) && isRecord(value);
    merged.set(key, isTable ? layered([earlier, value], depth - 1) : value);
  }
  return Object.fromEntries(merged);
}

/** A setting's or a variable's number, if it is one above zero. */
export function positive(value: unknown): number | undefined {
  const number = typeof value === "string" || typeof value === "number" ? Number(value) : 0;
  return number > 0 && Number.isFinite(number) ? number : undefined;
}

/** The frontmatter's reader gives every scalar as text. */
export function isOn(value: unknown): boolean {
  return value === true || (typeof value === "string" && /^(true|yes|on|1)$/i.test(value.trim()));
}
