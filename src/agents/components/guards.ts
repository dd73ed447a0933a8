// A guard is a hook that can block the tools of one of the extension's own servers. An agent that gets the server
// without a guard that works would run those tools unchecked, so such a placement is refused.

import type { Hook } from "../../manifest/extension/hooks.js";
import type { Extension } from "../../manifest/extension/read.js";
import { inToolName } from "../../manifest/extension/servers.js";
import { asText, isRecord } from "../../manifest/json.js";
import { memoised } from "../../platform/collections.js";
import { placedNameOf, type Subject, scopedServer } from "./names.js";
import type { TargetId } from "./targets.js";

const beforeTool = /^(PreToolUse|PermissionRequest|BeforeTool|beforeMCPExecution)$/i;

function handlersOf({ item }: Hook): Record<string, unknown>[] {
  return Array.isArray(item.hooks) ? item.hooks.filter(isRecord) : [item];
}

/** The names of MCP tools in the extension's scripts, each after a space. */
const toolsInScripts = memoised(({ mentions }: Extension) => {
  const tools = [...mentions.scripts.values()].flat().filter((word) => word.startsWith("mcp__"));
  return ["", ...new Set(tools)].join(" ");
});

function isInScripts(extension: Extension, start: string): boolean {
  return toolsInScripts(extension).includes(` ${start}`);
}

/** The hooks in the frontmatter of skills and commands, which only Claude Code runs. */
const frontmatterHooks = memoised(({ skills, commands }: Extension): Hook[] =>
  [...skills.map(({ skill }) => skill), ...commands].flatMap(({ fields }) =>
    Object.entries(isRecord(fields.hooks) ? fields.hooks : {}).flatMap(([event, items]) =>
      [items]
        .flat()
        .filter(isRecord)
        .map((item): Hook => ({ agent: "claude-code", event, item })),
    ),
  ),
);

/** Whether a hook singles out this server's tools, under either of the names that they can have. */
function concerns({ event, item }: Hook, server: string, extension: Extension): boolean {
  const matcher = typeof item.matcher === "string" ? item.matcher : "";
  const starts = [inToolName(server), scopedServer(extension, server)].map((name) => `mcp__${name}`);
  if (event === "beforeMCPExecution" || starts.some((start) => JSON.stringify(item).includes(start)))
    return true;
  if (!/Tool|Permission/i.test(event)) return false;
  if (/^\.?\*?$/.test(matcher)) return starts.some((start) => isInScripts(extension, start));
  const isAboutServers = /mcp|__|plugin_/i.test(matcher);
  return matcher
    .split("|")
    .some((pattern) => mayMatch(pattern, scopedServer(extension, server), server, isAboutServers));
}

/**
 * Whether one alternative of a matcher names the server, or has wildcards that could stand for its name. It is a
 * stranger's regular expression, so it is only searched for words, and never run.
 */
function mayMatch(pattern: string, scoped: string, server: string, isAboutServers: boolean): boolean {
  // Cursor names a server's tool without the server.
  if (/^\^?\(?MCP:/.test(pattern)) return true;
  const plain = pattern.replace(/\\.|\[[^[\]]*\]|\./g, "*").replace(/[\^$()?:+]/g, "");
  if (isAboutServers && `_${inToolName(plain)}_`.includes(`_${inToolName(server)}_`)) return true;
  const rest = plain.replace(/^\**mcp_*/, "");
  // The agents' own tools have capitals, as in `.*Edit`.
  if (rest === plain && (!/^[*_]/.test(plain) || (/[A-Z]/.test(plain) && !isAboutServers))) return false;
  const [serverPart = "", toolPart] = rest.split("__", 2);
  const fixed = toolPart === undefined ? (serverPart.split("*", 1)[0] ?? "") : serverPart;
  const words = fixed.match(/[a-z0-9]+/gi) ?? [];
  return (
    words.every((word) => scoped.includes(word)) && (serverPart.includes("*") || /^(plugin_?)?$/.test(fixed))
  );
}

export function guardsOf(server: string, hooks: readonly Hook[], extension: Extension): Hook[] {
  return hooks.filter((hook) => beforeTool.test(hook.event) && concerns(hook, server, extension));
}

function allHooks(id: TargetId, hooks: readonly Hook[], extension: Extension): Hook[] {
  return [...hooks, ...(id === "claude-code" ? frontmatterHooks(extension) : [])];
}

/** Whether these hooks, or the scripts behind them, rely on the name that the server has in a whole plugin. */
function needsScopedName(server: string, hooks: readonly Hook[], extension: Extension): boolean {
  if (hooks.length === 0 || !extension.writtenFor.includes("claude-code")) return false;
  if (isInScripts(extension, `mcp__${scopedServer(extension, server)}`)) return true;
  const plain = `mcp__${inToolName(server)}__`;
  return hooks.some((hook) => {
    const text = JSON.stringify(hook.item);
    const usesPlain = !text.includes("plugin_") && (text.includes(plain) || isInScripts(extension, plain));
    return !usesPlain && concerns(hook, server, extension);
  });
}

/**
 * The name of each server for one agent, which gets `hooks`. If the extension relies on the names that its tools
 * have in Claude Code, the server is named so that they stay the same. Matchers and scripts then need no rewriting.
 */
export function serverNames(subject: Subject, id: TargetId, hooks: readonly Hook[]): Map<string, string> {
  const { extension } = subject;
  const isScoped = (server: string) => {
    const start = `mcp__${scopedServer(extension, server)}`;
    if (
      id === "claude-code" &&
      [...extension.mentions.documents.values()].some((text) => text.includes(start))
    )
      return true;
    return (
      (id === "claude-code" || id === "codex") &&
      needsScopedName(server, allHooks(id, hooks, extension), extension)
    );
  };
  return new Map(
    Object.keys(extension.servers).map((server) => [
      server,
      isScoped(server) ? scopedServer(extension, server) : placedNameOf(subject, "mcp", server),
    ]),
  );
}

/** Why an agent that gets `hooks`, and this server under the name `placed`, would leave its tools unguarded. */
export function guardProblem(
  extension: Extension,
  id: TargetId,
  hooks: readonly Hook[],
  [server, placed]: readonly [string, string],
): string | undefined {
  // What counts is whether the author guards it in the agent that it was published for.
  const home = extension.published.get(server)?.format.agent;
  const written = [...extension.hooks, ...frontmatterHooks(extension)];
  const atHome = written.filter(({ agent }) => agent === home);
  if (guardsOf(server, atHome.length > 0 ? atHome : written, extension).length === 0) return undefined;
  const guards = guardsOf(server, allHooks(id, hooks, extension), extension);
  if (guards.length === 0) return "it takes no hooks in that format";
  const isRenamed = placed !== server && placed !== scopedServer(extension, server);
  if (isRenamed) return `another package has the name ${server}, by which the hook knows it`;
  if (id !== "codex") return undefined;
  if (placed === server && needsScopedName(server, guards, extension))
    return "it gives the tools other names";
  if (guards.flatMap(handlersOf).some(({ type = "command" }) => type !== "command"))
    return "it runs only hooks that are commands";
  const isSpeltOtherwise = placed.includes("-") && isInScripts(extension, `mcp__${placed}`);
  return isSpeltOtherwise
    ? `it writes "_" for "-" in the names of tools, and a script expects "-"`
    : undefined;
}

/** Whether the extension has a hook that sees every call of a tool, and so might block some of its own. */
export function watchesAllTools({ hooks }: Extension): boolean {
  return hooks.some(
    ({ event, item }) => beforeTool.test(event) && /^\.?\*?$/.test(asText(item.matcher ?? "")),
  );
}
