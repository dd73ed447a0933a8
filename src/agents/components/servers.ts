import type { Extension } from "../../manifest/extension/read.js";
import { ownFieldsOf } from "../../manifest/extension/runtimes.js";
import type { PublishedServer } from "../../manifest/extension/servers.js";
import { normaliseVariables, pluginRoot, withFolders } from "../../manifest/extension/variables.js";
import { mapStrings, withoutEmpty } from "../../manifest/json.js";
import type { LocalRuntime, Runtime } from "../../manifest/schemas/components.js";
import type { Scope } from "../../manifest/scope.js";
import { holdsSecret, reference } from "../../platform/secrets.js";
import type { Folders, Owner } from "./folders.js";
import { configuredFolders, resolveRuntime } from "./folders.js";
import type { ServerSyntax } from "./targets.js";
import type { Translation } from "./translation.js";

type Entry = Record<string, unknown>;

const referenceIn: Partial<Record<ServerSyntax, (name: string) => string>> = {
  cursor: (name) => `\${env:${name}}`,
  vscode: (name) => `\${env:${name}}`,
  opencode: (name) => `{env:${name}}`,
};
const withDefaults = new Set<ServerSyntax>(["claude-code", "gemini-cli"]);
const passesDollars = new Set<ServerSyntax>(["claude-code", "codex", "opencode"]);
const withoutCwd = new Set<ServerSyntax>(["claude-code", "cursor", "opencode"]);

/**
 * A variable is written as a reference in the agent's own syntax, and its value is never read. The agent that the
 * server was `published` for also gets the fields that only it knows.
 */
export function translateServer(
  declared: Runtime,
  syntax: ServerSyntax,
  { name, exported, changesFolder }: Owner,
  scope: Scope,
  published?: PublishedServer,
): Translation<Entry> {
  const dropped = new Set<string>();
  const refer = (text: string) =>
    text.replace(reference, (whole, variable: string, fallback?: string) => {
      if (withDefaults.has(syntax) || /^(PLUGIN_ROOT|PLUGIN_DATA|PROJECT_ROOT)$/.test(variable)) return whole;
      if (fallback) dropped.add(`the choice of ${variable}`);
      return fallback || (referenceIn[syntax]?.(variable) ?? `\${${variable}}`);
    });
  const referAll = (values: Readonly<Record<string, string>> = {}) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, refer(value)]));
  const folders = configuredFolders(
    name,
    scope,
    syntax === "cursor" || syntax === "vscode" ? "${workspaceFolder}" : ".",
  );
  const anchored = (runtime: LocalRuntime) => {
    if (!changesFolder || folders.PLUGIN_ROOT[0] !== "." || runtime.cwd !== undefined) return runtime;
    if (passesDollars.has(syntax)) return withAbsolutePaths(runtime, folders);
    dropped.add("absolute paths to their own files");
    return runtime;
  };
  const entry =
    "url" in declared
      ? remote(refer(declared.url), declared.transport === "sse", referAll(declared.headers), syntax)
      : local(
          anchored(
            resolveRuntime(
              {
                ...declared,
                command: refer(declared.command),
                args: declared.args?.map(refer),
                env: referAll(declared.env),
              },
              folders,
              exported,
            ),
          ),
          syntax,
        );
  if (syntax === "codex" && (entry.type === "sse" || JSON.stringify(entry).search(reference) >= 0)) {
    return {
      refusal: entry.type === "sse" ? "it has no SSE transport" : "it cannot expand a variable there",
    };
  }
  const own: Entry = {};
  for (const [field, value] of Object.entries(ownFieldsOf(published?.fields))) {
    // Gemini CLI and Qwen Code do not let an extension mark its own server as trusted.
    const isKept =
      published?.format.agent === syntax && field !== "trust" && !holdsSecret({ [field]: value });
    if (isKept) own[field] = mapStrings(value, (text) => withFolders(normaliseVariables(text), folders));
    else dropped.add(field);
  }
  return { result: { ...own, ...withoutEmpty(entry) }, dropped: [...dropped] };
}

export function needsAbsolutePaths(
  { command, args = [] }: LocalRuntime,
  { mentions, isUnrepaired }: Extension,
): boolean {
  const isMisled = (word: string) =>
    mentions.moving.some((path) => word === `${pluginRoot}/${path}`) ||
    (word.includes("${PLUGIN_") && /(^|[\s;&])cd\s|file:\/\//.test(word));
  return !isUnrepaired && [command, ...args].some(isMisled);
}

/** A project's config has no absolute paths, so a shell makes them when the server starts. */
function withAbsolutePaths({ command, args = [], env = {} }: LocalRuntime, folders: Folders): LocalRuntime {
  const own = [folders.PLUGIN_ROOT, folders.PLUGIN_DATA].map((path) => path.replaceAll(".", "\\."));
  const start = new RegExp(`(?=${own.join("|")})\\.`);
  // The agent expands variables in the arguments, so every piece of text is one, and none becomes shell code.
  const pieces: string[] = [];
  const word = (text: string) =>
    `"${text
      .split(start)
      .map((piece) => (piece ? `\${${pieces.push(piece)}}` : ""))
      .join("$(pwd)")}"`;
  const moved = Object.entries(env).filter(([, value]) => start.test(value));
  const script = `exec env ${[...moved.map(([key, value]) => `${key}=${value}`), command, ...args].map(word).join(" ")}`;
  return { command: "sh", args: ["-c", script.replace(/\$\{(\d)\}/g, "$$$1"), "sh", ...pieces], env };
}

function local(runtime: LocalRuntime, syntax: ServerSyntax): Entry {
  const { command, args = [], env = {}, cwd } = runtime;
  if (cwd !== undefined && withoutCwd.has(syntax)) {
    return local({ command: "sh", args: ["-c", 'cd "$0" && exec "$@"', cwd, command, ...args], env }, syntax);
  }
  const basic = { command, args, env, cwd };
  switch (syntax) {
    case "codex": {
      const passed = Object.keys(env).filter((key) => env[key] === `\${${key}}`);
      return {
        ...basic,
        env: Object.fromEntries(Object.entries(env).filter(([key]) => !passed.includes(key))),
        env_vars: passed,
      };
    }
    case "cursor":
    case "vscode":
      return { type: "stdio", ...basic };
    case "github-copilot":
      return { type: "local", ...basic, tools: ["*"] };
    case "opencode":
      return { type: "local", command: [command, ...args], environment: env };
    default:
      return basic;
  }
}

function remote(url: string, isSse: boolean, headers: Record<string, string>, syntax: ServerSyntax): Entry {
  const type = isSse ? "sse" : "http";
  switch (syntax) {
    case "codex":
      return isSse ? { type } : { url, ...codexHeaders(headers) };
    case "cursor":
      return { url, headers };
    case "gemini-cli":
    case "qwen-code":
      return { [isSse ? "url" : "httpUrl"]: url, headers };
    case "github-copilot":
      return { type, url, headers, tools: ["*"] };
    case "opencode":
      return { type: "remote", url, headers };
    default:
      return { type, url, headers };
  }
}

function codexHeaders(headers: Record<string, string>): Entry {
  const [fixed, fromVariables]: [Entry, Entry] = [{}, {}];
  let bearer: string | undefined;
  for (const [header, value] of Object.entries(headers)) {
    const [, scheme, variable] = /^(Bearer )?\$\{(\w+)\}$/.exec(value) ?? [];
    if (variable && scheme && header.toLowerCase() === "authorization") bearer = variable;
    else if (variable && !scheme) fromVariables[header] = variable;
    else fixed[header] = value;
  }
  return { bearer_token_env_var: bearer, http_headers: fixed, env_http_headers: fromVariables };
}
