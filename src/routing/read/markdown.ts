import { findFrontmatter, skillHeadBytes } from "../../manifest/frontmatter.js";
import { invalidFile } from "../../manifest/json.js";
import { parseSkillFile } from "../../manifest/skill-file.js";
import { readStart, withLineFeeds } from "./reading.js";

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
