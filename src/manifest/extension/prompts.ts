import { posix } from "node:path";
import { findFrontmatter } from "../frontmatter.js";
import { normaliseName } from "../names.js";
import { segmentProblem } from "../path-rules.js";
import type { Unreadable } from "../skill-file.js";
import { parseSkillFile, textOf } from "../skill-file.js";
import { plainName } from "../vocabulary.js";
import type { Contents } from "./contents.js";
import { note, readData, readWhole } from "./contents.js";
import type { ComponentKind } from "./kinds.js";

/**
 * A component that is text with frontmatter, such as a command. Its body and fields are in Claude Code's
 * terms.
 */
export interface Prompt {
  /** A command's name may have folders, as in `git/commit`. */
  name: string;
  path: string;
  description: string | undefined;
  body: string;
  /** The frontmatter, without the name and the description. */
  fields: Record<string, unknown>;
}

export async function readPrompts(
  places: readonly string[],
  contents: Contents,
  kind: ComponentKind,
): Promise<Prompt[]> {
  const prompts = new Map<string, Prompt>();
  const files = places.flatMap(
    (place) =>
      contents.folders.get(place)?.map((below) => [posix.join(place, below), below] as const) ?? [
        [place, posix.basename(place)] as const,
      ],
  );
  // Markdown is read first. If a prompt comes in both formats, that one has more settings, and so it is kept.
  for (const [path, below] of [".md", ".toml"].flatMap((ending) =>
    files.filter(([file]) => file.endsWith(ending)),
  )) {
    if (/(^|\/)readme\.md$/i.test(path)) continue;
    const read = await (path.endsWith(".md") ? readMarkdown : readToml)(path, contents);
    const { name: given, description, ...fields } = "problem" in read ? {} : read.fields;
    const stem = below.replace(/(\.agent|\.prompt)?\.\w+$/, "");
    const name = kind === "subagent" ? normaliseName(textOf(given) ?? posix.basename(stem)) : stem;
    const twin = prompts.get(name.toLowerCase());
    const leaveOut = (reason: string) => note(contents, "left-out", `${path} is left out: ${reason}`);
    if ("problem" in read) note(contents, "left-out", `${path}${read.problem}; it is left out`);
    else if (!name.split("/").every((part) => plainName.test(part) && !segmentProblem(part)))
      leaveOut(`"${name}" is no name for a ${kind}`);
    else if (kind === "subagent" && !textOf(description)) leaveOut("a subagent needs a description");
    else if (!twin)
      prompts.set(name.toLowerCase(), {
        name,
        path,
        description: textOf(description),
        body: read.body,
        fields,
      });
    else if (twin.path !== path) leaveOut(`${twin.path} has the same name`);
  }
  return [...prompts.values()];
}

type Read = { fields: Record<string, unknown>; body: string } | Unreadable;

async function readMarkdown(path: string, contents: Contents): Promise<Read> {
  const bytes = await readWhole(contents, path);
  const text = (start: number) => new TextDecoder().decode(bytes.subarray(start)).replace(/\r\n?/g, "\n");
  const fences = findFrontmatter(bytes);
  if ("problem" in fences && fences.isAbsent) return { fields: {}, body: text(0) };
  const parsed = parseSkillFile(bytes);
  return "problem" in parsed
    ? parsed
    : { fields: parsed.fields, body: text("body" in fences ? fences.body : 0) };
}

/** Reads a Codex subagent or a Gemini CLI command. */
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
