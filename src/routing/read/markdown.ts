import { findFrontmatter, skillHeadBytes } from "../../manifest/frontmatter.js";
import { invalidFile } from "../../manifest/json.js";
import { readStart, withLineFeeds } from "./reading.js";

export interface Markdown {
  fields: Record<string, unknown>;
  /** As much of the body as was read. */
  text: string;
}

/** Reads a file's frontmatter, and no more than `length` bytes in all. */
export async function readMarkdown(file: string, path: string, length = skillHeadBytes): Promise<Markdown> {
  const bytes = readStart(file, path, length);
  if (!bytes) throw invalidFile(path, " is missing");
  const fences = findFrontmatter(bytes);
  if ("problem" in fences) throw invalidFile(path, ` ${fences.problem}`);
  const text = withLineFeeds(bytes.toString("utf8", fences.body));
  const fields = plainFields(withLineFeeds(bytes.toString("utf8", fences.start, fences.end)));
  if (fields) return { fields, text };
  const parsed = (await import("../../manifest/skill-file.js")).parseSkillFile(bytes);
  if ("problem" in parsed) throw invalidFile(path, parsed.problem);
  return { fields: parsed.fields, text };
}

const plainLine = /^([A-Za-z][\w-]{0,99}): +(?:"([^"\\]*)"|([\w\u00c0-\ud7ff].*))$/;

/**
 * Most frontmatter is lines of `key: text`, and loading the YAML parser takes longer than all the rest of a
 * call. Undefined for anything that YAML might read in another way.
 */
export function plainFields(yaml: string): Record<string, string> | undefined {
  if (/[^\n -~\u00a1-\u2027\u3001-\ud7ff\uff01-\uffef]/.test(yaml)) return undefined;
  const fields: Record<string, string> = {};
  for (const line of yaml.split("\n")) {
    if (line === "") continue;
    const [, key, quoted, bare = ""] = plainLine.exec(line.trimEnd()) ?? [];
    if (key === undefined || /: | #|:$/.test(bare)) return undefined;
    fields[key] = quoted ?? bare;
  }
  return fields;
}
