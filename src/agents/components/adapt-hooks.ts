// In a whole plugin, the agent gives each hook its folders and options. Taken apart, the hook's command does that.

import type { Hook } from "../../manifest/extension/hooks.js";
import { mapCommands, withOwnVariables } from "../../manifest/extension/hooks.js";
import { optionVariable, withDefaults } from "../../manifest/extension/options.js";
import type { Extension } from "../../manifest/extension/read.js";
import {
  exportedTo,
  exportedVariable,
  folderVariable,
  normaliseVariables,
  withFolders,
} from "../../manifest/extension/variables.js";
import { asText, isRecord, mapStrings } from "../../manifest/json.js";
import type { Scope } from "../../manifest/scope.js";
import { posixWord } from "../../platform/hints.js";
import { configuredFolders, foldersFrom } from "./folders.js";
import { resolveHook } from "./hook-commands.js";
import type { Subject } from "./names.js";
import type { TargetId } from "./targets.js";

type Item = Hook["item"];

/**
 * The hooks that an agent gets, before they are adapted. Codex takes Claude Code's unless the package has a manifest
 * for it. A `plugin.json` at the root may be for either Copilot or Claude Code, and then the hooks' shape tells.
 */
export function hooksFor({ hooks, writtenFor }: Extension, id: TargetId): Hook[] {
  const own = hooks.filter(({ agent }) => agent === id);
  const borrows =
    (id === "claude-code" || id === "codex") && writtenFor.length > 0 && !writtenFor.includes(id);
  if (own.length > 0 || !borrows) return own;
  const claudes = hooks.filter(({ agent }) => agent === "claude-code");
  const alike = hooks.filter(({ agent, item }) => agent === "github-copilot" && Array.isArray(item.hooks));
  return (claudes.length > 0 ? claudes : alike).map((hook) => ({ ...hook, agent: id }));
}

/** `rename` is applied to what the agent compares with names: the matcher, a condition and a hook's server. */
export function adaptHook(
  hook: Hook,
  subject: Subject,
  scope: Scope,
  rename: (text: string) => string,
): Hook {
  const { agent } = hook;
  // Codex writes `_` for `-` in the names of tools.
  const spelt = (text: string) =>
    agent === "codex" ? text.replace(/mcp__[\w-]+/g, (tool) => tool.replaceAll("-", "[-_]")) : text;
  const adapt = (given: Item): Item => {
    const item = Object.fromEntries(
      Object.entries(given).map(([key, value]) => {
        if (key === "hooks" && Array.isArray(value))
          return [key, value.map((one) => (isRecord(one) ? adapt(one) : one))];
        if (typeof value !== "string" || !["matcher", "if", "server"].includes(key)) return [key, value];
        return [key, key === "matcher" ? spelt(rename(value)) : rename(value)];
      }),
    );
    return "hooks" in item ? item : withSetUp(item, hook, subject, scope);
  };
  return { ...hook, item: adapt(hook.item) };
}

/** Fields besides `command` and `bash` that hold a command for a POSIX shell. */
const shellFields = ["linux", "osx"];
const resolvedLater = ["command", "bash", "powershell", "args", "cwd"];

function withSetUp(given: Item, { agent, event }: Hook, { name, extension }: Subject, scope: Scope): Item {
  const { options, mentions } = extension;
  const written = withOwnVariables(JSON.stringify(given));
  const inline = written.replace(folderVariable, "").match(exportedVariable) ?? [];
  const exported = exportedTo(agent, [...new Set([...mentions.exported, ...inline])]);
  const folderOf = (variable: string) => normaliseVariables(`\${${variable}}`);
  const usesData = [written, ...exported, ...options.defaults.values()].some((text) =>
    text.includes("PLUGIN_DATA"),
  );
  // A script may change its folder, so what it reads from the environment is absolute for every agent.
  const isAnchored = scope.global || agent === "claude-code";
  const absolute = (text: string) =>
    isAnchored ? text : withFolders(text, foldersFrom("$PWD", name, scope));
  const defaults = [...options.defaults].map(
    ([key, value]) => [optionVariable(key), withOwnVariables(value)] as const,
  );
  const setUp = {
    word: [],
    shell: [
      ...(usesData ? ['mkdir -p "${PLUGIN_DATA}"'] : []),
      ...exported.map((variable) => `export ${variable}="${absolute(folderOf(variable))}"`),
      ...defaults.map(
        ([variable, value]) => `${variable}=\${${variable}-${asShellWord(value)}}; export ${variable}`,
      ),
    ],
    powershell: exported.map((variable) => `$env:${variable} = "${absolute(folderOf(variable))}"`),
  };
  // A hook with `args` has no shell to set anything up, and Codex knows no such form.
  const needsShell = setUp.shell.length > 0 || agent === "codex";
  const { args, ...rest } = given;
  const words = Array.isArray(args)
    ? args.map((arg) => withOwnVariables(withDefaults(asText(arg), options)))
    : undefined;
  const item =
    words && needsShell && typeof given.command === "string"
      ? { ...rest, command: `exec ${[given.command, ...words].map(asShellWord).join(" ")}` }
      : { ...given, ...(words && { args: words }) };
  const prepare = (one: Item) => mapCommands(one, (command, form) => [...setUp[form], command].join("; "));
  const folders = configuredFolders(name, scope, agent === "claude-code" ? "${CLAUDE_PROJECT_DIR}" : ".");
  const others = Object.entries(item).flatMap(([key, value]) => {
    if (resolvedLater.includes(key)) return [];
    if (!shellFields.includes(key) || typeof value !== "string")
      return [
        [
          key,
          mapStrings(value, (text) => withFolders(withOwnVariables(withDefaults(text, options)), folders)),
        ],
      ];
    const command = prepare({ command: withOwnVariables(value) });
    return [[key, resolveHook({ agent, event, item: command }, name, scope).command]];
  });
  return { ...prepare(item), ...Object.fromEntries(others) };
}

/** One argument as a word of a shell command, in which only the folders' variables are still expanded. */
function asShellWord(argument: string): string {
  const parts = argument.split(/(\$\{(?:PLUGIN_ROOT|PLUGIN_DATA|CLAUDE_PROJECT_DIR)\})/);
  const quoted = parts.map((part, at) => (at % 2 === 1 ? `"${part}"` : part && posixWord(part)));
  return quoted.join("") || "''";
}

/** The `hooks` of a skill's or a command's frontmatter, which only Claude Code runs. */
export function adaptFrontmatterHooks(
  hooks: unknown,
  subject: Subject,
  scope: Scope,
  rename: (text: string) => string,
): unknown {
  if (!isRecord(hooks)) return hooks;
  const adapt = (event: string, given: unknown) => {
    if (!isRecord(given)) return given;
    const hook: Hook = { agent: "claude-code", event, item: mapCommands(given, withOwnVariables) };
    return resolveHook(adaptHook(hook, subject, scope, rename), subject.name, scope);
  };
  return Object.fromEntries(
    Object.entries(hooks).map(([event, items]) => [
      event,
      Array.isArray(items) ? items.map((item) => adapt(event, item)) : items,
    ]),
  );
}
