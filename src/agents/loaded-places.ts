// Everything besides instructions that some agent loads from a folder of a repository. The places that skillpm fills
// come from the tables of agents and targets. The others are those that agents read as well.

import { posix } from "node:path";
import { type Destination, targets } from "./components/targets.js";
import { agents, developersFolders } from "./table.js";

/** What a folder holds, or `settings` for a config file. */
export type PlaceKind =
  "skill" | "plugin" | "command" | "subagent" | "workflow" | "hook" | "mcp" | "settings";

export interface LoadedPlace {
  /** From the folder in which the agent works, in lower case. */
  path: string;
  kind: PlaceKind;
  /** Whether it is one file, and not a folder of them. */
  isFile: boolean;
  /** The files of the folder that are loaded. If unset, all are. */
  only?: RegExp | undefined;
}

const words = (text: string) => text.trim().split(/\s+/);
const folders = (kind: PlaceKind, paths: readonly string[], only?: RegExp) =>
  paths.map((path): LoadedPlace => ({ path, kind, isFile: false, only }));
const files = (kind: PlaceKind, paths: readonly string[]) =>
  paths.map((path): LoadedPlace => ({ path, kind, isFile: true }));
const below = (homes: readonly string[], names: string) =>
  homes.flatMap((home) => words(names).map((name) => `${home}/${name}`));

const prompts = /\.(md|mdc|markdown|toml|txt)$/i;
const promptsOrData = /\.(md|mdc|markdown|toml|txt|json|ya?ml)$/i;
const code = /\.[cm]?[jt]sx?$/i;

function inProject(...destinations: (Destination | readonly Destination[] | undefined)[]) {
  const all = destinations
    .flat()
    .flatMap((one) => (one?.place[0] ? { ...one, path: one.place[0].slice(2) } : []));
  return {
    folders: all.flatMap(({ path, config }) => (config ? [] : path)),
    configs: all.flatMap(({ path, config }) => (config ? path : [])),
  };
}

const ofTargets = targets.flatMap((target) => [
  ...folders("subagent", inProject(target.subagents).folders, prompts),
  ...folders("command", inProject(target.commands).folders, prompts),
  ...folders("workflow", inProject(target.workflows).folders),
  ...folders("plugin", inProject(target.modules).folders, code),
  ...folders("hook", inProject(target.hooks).folders, /\.json$/i),
  ...files("settings", inProject(target.hooks, target.localSettings, target.servers).configs),
]);

const alsoOfTargets = [
  ...folders("skill", [".opencode/skill"]),
  ...folders("subagent", words(".opencode/agent .opencode/mode .opencode/modes .github/chatmodes"), prompts),
  ...folders("command", [".opencode/command"], prompts),
  ...folders("plugin", below([".opencode"], "plugin tool tools"), code),
  ...folders("plugin", words(".gemini/extensions .qwen/extensions .agents/plugins")),
  ...files("settings", [
    ...words("opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc .vscode/settings.json"),
    ...below([".github/copilot"], "settings.json settings.local.json"),
    ...words(".github/lsp.json .cursor/environment.json .cursor/worktrees.json"),
  ]),
];

/**
 * The folders of the agents that get only skills from skillpm. They have mostly copied one another's layout, so each is
 * searched under all the usual names.
 */
const otherHomes = [
  ...new Set([
    ...developersFolders.map((folder) => posix.dirname(folder)),
    ...agents.flatMap(({ signs }) => signs.flatMap((sign) => /~\/(\.[^/]+)/.exec(sign)?.[1] ?? [])),
    ...words(".agent .amp .clinerules .zed"),
  ]),
].filter((home) => home !== ".config" && !ofTargets.some(({ path }) => path.startsWith(`${home}/`)));

const ofOthers = [
  ...folders("skill", below(otherHomes, "skills")),
  ...folders("subagent", below(otherHomes, "agents subagents droids"), promptsOrData),
  ...folders("command", below(otherHomes, "commands prompts workflows recipes"), promptsOrData),
  ...folders("plugin", [...below(otherHomes, "plugins"), ".pi/extensions"]),
  ...folders("hook", words(".clinerules/hooks .cline/hooks .kiro/hooks .grok/hooks")),
  ...folders("mcp", [".continue/mcpservers"], promptsOrData),
  ...files("subagent", words(".roomodes .kilocodemodes")),
  ...files("settings", [
    ...below(otherHomes, "settings.json settings.local.json config.json config.toml"),
    ...below(otherHomes, "mcp.json .mcp.json mcp_config.json mcp/mcp.json settings/mcp.json"),
    ...below(otherHomes, "hooks.json hooks.v1.json hooks.toml"),
    ...words("crush.json .crush.json kilo.json kilo.jsonc .kilo/kilo.json .kilo/kilo.jsonc reasonix.toml"),
  ]),
];

/** Each path is listed once. Codex takes its commands as skills, so the skills folders come first. */
export const loadedPlaces: readonly LoadedPlace[] = [
  ...new Map(
    [...folders("skill", developersFolders), ...ofTargets, ...alsoOfTargets, ...ofOthers]
      .toReversed()
      .map((place) => [place.path, place]),
  ).values(),
];
