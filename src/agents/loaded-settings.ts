// Which values of an agent's config file make it load or run something. Agents borrow each other's keys, so a key counts
// in whichever file has it.

import { posix } from "node:path";
import { isRecord } from "../manifest/json.js";
import { serverKeys } from "./components/targets.js";
import type { PlaceKind } from "./loaded-places.js";

export interface Setting {
  kind: PlaceKind;
  keys: string[];
  /** Its place in the list at `keys`, if it is an item of one. */
  index?: number;
  value: unknown;
}

/** The tables and lists in which each member is one thing. */
const collections = new Map<string, PlaceKind>([
  ...[...serverKeys, "context_servers", "amp.mcpServers"].map((key) => [key, "mcp"] as const),
  ...["enabledPlugins", "extraKnownMarketplaces", "plugins", "plugin", "marketplaces"].map(
    (key) => [key, "plugin"] as const,
  ),
  ...["chat.pluginLocations", "chat.plugins.paths", "chat.plugins.marketplaces"].map(
    (key) => [key, "plugin"] as const,
  ),
  ["chat.agentSkillsLocations", "skill"],
  ["chat.agentFilesLocations", "subagent"],
  ["chat.promptFilesLocations", "command"],
  ["chat.hookFilesLocations", "hook"],
]);

/** The keys of a file of hooks that are no events. */
const aboutFile = /^(\$schema|version|description|name|enabled|disabled|notifications)$/;
/** As `statusLine.command`, `apiKeyHelper`, `tools.discoveryCommand` and Codex's `notify`. */
const runsCommand =
  /(command|helper|wrapper|auth_?refresh|credential_?export)$|^(notify|npm|shell|pager|binaryPath|js_repl_node_path|zsh_path|setup-worktree.*)$/i;
/** The variables that make a shell, a runtime the agent or a package's hook run other code. */
const loadsCode =
  /^(PATH|BASH_ENV|ENV|ZDOTDIR|SHELL|PROMPT_COMMAND|NODE_(OPTIONS|PATH)|BUN_OPTIONS|PYTHON(PATH|STARTUP|HOME)|RUBYOPT|PERL5OPT|LD_\w+|DYLD_\w+|GIT_(SSH(_COMMAND)?|EXTERNAL_DIFF|ASKPASS|CONFIG\w*)|CLAUDE_(ENV_FILE|PROJECT_DIR|PLUGIN_\w+|CODE_PROCESS_WRAPPER|CODE_SHELL(_PREFIX)?|CODE_PLUGIN_\w+))$/i;
/** An editor's settings have many commands that are not an agent's. */
const ofEditor = /(^|\/)\.(vscode|zed)\/settings\.json$/i;

/** `file` is the path by which the agent opens it. `isHooks` says that it lies in a folder of hooks. */
export function settingsIn(document: Record<string, unknown>, file: string, isHooks: boolean): Setting[] {
  const name = posix.basename(file).toLowerCase();
  const isBareHooks = (isHooks || name.startsWith("hooks.")) && !("hooks" in document);
  return Object.entries(document).flatMap(([key, value]): Setting[] => {
    if (isEmpty(value)) return [];
    if (isBareHooks) return aboutFile.test(key) && !isRecord(value) ? [] : itemsOf("hook", [key], value);
    if (key === "hooks")
      return isRecord(value)
        ? Object.entries(value).flatMap(([event, items]) =>
            aboutFile.test(event) || isEmpty(items) ? [] : itemsOf("hook", [key, event], items),
          )
        : itemsOf("hook", [key], value);
    const kind = collections.get(key);
    if (kind) return membersOf(kind, [key], value);
    if (ofEditor.test(file)) return key === "agent_servers" ? membersOf("settings", [key], value) : [];
    if (name.includes("mcp") && isRecord(value) && ("command" in value || "url" in value))
      return [{ kind: "mcp", keys: [key], value }];
    if (name === "environment.json" && /^(install|start|terminals)$/.test(key))
      return [{ kind: "settings", keys: [key], value }];
    return otherSettings(key, value);
  });
}

function otherSettings(key: string, value: unknown): Setting[] {
  if (key === "command" && isRecord(value)) return membersOf("command", [key], value);
  // An entry that only picks a model or a limit defines no subagent.
  if (/^(agents?|mode)$/.test(key) && isRecord(value))
    return membersOf("subagent", [key], value).filter(
      (one) =>
        isRecord(one.value) &&
        ["prompt", "description", "config_file"].some((field) => field in Object(one.value)),
    );
  if (/^(skills|extensions|packages)$/.test(key)) {
    const kind = key === "skills" ? "skill" : "plugin";
    if (!isRecord(value)) return Array.isArray(value) ? itemsOf(kind, [key], value) : [];
    return ["paths", "urls", "directories"].flatMap((field) =>
      isEmpty(value[field]) ? [] : itemsOf(kind, [key, field], value[field]),
    );
  }
  return commandsAt([key], value);
}

function commandsAt(keys: string[], value: unknown): Setting[] {
  const [key = "", holder = ""] = keys.toReversed();
  // Permissions name commands to allow or deny them, and run none.
  if (isEmpty(value) || /^(permissions?|skillOverrides|keybinds)$/.test(keys[0] ?? "")) return [];
  if (/^(env|set)$/.test(holder)) return loadsCode.test(key) ? [{ kind: "settings", keys, value }] : [];
  if (!isRecord(value)) {
    const runs = typeof value === "string" || Array.isArray(value);
    return runs && runsCommand.test(key) ? [{ kind: "settings", keys, value }] : [];
  }
  // The arguments and the environment beside a command are a part of it.
  if (!isEmpty(value.command) && !isRecord(value.command)) return [{ kind: "settings", keys, value }];
  return Object.entries(value).flatMap(([inner, one]) => commandsAt([...keys, inner], one));
}

function membersOf(kind: PlaceKind, keys: string[], value: unknown): Setting[] {
  if (!isRecord(value)) return itemsOf(kind, keys, value);
  return Object.entries(value).flatMap(([name, one]): Setting[] => {
    const at = [...keys, name];
    // In Gemini CLI and VS Code, `mcp` holds settings about servers.
    if (at.join() === "mcp,servers" && isRecord(one) && Object.values(one).every(isRecord))
      return membersOf(kind, at, one);
    if (keys[0] === "mcp" && !isRecord(one)) return commandsAt(at, one);
    if (isEmpty(one)) return [];
    // A plugin in a skills folder is judged there. Not every agent obeys a server's own switch.
    const isOff = name.endsWith("@skills-dir") || (isRecord(one) && one.enabled === false);
    return kind === "plugin" && isOff ? [] : [{ kind, keys: at, value: one }];
  });
}

function itemsOf(kind: PlaceKind, keys: string[], value: unknown): Setting[] {
  return Array.isArray(value)
    ? value.map((item, index) => ({ kind, keys, index, value: item }))
    : [{ kind, keys, value }];
}

function isEmpty(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}
