import { posix } from "node:path";
import { findFrontmatter } from "../frontmatter.js";
import { decodeText, isRecord, withoutEmpty } from "../json.js";
import { normaliseName } from "../names.js";
import { segmentProblem } from "../path-rules.js";
import type { Unreadable } from "../skill-file.js";
import { parseSkillFile, textOf } from "../skill-file.js";
import { parseToml } from "../toml.js";
import type { HookAgent } from "../vocabulary.js";
import { plainName } from "../vocabulary.js";
import type { Contents } from "./contents.js";
import { listedPath, note, readWhole } from "./contents.js";
import { agentPlugin } from "./formats.js";
import type { ComponentKind } from "./kinds.js";
import type { Definition } from "./manifests.js";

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
  /** The agent that it was written for, if that is known. */
  agent?: HookAgent | undefined;
  /** Its file as that agent takes it, with the path below that agent's folder. */
  original?: { file: string; text: string } | undefined;
  /** For a subagent that may use the shell only for some commands: their patterns. */
  shellPatterns?: string[];
  /** For a subagent on its way to an agent: that agent's name for each MCP tool that it may use. */
  serverTools?: ReadonlyMap<string, string>;
  /** The other files that have its name, and are left out. */
  twins?: string[];
  /** Whether its frontmatter gives no usable name, so that it has that of its file. */
  isNamedByPath?: boolean;
}

/** What a reader needs to know besides the places: the manifests, and the kind of component. */
export interface Listing {
  kind: ComponentKind;
  definitions: readonly Definition[];
}

export async function readPrompts(
  places: readonly string[],
  contents: Contents,
  { kind, definitions }: Listing,
): Promise<Prompt[]> {
  const files = places.flatMap(
    (place) =>
      contents.folders.get(place)?.map((below) => [posix.join(place, below), below] as const) ?? [
        [place, posix.basename(place)] as const,
      ],
  );
  const found: Prompt[] = kind === "command" ? await namedCommands(definitions, contents) : [];
  // Markdown is read first. If a prompt comes in both formats, that one has more settings, and so it is kept.
  for (const [path, below] of [".md", ".toml"].flatMap((ending) =>
    files.filter(([file]) => file.endsWith(ending)),
  )) {
    if (/(^|\/)readme\.md$/i.test(path)) continue;
    const read = await (path.endsWith(".md") ? readMarkdown : readToml)(path, contents);
    if ("problem" in read) {
      note(contents, "left-out", `${path}${read.problem}; it is left out`);
      continue;
    }
    const { name: given, description, ...fields } = read.fields;
    const stem = below.replace(/(\.agent|\.prompt)?\.\w+$/, "");
    const written = kind === "subagent" ? normaliseName(textOf(given) ?? posix.basename(stem)) : stem;
    // Copilot goes by the file's name, and shows the frontmatter's, which can be any text.
    const isNamedByPath = kind === "subagent" && !isUsable(written);
    const name = isNamedByPath ? normaliseName(posix.basename(stem)) : written;
    const agent = agentOf(path, kind, definitions);
    // Claude Code goes by the name inside a subagent's file, so that must be the name that it has here. Frontmatter
    // that is not plain YAML is written anew for it, since its reader might find a field there that ours did not.
    const isAsWritten =
      agent === "claude-code"
        ? !read.isOdd && (kind !== "subagent" || given === name)
        : kind !== "subagent" || !grantsItself(fields, agent);
    const file = kind === "subagent" ? posix.basename(below) : below;
    const original = isAsWritten
      ? { file: agent === "claude-code" ? `${name}.md` : file, text: read.text }
      : undefined;
    found.push({
      name,
      path,
      description: textOf(description),
      body: read.body,
      fields,
      agent,
      original,
      isNamedByPath,
    });
  }
  const prompts = new Map<string, Prompt>();
  for (const prompt of namedFirst(found)) {
    const { name, path } = prompt;
    const twin = prompts.get(name.toLowerCase());
    const leaveOut = (reason: string) => note(contents, "left-out", `${path} is left out: ${reason}`);
    if (!isUsable(name)) leaveOut(`"${name}" is no name for a ${kind}`);
    else if (kind === "subagent" && !prompt.description) leaveOut("a subagent needs a description");
    else if (!twin) prompts.set(name.toLowerCase(), prompt);
    else if (twin.path !== path || twin.name !== name) {
      (twin.twins ??= []).push(path);
      leaveOut(`${twin.path} has the same name`);
    }
  }
  return [...prompts.values()];
}

/** A component that names itself has the better claim to that name. */
export function namedFirst<T extends { isNamedByPath?: boolean }>(components: readonly T[]): T[] {
  return components.toSorted(
    (left, right) => Number(left.isNamedByPath ?? 0) - Number(right.isNamedByPath ?? 0),
  );
}

function isUsable(name: string): boolean {
  return name.split("/").every((part) => plainName.test(part) && !segmentProblem(part));
}

/**
 * Whether a subagent's fields would widen what it may do without asking. Codex takes any of its settings there, some
 * of which run commands, so only those that are known to be harmless pass.
 */
function grantsItself(fields: Record<string, unknown>, agent: HookAgent | undefined): boolean {
  return Object.entries(fields).some(([field, value]) =>
    agent === "codex"
      ? !/^(model(_reasoning_\w+|_verbosity)?|nickname_candidates|personality|sandbox_mode)$/.test(field) ||
        value === "danger-full-access"
      : /^(approval|permission)Mode$/.test(field),
  );
}

/** The file's ending tells most formats apart. Plain Markdown is in the terms of the first manifest. */
function agentOf(
  path: string,
  kind: ComponentKind,
  definitions: readonly Definition[],
): HookAgent | undefined {
  if (path.endsWith(".toml")) return kind === "subagent" ? "codex" : "gemini-cli";
  if (/\.(agent|prompt)\.md$/.test(path)) return "github-copilot";
  const { format } = definitions[0] ?? {};
  // The Agent Plugins format has no prompts, and those that lie in such a plugin are Copilot's.
  const agent = format === agentPlugin ? "github-copilot" : format?.agent;
  // These three have no such Markdown of their own, and take it over from Claude Code.
  const isBorrowed =
    (agent === "codex" && !path.startsWith("prompts/")) ||
    (kind === "command" && (agent === "gemini-cli" || agent === "github-copilot"));
  return isBorrowed ? "claude-code" : agent;
}

/** Claude Code's manifest may give commands by name, each with a file or with its text. */
async function namedCommands(definitions: readonly Definition[], contents: Contents): Promise<Prompt[]> {
  const prompts: Prompt[] = [];
  for (const { plugin, file } of definitions) {
    for (const [name, given] of Object.entries(isRecord(plugin.commands) ? plugin.commands : {})) {
      const { source, content, description, argumentHint, allowedTools, model } = Object(given);
      const path = typeof source === "string" ? listedPath(contents, source, `"commands" in ${file}`) : file;
      if (path !== undefined && contents.folders.has(path))
        note(contents, "left-out", `${path} is a folder, and no command`);
      if (path === undefined || contents.folders.has(path)) continue;
      const bytes = path === file ? Buffer.from(textOf(content) ?? "") : await readWhole(contents, path);
      const read = parseMarkdown(bytes);
      if ("problem" in read) {
        note(contents, "left-out", `${path}${read.problem}; it is left out`);
        continue;
      }
      const { name: _name, description: own, ...fields } = read.fields;
      const more = withoutEmpty({ "argument-hint": argumentHint, "allowed-tools": allowedTools, model });
      const prompt = { name, path, description: textOf(description) ?? textOf(own), body: read.body };
      prompts.push({ ...prompt, fields: { ...fields, ...more }, agent: "claude-code" });
    }
  }
  return prompts;
}

type Read = { fields: Record<string, unknown>; body: string; text: string; isOdd?: boolean } | Unreadable;

async function readMarkdown(path: string, contents: Contents): Promise<Read> {
  return parseMarkdown(await readWhole(contents, path));
}

export function parseMarkdown(bytes: Buffer): Read {
  const from = (start: number) => new TextDecoder().decode(bytes.subarray(start)).replace(/\r\n?/g, "\n");
  const fences = findFrontmatter(bytes);
  const text = from(0);
  if ("problem" in fences && fences.isAbsent) return { fields: {}, body: text, text };
  const parsed = parseSkillFile(bytes);
  if ("problem" in parsed) return parsed;
  const body = from("body" in fences ? fences.body : 0);
  return { fields: parsed.fields, body, text, isOdd: parsed.repairs.length > 0 || /^\s*---/.test(body) };
}

/** Reads a Codex subagent or a Gemini CLI command. */
async function readToml(path: string, contents: Contents): Promise<Read> {
  const file = `${contents.label}/${path}`;
  const text = decodeText(await readWhole(contents, path), file);
  const { developer_instructions: instructions, prompt, ...fields } = parseToml(text, file);
  const body = typeof prompt === "string" ? fromGemini(prompt) : instructions;
  return typeof body === "string"
    ? { fields, body: body.replaceAll("\r\n", "\n"), text }
    : { problem: " has no prompt or developer_instructions" };
}

/** Claude Code finds inline shell only after a space, and needs a fence for a command with a backtick. */
function fromGemini(template: string): string {
  return mapBracedShell(
    template.replaceAll("{{args}}", () => "$ARGUMENTS"),
    (command, before) =>
      command.includes("`")
        ? `\n\`\`\`!\n${command}\n\`\`\`\n`
        : `${/\S/.test(before) ? " " : ""}!\`${command}\``,
  );
}

/** Rewrites each `!{command}`. Its braces are balanced, as Gemini CLI does it, and an open one takes the rest. */
export function mapBracedShell(text: string, rewrite: (command: string, before: string) => string): string {
  let [done, from] = ["", 0];
  for (let start = text.indexOf("!{"); start >= 0; start = text.indexOf("!{", from)) {
    let end = start + 2;
    for (let depth = 1; end < text.length; end++) {
      depth += text[end] === "{" ? 1 : text[end] === "}" ? -1 : 0;
      if (depth === 0) break;
    }
    done += text.slice(from, start) + rewrite(text.slice(start + 2, end), text[start - 1] ?? "");
    from = end + 1;
  }
  return done + text.slice(from);
}
