import type { HookAgent, Power } from "../vocabulary.js";
import { hooksId } from "./choices.js";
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

/** A part that only an agent's own plugin system can load. It is found by a manifest's field or by its usual path. */
export interface Extra {
  what: string;
  field?: string;
  path?: string;
  /** The agent that loads it from a whole plugin. */
  loadedBy?: HookAgent | "opencode";
  /** The power that it has there, and the word by which it can be left out. */
  runs?: Power;
  id?: string;
}

const claudes = (extra: Extra): Extra => ({ ...extra, loadedBy: "claude-code" });

export const extras: readonly Extra[] = [
  claudes({ what: "language servers", field: "lspServers", path: ".lsp.json", runs: "mcp", id: "lsp" }),
  claudes({
    what: "monitors",
    field: "monitors",
    path: "monitors/monitors.json",
    runs: "hooks",
    id: "monitors",
  }),
  claudes({ what: "experimental components", field: "experimental" }),
  claudes({ what: "output styles", field: "outputStyles", path: "output-styles" }),
  { what: "apps", field: "apps", path: ".app.json", loadedBy: "codex" },
  // A program on the PATH runs whenever the agent calls one of that name, and some calls are never asked about.
  claudes({ what: "programs for the PATH", field: "binaries", path: "bin", runs: "hooks", id: "bin" }),
  claudes({ what: "settings", field: "settings", path: "settings.json", runs: "hooks", id: "settings" }),
  { what: "Codex settings", path: "config.toml" },
  claudes({ what: "channels", field: "channels" }),
  { what: "tool exclusions", field: "excludeTools", loadedBy: "gemini-cli" },
  { what: "policies", path: "policies", loadedBy: "gemini-cli" },
  { what: "themes", field: "themes", loadedBy: "gemini-cli" },
  {
    what: "OpenCode plugins",
    path: ".opencode/plugins",
    loadedBy: "opencode",
    runs: "hooks",
    id: hooksId,
  },
];

/** The fields of a marketplace entry that say what a plugin is made of. */
export const entryFields = [
  "strict",
  ...listedKinds.map(({ field }) => field),
  "hooks",
  "mcpServers",
  "rules",
  "contextFileName",
  "userConfig",
  "dependencies",
  ...extras.flatMap(({ field }) => field ?? []),
];
