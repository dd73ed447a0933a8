// A target is an agent that takes more than skills. This table says where each one reads each kind of
// component.

import type { ConfigFile } from "../../manifest/config/entries.js";
import type { ComponentKey } from "../../manifest/extension/kinds.js";
import type { Extension } from "../../manifest/extension/read.js";
import { formerPlaces } from "../../manifest/extension/unrepaired.js";
import { mapStrings } from "../../manifest/json.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import type { HookAgent } from "../../manifest/vocabulary.js";
import { lazy } from "../../platform/collections.js";
import { lstatIfExists, realPathOf } from "../../platform/files.js";
import { locate } from "../places.js";
import { rulePlaces } from "./rule-places.js";

/** A path in a project and a path for the user, written as in the table of agents. Either may be missing. */
type Place = readonly [project: string | undefined, user: string | undefined];

/**
 * Where a target reads one kind of component: a folder or, with `config`, a file that it shares with the
 * user.
 */
export interface Destination {
  place: Place;
  config?: ConfigFile;
}

/** The table of agents has the folders for skills, and `rule-places.ts` has the places for rules. */
export type TargetedKey = Exclude<ComponentKey, "skills" | "rules">;

/** A target lists only the kinds that it takes. */
export interface Target extends Partial<Record<TargetedKey, Destination | readonly Destination[]>> {
  id: TargetId;
  workflows?: Destination & { form: "script" | "folder" };
  /** Where it loads a whole extension from. Claude Code does that from its skills folder. */
  plugins?: Destination;
  /** A skills folder that is its own, and not the shared one. It gets the skills on demand there. */
  ownSkills?: Destination;
  /** Where it loads plugins that are code. */
  modules?: Destination;
  /** A config file has a list for each event. A folder has a file for each package. */
  hooks?: Destination;
  /** One person's settings for a project, which it reads on top of the file that has its hooks. */
  localSettings?: Destination;
  servers?: readonly (Destination & { key: string; syntax: ServerSyntax })[];
}

export type TargetId = HookAgent | "opencode";
export type ServerSyntax = TargetId | "vscode";

const json: ConfigFile = { format: "json", seed: "{}" };
const toml: ConfigFile = { format: "toml", seed: "{}" };
const markdown: ConfigFile = { format: "markdown", seed: "" };

const within =
  (project: string, user: string) =>
  (name: string, config?: ConfigFile): Destination => ({
    place: [`./${project}/${name}`, user.replace(/(?=\|)|$/g, `/${name}`)],
    ...(config && { config }),
  });

const claude = within(".claude", "$CLAUDE_CONFIG_DIR|~/.claude");
const codex = within(".codex", "$CODEX_HOME|~/.codex");
const cursor = within(".cursor", "~/.cursor");
const copilot = within(".github", "$COPILOT_HOME|~/.copilot");
const gemini = within(".gemini", "$GEMINI_CLI_HOME/.gemini|~/.gemini");
const opencode = within(".opencode", "$CONFIG/opencode");
const qwen = within(".qwen", "$QWEN_HOME|~/.qwen");
const jsonAt = (...place: Place): Destination => ({ place, config: json });
const forUser = ({ place }: Destination): Destination => ({ place: [undefined, place[1]] });
const key = "mcpServers";

export const targets: readonly Target[] = [
  {
    id: "claude-code",
    ownSkills: claude("skills"),
    subagents: claude("agents"),
    commands: claude("commands"),
    workflows: { ...claude("workflows"), form: "script" },
    hooks: claude("settings.json", json),
    localSettings: jsonAt("./.claude/settings.local.json", undefined),
    servers: [
      {
        ...jsonAt("./.mcp.json", "$CLAUDE_CONFIG_DIR/.claude.json|~/.claude.json"),
        key,
        syntax: "claude-code",
      },
    ],
  },
  {
    id: "codex",
    ownSkills: codex("skills"),
    subagents: codex("agents"),
    commands: codex("skills"),
    plugins: forUser(codex("plugins/cache/skillpm")),
    workflows: { ...codex("workflows"), form: "folder" },
    hooks: codex("hooks.json", json),
    servers: [{ ...codex("config.toml", toml), key: "mcp_servers", syntax: "codex" }],
  },
  {
    id: "cursor",
    ownSkills: cursor("skills"),
    subagents: cursor("agents"),
    commands: cursor("commands"),
    hooks: cursor("hooks.json", { format: "json", seed: '{\n  "version": 1\n}' }),
    servers: [{ ...cursor("mcp.json", json), key, syntax: "cursor" }],
  },
  {
    id: "github-copilot",
    ownSkills: copilot("skills"),
    subagents: copilot("agents"),
    commands: { place: ["./.github/prompts", undefined] },
    hooks: copilot("hooks"),
    servers: [
      {
        ...jsonAt("./.github/mcp.json", "$COPILOT_HOME/mcp-config.json|~/.copilot/mcp-config.json"),
        key,
        syntax: "github-copilot",
      },
      { ...jsonAt("./.vscode/mcp.json", undefined), key: "servers", syntax: "vscode" },
    ],
  },
  {
    id: "gemini-cli",
    subagents: gemini("agents"),
    commands: gemini("commands"),
    plugins: forUser(gemini("extensions")),
    hooks: gemini("settings.json", json),
    servers: [{ ...gemini("settings.json", json), key, syntax: "gemini-cli" }],
  },
  {
    id: "opencode",
    ownSkills: opencode("skills"),
    subagents: opencode("agents"),
    commands: opencode("commands"),
    modules: opencode("plugins"),
    servers: [
      { ...jsonAt("./opencode.json", "$CONFIG/opencode/opencode.json"), key: "mcp", syntax: "opencode" },
    ],
  },
  {
    id: "qwen-code",
    ownSkills: qwen("skills"),
    subagents: qwen("agents"),
    commands: qwen("commands"),
    plugins: forUser(qwen("extensions")),
    hooks: qwen("settings.json", json),
    servers: [{ ...qwen("settings.json", json), key, syntax: "qwen-code" }],
  },
];

/** The table as it was for an entry without a placement. */
const formerTargets = lazy((): Target[] => {
  const ignored = new RegExp(`^\\$(${formerPlaces.ignoredVariables.join("|")})\\b[^|]*\\|`);
  return mapStrings(targets, (text) => text.replace(ignored, "")).map((target) =>
    target.id === "codex"
      ? { ...target, commands: { place: [undefined, formerPlaces.codexCommands] } }
      : target,
  );
});

export function targetsFor({ isUnrepaired }: Extension): readonly Target[] {
  return isUnrepaired ? formerTargets() : targets;
}

/** The absolute path of a destination, if it has one in this scope. */
export function locateDestination(destination: Destination | undefined, scope: Scope): string | undefined {
  const written = destination?.place[scope.global ? 1 : 0];
  const path = written && locate(written, scope);
  // OpenCode reads opencode.json or opencode.jsonc, so skillpm edits the one that the user has.
  return path?.endsWith("opencode.json") && lstatIfExists(`${path}c`) ? `${path}c` : path;
}

/** Every real folder and config file that any agent, chosen or not, reads components from. */
export function componentPlaces(scope: Scope): { folders: string[]; configs: Map<string, ConfigFile> } {
  const { folders, files } = rulePlaces(scope);
  const configs = new Map(files.map((file) => [file, markdown]));
  for (const destination of (scope.global ? [...targets, ...formerTargets()] : targets).flatMap(
    ({ id: _id, ...kinds }) => Object.values(kinds).flat(),
  )) {
    const path = locateDestination(destination, scope);
    if (path === undefined) continue;
    const real = realPathOf(path);
    if (!destination.config) folders.push(real);
    else configs.set(real, destination.config);
    // Entries that skillpm put in opencode.json must still be removable after the user adds opencode.jsonc.
    if (!scope.global && path.endsWith("opencode.jsonc")) configs.set(real.replace(/c$/, ""), json);
  }
  return { folders, configs };
}

/**
 * Gives the format of a config file by its scope path. The table is asked first, since a link can give the
 * real file any name. A record may name a file that no target reads any more, and then its name decides.
 */
export function configFinder(scope: Scope): (file: string) => ConfigFile {
  let configs: ReadonlyMap<string, ConfigFile> | undefined;
  return (file) => {
    configs ??= componentPlaces(scope).configs;
    return (
      configs.get(diskPath(scope, file)) ??
      (file.endsWith(".toml") ? toml : /\.(mdc?|markdown)$/i.test(file) ? markdown : json)
    );
  };
}

/** The keys under which config files keep their MCP servers. */
export const serverKeys = new Set(targets.flatMap(({ servers = [] }) => servers.map(({ key }) => key)));
