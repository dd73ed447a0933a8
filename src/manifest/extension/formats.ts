import type { HookAgent, Power } from "../vocabulary.js";
import { listedKinds } from "./kinds.js";

/** Another tool's kind of plugin. */
export interface PluginFormat {
  manifest: string;
  /** The agent whose hook format it has. */
  agent: HookAgent | undefined;
  /** Where its MCP servers are, besides the manifest. */
  serverFiles: readonly string[];
}

export const agentPluginsSchema = "https://agent-plugins.org/schemas/";

export const claudePlugin: PluginFormat = {
  manifest: ".claude-plugin/plugin.json",
  agent: "claude-code",
  serverFiles: [".mcp.json"],
};

/**
 * A root `plugin.json` has this format if its `$schema` is that of Agent Plugins. Otherwise it is Copilot's.
 */
export const agentPlugin: PluginFormat = {
  manifest: "plugin.json",
  agent: undefined,
  serverFiles: ["mcp.json"],
};

/** If two manifests of a package give the same name, the one that comes first here wins. */
export const pluginFormats: readonly PluginFormat[] = [
  claudePlugin,
  { manifest: ".codex-plugin/plugin.json", agent: "codex", serverFiles: [".mcp.json"] },
  { manifest: ".cursor-plugin/plugin.json", agent: "cursor", serverFiles: ["mcp.json", ".mcp.json"] },
  { manifest: ".github/plugin/plugin.json", agent: "github-copilot", serverFiles: [".mcp.json"] },
  { manifest: "plugin.json", agent: "github-copilot", serverFiles: [".mcp.json"] },
  { manifest: "gemini-extension.json", agent: "gemini-cli", serverFiles: [] },
  { manifest: "qwen-extension.json", agent: "qwen-code", serverFiles: [] },
];

export const marketplaceFiles: readonly { path: string; format: HookAgent }[] = [
  { path: ".claude-plugin/marketplace.json", format: "claude-code" },
  { path: ".agents/plugins/marketplace.json", format: "codex" },
  { path: ".cursor-plugin/marketplace.json", format: "cursor" },
  { path: ".github/plugin/marketplace.json", format: "github-copilot" },
];

/**
 * A `.codex` tree has no manifest, and is known by a file that matches this. The first group is the tree's
 * folder.
 */
export const codexTreeFile = /^(?:(.*)\/)?(?:workflows\/[^/]+\/workflow\.json|agents\/[^/]+\.toml)$/;

/**
 * Parts that only an agent's own plugin system can load. Each is found by a manifest's field or by its usual
 * path. `runs` is the power that it has where an agent does load it.
 */
export const unplaceable: readonly { what: string; field?: string; path?: string; runs?: Power }[] = [
  { what: "language servers", field: "lspServers", path: ".lsp.json", runs: "mcp" },
  { what: "monitors", field: "monitors", path: "monitors/monitors.json", runs: "hooks" },
  { what: "experimental components", field: "experimental", runs: "hooks" },
  { what: "output styles", field: "outputStyles", path: "output-styles" },
  { what: "apps", field: "apps", path: ".app.json" },
  { what: "programs for the PATH", path: "bin" },
  { what: "settings", field: "settings", path: "settings.json" },
  { what: "Codex settings", path: "config.toml" },
  { what: "user options", field: "userConfig" },
  { what: "plugin dependencies", field: "dependencies" },
  { what: "channels", field: "channels" },
  { what: "tool exclusions", field: "excludeTools" },
  { what: "policies", path: "policies" },
  { what: "themes", field: "themes" },
  { what: "OpenCode plugins", path: ".opencode/plugins" },
];

/** The fields of a marketplace entry that say what a plugin is made of. */
export const entryFields = [
  "strict",
  ...listedKinds.map(({ field }) => field),
  "hooks",
  "mcpServers",
  "rules",
  "contextFileName",
  ...unplaceable.flatMap(({ field }) => field ?? []),
];
