import { posix } from "node:path";
import { findFrontmatter } from "../frontmatter.js";
import { normaliseName } from "../names.js";
import { segmentProblem } from "../path-rules.js";
import type { Unreadable } from "../skill-file.js";
import { parseSkillFile, textOf } from "../skill-file.js";
import { plainName } from "../vocabulary.js";
import type { Contents } from "./contents.js";
import { readData, readWhole } from "./contents.js";

/** A subagent or a command. Its body and fields are in Claude Code's terms. */
export interface Prompt {
  /** A command's may have folders: `git/commit`. */
  name: string;
  path: string;
  description: string | undefined;
  body: string;
  /** All but those above. */
  fields: Record<string, unknown>;
}

export async function readPrompts(
  kind: "subagent" | "command",
  places: readonly string[],
  contents: Contents,
): Promise<Prompt[]> {
  const prompts = new Map<string, Prompt>();
  const files = places.flatMap(
    (place) =>
      contents.folders.get(place)?.map((below) => [posix.join(place, below), below] as const) ?? [
        [place, posix.basename(place)] as const,
      ],
  );
  // Of one prompt in two formats, the Markdown says more.
  for (const [path, below] of [".md", ".toml"].flatMap((ending) =>
    files.filter(([file]) => file.endsWith(ending)),
  )) {
    if (/(^|\/)readme\.md$/i.test(path)) continue;
    const read = await (path.endsWith(".md") ? readMarkdown : readToml)(path, contents);
    const { name: given, description, ...fields } = "problem" in read ? {} : read.fields;
    const stem = below.replace(/(\.agent|\.prompt)?\.\w+$/, "");
    const name = kind === "command" ? stem : normaliseName(textOf(given) ?? posix.basename(stem));
    if ("problem" in read) contents.notes.push(`${path}${read.problem}; it is left out`);
    else if (!name.split("/").every((part) => plainName.test(part) && !segmentProblem(part))) {
      contents.notes.push(`${path} is left out: "${name}" is no name for a ${kind}`);
    } else if (kind === "subagent" && !textOf(description))
      contents.notes.push(`${path} is left out: a subagent needs a description`);
    else {
      const twin = prompts.get(name.toLowerCase());
      if (!twin)
        prompts.set(name.toLowerCase(), {
          name,
          path,
          description: textOf(description),
          body: read.body,
          fields,
        });
      else if (twin.path !== path) contents.notes.push(`${path} is left out: ${twin.path} has the same name`);
    }
  }
  return [...prompts.values()];
}

type Read = { fields: Record<string, unknown>; body: string } | Unreadable;

async function readMarkdown(path: string, contents: Contents): Promise<Read> {
  const bytes = await readWhole(contents, path);
  const text = (start: number) => new TextDecoder().decode(bytes.subarray(start)).replace(/\r\n?/g, "\n");
  const fences = findFrontmatter(bytes);
  if ("problem" in fences && fences.problem.startsWith("has no frontmatter"))
    return { fields: {}, body: text(0) };
  const parsed = parseSkillFile(bytes);
  return "problem" in parsed
    ? parsed
    : { fields: parsed.fields, body: text("body" in fences ? fences.body : 0) };
}

/** A Codex subagent, or a Gemini CLI command. */
async function readToml(path: string, contents: Contents): Promise<Read> {
  const {
    developer_instructions: instructions,
    prompt,
    ...fields
  } = Object(await readData(contents, path)) as Record<string, unknown>;
  const body =
    typeof prompt === "string"
      ? prompt.replaceAll("{{args}}", () => "$ARGUMENTS").replace(/!\{([^{}`]*)\}/g, "!`$1`")
      : instructions;
  return typeof body === "string"
    ? { fields, body: body.replaceAll("\r\n", "\n") }
    : { problem: " has no prompt or developer_instructions" };
}
