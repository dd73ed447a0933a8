import { basename } from "node:path";
import { checkForeign } from "../../manifest/documents.js";
import { invalidFile } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { parseToml } from "../../manifest/toml.js";
import type { Agent, Location } from "../entry.js";
import { type Markdown, readMarkdown } from "./parsing.js";
import { readWhole, textsOf, withLineFeeds } from "./reading.js";

/** Reads a Codex agent's TOML file, or an extension's subagent in Markdown. */
export async function readAgent({ file, path, extension }: Location): Promise<Agent> {
  const { fields, text } = file.endsWith(".md")
    ? readMarkdown(file, path, limits.manifestBytes)
    : readToml(file, path);
  const first = (...values: unknown[]) => textsOf(values)[0] ?? null;
  const skills = [
    ...textsOf(fields.skills).flatMap((names) => names.split(/[\s,]+/)),
    ...listsUnder(/\bskills\b/i, text).flatMap((item) => /^`?([\w.-]*\w)(?:`|\.?$)/.exec(item)?.[1] ?? []),
    ...Array.from(text.matchAll(/`([\w.-]+)` skill\b/g), ([, name = ""]) => name),
  ];
  return {
    kind: "agent",
    name: first(fields.name) ?? basename(file).replace(/(\.agent)?\.\w+$/, ""),
    description: first(fields.description) ?? "",
    file,
    path,
    extension,
    instructions: text.trim(),
    nicknames: textsOf(fields.nickname_candidates),
    reasoningEffort: first(fields.model_reasoning_effort, fields.default_reasoning_effort, fields.effort),
    sandboxMode: first(fields.sandbox_mode, fields.readonly === "true" && "read-only"),
    skills: [...new Set(skills)],
    priorities: listsUnder(/\bpriorities\b/i, text),
  };
}

function readToml(file: string, path: string): Markdown {
  const text = readWhole(file, path);
  if (text === undefined) throw invalidFile(path, " is missing");
  const fields = checkForeign("agent", parseToml(text, path), path);
  return { fields, text: withLineFeeds(fields.developer_instructions) };
}

/** The items of each list whose heading, or line of introduction, has this word. */
function listsUnder(word: RegExp, text: string): string[] {
  const items: string[] = [];
  let isUnder = false;
  for (const line of text.split("\n")) {
    const mark = /^\s*(?:[-*+]|\d+[.)]) /.exec(line);
    if (mark && isUnder) items.push(line.slice(mark[0].length).trim());
    else if (!mark && /^\S/.test(line)) isUnder = word.test(line) && /^#|[:*]$/.test(line.trimEnd());
  }
  return items;
}
