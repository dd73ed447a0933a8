// Parses the files that define entries. A call that finds its index in the cache loads none of this.

import { checkForeign } from "../../manifest/documents.js";
import { findFrontmatter, skillHeadBytes } from "../../manifest/frontmatter.js";
import { invalidFile, parseJson } from "../../manifest/json.js";
import type { ForeignDocument, ForeignFormat } from "../../manifest/schemas/index.js";
import { parseSkillFile } from "../../manifest/skill-file.js";
import { parseToml } from "../../manifest/toml.js";
import { readStart, readWhole, withLineFeeds } from "./reading.js";

/** Parses a JSON or TOML file, or returns undefined if there is none. */
export function readData(file: string, path: string): unknown {
  const text = readWhole(file, path);
  return text === undefined ? undefined : (file.endsWith(".toml") ? parseToml : parseJson)(text, path);
}

export function readForeign<F extends ForeignFormat>(
  format: F,
  file: string,
  path: string,
): ForeignDocument<F> | undefined {
  const data = readData(file, path);
  return data === undefined ? undefined : checkForeign(format, data, path);
}

export interface Markdown {
  fields: Record<string, unknown>;
  /** As much of the body as was read. */
  text: string;
}

/** Reads a file's frontmatter, and no more than `length` bytes in all. */
export function readMarkdown(file: string, path: string, length = skillHeadBytes): Markdown {
  const bytes = readStart(file, path, length);
  if (!bytes) throw invalidFile(path, " is missing");
  const fences = findFrontmatter(bytes);
  if ("problem" in fences) throw invalidFile(path, ` ${fences.problem}`);
  const text = withLineFeeds(bytes.toString("utf8", fences.body));
  const parsed = parseSkillFile(bytes);
  if ("problem" in parsed) throw invalidFile(path, parsed.problem);
  return { fields: parsed.fields, text };
}
