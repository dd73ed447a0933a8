// The names that an extension's components have once it is taken apart, and how its own text is made to use them.

import type { Extension } from "../../manifest/extension/read.js";
import { inToolName } from "../../manifest/extension/servers.js";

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
  const add = (own: string, placed: string) =>
    names.set(`${scope}:${own.replaceAll("/", ":")}`, placed.replaceAll("/", separator));
  for (const { name } of subagents) add(name, placedNameOf(subject, "subagent", name));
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
  return (text) =>
    text
      .replace(scopedName, (whole) => names.get(whole) ?? whole)
      .replace(/(?<=\bmcp__)[\w-]+?(?=__|(?![\w-]))/g, (server) => tools.get(server) ?? server);
}
