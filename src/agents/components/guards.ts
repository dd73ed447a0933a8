// A guard is a hook that can block the tools of one of the extension's own servers. An agent that gets the server
// without a guard that works would run those tools unchecked, so such a placement is refused.

import type { Hook } from "../../manifest/extension/hooks.js";
import type { Extension } from "../../manifest/extension/read.js";
import { inToolName } from "../../manifest/extension/servers.js";
import { isRecord } from "../../manifest/json.js";
import { placedNameOf, type Subject, scopedServer } from "./names.js";
import type { TargetId } from "./targets.js";

const beforeTool = /^(PreToolUse|PermissionRequest|BeforeTool|beforeMCPExecution)$/i;

function handlersOf({ item }: Hook): Record<string, unknown>[] {
  return Array.isArray(item.hooks) ? item.hooks.filter(isRecord) : [item];
}

function isInScripts({ mentions }: Extension, start: string): boolean {
  return [...mentions.scripts.values()].some((words) => words.some((word) => word.startsWith(start)));
}

/** A matcher is a stranger's regular expression, so it is only searched for words, and never run. */
function isGuard(hook: Hook, server: string, extension: Extension): boolean {
  if (!beforeTool.test(hook.event)) return false;
  const matcher = typeof hook.item.matcher === "string" ? hook.item.matcher : "";
  const own = [inToolName(server), scopedServer(extension, server)];
  const inItem = own.some((name) => JSON.stringify(hook.item).includes(`mcp__${name}`));
  if (inItem || hook.event === "beforeMCPExecution") return true;
  // A hook for every tool is a guard only if a script singles these out.
  if (/^\.?\*?$/.test(matcher)) return own.some((name) => isInScripts(extension, `mcp__${name}`));
  return matcher
    .split("|")
    .some((pattern) => mayMatch(pattern, server, extension, /mcp|__|plugin_/i.test(matcher)));
}

/** Whether one alternative of a matcher names the server, or has a wildcard where a server's name would be. */
function mayMatch(pattern: string, server: string, { scope }: Extension, isAboutServers: boolean): boolean {
  const plain = pattern.replace(/\\.|\[[^[\]]*\]|\./g, "*").replace(/[\^$()?:+]/g, "");
  if (isAboutServers && `_${inToolName(plain)}_`.includes(`_${inToolName(server)}_`)) return true;
  if (!/^(mcp|\*)/.test(plain)) return false;
  const rest = plain.replace(/^mcp_*(plugin_?)?/, "").replace(new RegExp(`^${inToolName(scope)}(_|$)`), "");
  const [serverPart = "", toolPart] = rest.split("__", 2);
  return toolPart === undefined ? /^(\*|$)/.test(serverPart) : !/[a-z0-9]/i.test(serverPart);
}

export function guardsOf(server: string, hooks: readonly Hook[], extension: Extension): Hook[] {
  return hooks.filter((hook) => isGuard(hook, server, extension));
}

/**
 * The name of each server for one agent, which gets `hooks`. If the extension relies on the names that its tools
 * have in Claude Code, the server is named so that they stay the same. Matchers and scripts then need no rewriting.
 */
export function serverNames(subject: Subject, id: TargetId, hooks: readonly Hook[]): Map<string, string> {
  const { extension } = subject;
  const { documents } = extension.mentions;
  const inHooks = JSON.stringify(hooks);
  const isScoped = (server: string) => {
    if (id !== "claude-code" && id !== "codex") return false;
    const start = `mcp__${scopedServer(extension, server)}`;
    const isMatched =
      /plugin_/.test(inHooks) ||
      hooks.some(
        ({ item }) => String(item.matcher).includes(`_${server}_`) && !inHooks.includes(`mcp__${server}`),
      );
    if (
      hooks.length > 0 &&
      extension.writtenFor.includes("claude-code") &&
      (isMatched || isInScripts(extension, start))
    )
      return true;
    return id === "claude-code" && [...documents.values()].some((text) => text.includes(start));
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
  if (guardsOf(server, extension.hooks, extension).length === 0) return undefined;
  const guards = guardsOf(server, hooks, extension);
  if (guards.length === 0) return "it takes no hooks in that format";
  const isRenamed = placed !== server && placed !== scopedServer(extension, server);
  if (isRenamed) return `another package has the name ${server}, by which the hook knows it`;
  if (id !== "codex") return undefined;
  if (guards.flatMap(handlersOf).some(({ type = "command" }) => type !== "command"))
    return "it runs only hooks that are commands";
  const isSpeltOtherwise = placed.includes("-") && isInScripts(extension, `mcp__${placed}`);
  return isSpeltOtherwise
    ? `it writes "_" for "-" in the names of tools, and a script expects "-"`
    : undefined;
}
