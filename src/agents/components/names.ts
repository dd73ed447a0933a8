// The names that an extension's components have once it is taken apart, and how its own text is made to use them.

import { posix } from "node:path";
import { parseMarkdown } from "../../manifest/extension/prompts.js";
import type { Extension } from "../../manifest/extension/read.js";
import { inToolName } from "../../manifest/extension/servers.js";
import { findFrontmatter } from "../../manifest/frontmatter.js";

/** An extension on its way to the agents, under the name that it is installed by. */
export interface Subject {
  name: string;
  extension: Extension;
  /** The ids of the components whose own names another package had. */
  prefixed: ReadonlySet<string>;
}

/** The id under which an extension claims its own agent's name for it, as it does its components' names. */
export const wholeId = "plugin";

export function placedNameOf({ name, prefixed }: Subject, kind: string, component: string): string {
  return prefixed.has(`${kind}:${component}`) ? `${name}-${component}` : component;
}

/** The server's name under which its tools are called as in a whole plugin of Claude Code's. */
export function scopedServer({ scope }: Extension, server: string): string {
  return `plugin_${inToolName(scope)}_${inToolName(server)}`;
}

/** Each name by which the extension's own agent knows a skill, command or subagent, with the name it has now. */
export function scopedNames(subject: Subject, separator = ":"): Map<string, string> {
  const { scope, skills, commands, subagents } = subject.extension;
  const names = new Map<string, string>();
  const add = (own: string, placed: string) => {
    // The name goes into prompts, where other characters could make a command of the text around it.
    if (/^[\w./-]+$/.test(placed))
      names.set(`${scope}:${own.replaceAll("/", ":")}`, placed.replaceAll("/", separator));
  };
  for (const { name, path } of subagents) {
    const nested = posix.join(posix.dirname(path).replace(/^[^/]*\/?/, ""), name);
    for (const own of [nested, name]) add(own, placedNameOf(subject, "subagent", name));
  }
  for (const { name } of commands) add(name, placedNameOf(subject, "command", name));
  for (const { name, path } of skills) {
    for (const own of [path.slice(path.lastIndexOf("/") + 1), name])
      add(own, placedNameOf(subject, "skill", name));
  }
  return names;
}

const scopedName = /(?<![\w.:-])[\w.-]+(?::[\w-]+(?:\.[\w-]+)*)+/g;

/** `servers` gives the name that each server has for the agent that will read the text. */
export function renamer(
  subject: Subject,
  servers: ReadonlyMap<string, string>,
  separator?: string,
): (text: string) => string {
  const { extension } = subject;
  const names = scopedNames(subject, separator);
  const tools = new Map<string, string>();
  for (const [server, placed] of servers) {
    names.set(`plugin:${extension.scope}:${server}`, placed);
    for (const own of [scopedServer(extension, server), server]) tools.set(own, placed);
  }
  const mentioned = (word: string) => {
    const name = word.startsWith("agent-") && names.get(word.slice("agent-".length));
    return name ? `agent-${name}` : word;
  };
  return (text) =>
    text
      .replace(scopedName, (whole) => names.get(whole) ?? mentioned(whole))
      .replace(/(?<=\bmcp__)[\w-]+?(?=__|(?![\w-]))/g, (server) => tools.get(server) ?? server);
}

/**
 * Rewrites the two parts of a Markdown file. The approval is of the fields as published, so if the result has any
 * others, the file stays as it is.
 */
export function rewriteMarkdown(
  text: string,
  inHead: (head: string) => string,
  inBody: (body: string) => string,
): string {
  const bytes = Buffer.from(text);
  const fences = findFrontmatter(bytes);
  const cut = "body" in fences ? fences.body : 0;
  const rewritten = inHead(bytes.toString("utf8", 0, cut)) + inBody(bytes.toString("utf8", cut));
  const fieldsOf = (one: string) => {
    const read = parseMarkdown(Buffer.from(one));
    return "fields" in read ? JSON.stringify(Object.keys(read.fields)) : read.problem;
  };
  return rewritten === text || fieldsOf(rewritten) === fieldsOf(text) ? rewritten : text;
}
