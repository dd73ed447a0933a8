import type { Scope } from "../../manifest/scope.js";
import type { HookAgent } from "../../manifest/vocabulary.js";
import { lstatIfExists, realPathOf } from "../../platform/files.js";
import { locate } from "../places.js";

/** Where something is in a project, and where for the user; see the table of agents. Either may be nowhere. */
type Place = readonly [project: string | undefined, user: string | undefined];

export interface ServerFile {
  place: Place;
  key: string;
  syntax: ServerSyntax;
}

/** An agent that takes more than skills. */
export interface Host {
  id: HostId;
  subagents: Place;
  commands: Place;
  workflows?: { place: Place; form: "script" | "folder" };
  /** A config file with a list for each event or, with `ownFile`, a folder with a file for each package. */
  hooks?: { place: Place; seed?: string; ownFile?: boolean };
  servers: readonly ServerFile[];
}

export type HostId = HookAgent | "opencode";
export type ServerSyntax = HostId | "vscode";

const within =
  (project: string, user: string) =>
  (name: string): Place => [`./${project}/${name}`, user.replace(/(?=\|)|$/g, `/${name}`)];

const claude = within(".claude", "$CLAUDE_CONFIG_DIR|~/.claude");
const codex = within(".codex", "$CODEX_HOME|~/.codex");
const cursor = within(".cursor", "~/.cursor");
const copilot = within(".github", "~/.copilot");
const gemini = within(".gemini", "$GEMINI_CLI_HOME/.gemini|~/.gemini");
const opencode = within(".opencode", "$CONFIG/opencode");
const qwen = within(".qwen", "~/.qwen");
const key = "mcpServers";

export const hosts: readonly Host[] = [
  {
    id: "claude-code",
    subagents: claude("agents"),
    commands: claude("commands"),
    workflows: { place: claude("workflows"), form: "script" },
    hooks: { place: claude("settings.json") },
    servers: [
      {
        place: ["./.mcp.json", "$CLAUDE_CONFIG_DIR/.claude.json|~/.claude.json"],
        key,
        syntax: "claude-code",
      },
    ],
  },
  {
    id: "codex",
    subagents: codex("agents"),
    commands: [undefined, codex("prompts")[1]],
    workflows: { place: codex("workflows"), form: "folder" },
    hooks: { place: codex("hooks.json") },
    servers: [{ place: codex("config.toml"), key: "mcp_servers", syntax: "codex" }],
  },
  {
    id: "cursor",
    subagents: cursor("agents"),
    commands: cursor("commands"),
    hooks: { place: cursor("hooks.json"), seed: '{\n  "version": 1\n}' },
    servers: [{ place: cursor("mcp.json"), key, syntax: "cursor" }],
  },
  {
    id: "github-copilot",
    subagents: copilot("agents"),
    commands: [copilot("prompts")[0], undefined],
    hooks: { place: copilot("hooks"), ownFile: true },
    servers: [
      { place: ["./.github/mcp.json", "~/.copilot/mcp-config.json"], key, syntax: "github-copilot" },
      { place: ["./.vscode/mcp.json", undefined], key: "servers", syntax: "vscode" },
    ],
  },
  {
    id: "gemini-cli",
    subagents: gemini("agents"),
    commands: gemini("commands"),
    hooks: { place: gemini("settings.json") },
    servers: [{ place: gemini("settings.json"), key, syntax: "gemini-cli" }],
  },
  {
    id: "opencode",
    subagents: opencode("agents"),
    commands: opencode("commands"),
    servers: [
      { place: ["./opencode.json", "$CONFIG/opencode/opencode.json"], key: "mcp", syntax: "opencode" },
    ],
  },
  {
    id: "qwen-code",
    subagents: qwen("agents"),
    commands: qwen("commands"),
    hooks: { place: qwen("settings.json") },
    servers: [{ place: qwen("settings.json"), key, syntax: "qwen-code" }],
  },
];

export function locatePlace(place: Place | undefined, scope: Scope): string | undefined {
  const written = place?.[scope.global ? 1 : 0];
  const path = written && locate(written, scope);
  // OpenCode reads either, so the one that the user has is the one to edit.
  return path?.endsWith("opencode.json") && lstatIfExists(`${path}c`) ? `${path}c` : path;
}

/** Every real folder and config file that any agent, chosen or not, reads components from. */
export function componentPlaces(scope: Scope): { folders: string[]; configs: Map<string, string> } {
  const real = (place: Place | undefined) => {
    const path = locatePlace(place, scope);
    return path === undefined ? [] : [realPathOf(path)];
  };
  const folders = hosts.flatMap(({ subagents, commands, workflows, hooks }) =>
    [subagents, commands, workflows?.place, hooks?.ownFile ? hooks.place : undefined].flatMap(real),
  );
  const configs = hosts.flatMap(({ servers, hooks }) => [
    ...servers.flatMap(({ place }) => real(place).map((path) => [path, "{}"] as const)),
    ...(hooks?.ownFile ? [] : real(hooks?.place).map((path) => [path, hooks?.seed ?? "{}"] as const)),
  ]);
  const plainOpencode = scope.global
    ? []
    : real(["./opencode.json", undefined]).map((path) => [path.replace(/c$/, ""), "{}"] as const);
  return { folders, configs: new Map([...plainOpencode, ...configs]) };
}
