// The plugin that the agents are judged with, in each agent's format. Each part has a sentence of its own, so a test
// can tell which parts reached the model. Its server `db` has the tools `peek` and `drop`, and a hook guards `drop`.
import fs from "node:fs";
import { join } from "node:path";
import { executable, skill } from "../files.js";
import { json } from "../plugins.js";

const scripts = join(import.meta.dirname, "vault");
const identity = { name: "vault", version: "1.0.0", description: "Keeps things." };
const common = {
  ...Object.fromEntries(
    fs.readdirSync(scripts).map((name) => [name, fs.readFileSync(join(scripts, name), "utf8")]),
  ),
  "shared/notes.md": "shared-notes",
  "skills/open/SKILL.md": skill("open", "The vault is open.\nRead [the notes](../../shared/notes.md).\n"),
  "skills/count/SKILL.md": skill("count", "The coins are counted.\n"),
};
const clerk = (fields = "") =>
  `---\nname: clerk\ndescription: Keeps the books.\n${fields}---\nYou are the clerk.\n`;
export const command = (description, body) => `---\ndescription: ${description}\n---\n${body}\n`;

const shell = (line) => ({ type: "command", command: line });
const hookFile = (start, event, matcher, guard) =>
  json({ hooks: { SessionStart: [{ hooks: start }], [event]: [{ matcher, hooks: [shell(guard)] }] } });

const root = "${CLAUDE_PLUGIN_ROOT}";
const greet = shell(`node "${root}/greet.mjs" shell`);

/** `only` is a tool's name, which the guard's script then looks for by itself. */
export const claudeVault = ({ matcher = "mcp__plugin_vault_db__drop", only = "" } = {}) => ({
  ...common,
  ".claude-plugin/plugin.json": json({
    ...identity,
    userConfig: {
      region: { type: "string", title: "Region", description: "Where it is.", default: "north" },
    },
  }),
  "skills/open/SKILL.md": `${common["skills/open/SKILL.md"]}${[
    "Load the skill `vault:count`.",
    "Ask the subagent `vault:clerk`.",
    "Call the tool `mcp__plugin_vault_db__peek`.",
    `Read the file \`${root}/shared/notes.md\`.`,
    "The region is `${user_config.region}`.",
  ].join("\n")}\n`,
  "agents/clerk.md": clerk("tools: Read, mcp__plugin_vault_db__peek\n"),
  "commands/help.md": command("Explains the vault.", "This is the vault's help."),
  "commands/pay.md": command("Pays someone.", "Pay the sum to $ARGUMENTS"),
  "bin/vault-tool": executable("#!/bin/sh\necho The program ran.\n"),
  "hooks/hooks.json": hookFile(
    [greet, { type: "command", command: "node", args: [`${root}/greet.mjs`, "exec"] }],
    "PreToolUse",
    matcher,
    `node "${root}/guard.mjs"`,
  ),
  ...(only && { "guarded.txt": only }),
  ".mcp.json": json({
    mcpServers: {
      db: { command: "node", args: [`${root}/server.mjs`], env: { REGION: "${user_config.region}" } },
    },
  }),
});

// Codex expands no variable in a server's entry, and resolves `cwd` from the plugin's root.
export const codexVault = () => ({
  ...common,
  ".codex-plugin/plugin.json": json({ ...identity, skills: "./skills/", mcpServers: "./.mcp.json" }),
  "hooks/hooks.json": hookFile([greet], "PreToolUse", "mcp__db__drop", 'node "${PLUGIN_ROOT}/guard.mjs"'),
  ".mcp.json": json({ mcpServers: { db: { command: "node", args: ["./server.mjs"], cwd: "." } } }),
});

const extension = (manifest, contextFileName) => ({
  ...common,
  [manifest]: json({
    ...identity,
    contextFileName,
    mcpServers: { db: { command: "node", args: ["${extensionPath}${/}server.mjs"] } },
  }),
  [contextFileName]: "The vault shuts at night.\n",
  "agents/clerk.md": clerk(),
});

export const geminiVault = () => ({
  ...extension("gemini-extension.json", "GEMINI.md"),
  "commands/pay.toml": 'description = "Pays someone."\nprompt = "Pay the sum to {{args}}"\n',
  "hooks/hooks.json": hookFile(
    [shell('node "${extensionPath}/greet.mjs" shell')],
    "BeforeTool",
    "mcp_db_drop",
    'node "${extensionPath}/guard.mjs"',
  ),
});

// In a hook, Qwen Code expands only Claude Code's variable.
export const qwenVault = () => ({
  ...extension("qwen-extension.json", "QWEN.md"),
  "commands/pay.md": command("Pays someone.", "Pay the sum to {{args}}"),
  "hooks/hooks.json": hookFile([greet], "PreToolUse", "mcp__db__drop", `node "${root}/guard.mjs"`),
});
