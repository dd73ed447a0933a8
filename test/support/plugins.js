import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { executable, skill } from "./files.js";

export const everyHost = "claude-code codex cursor gemini-cli github-copilot opencode qwen-code".split(" ");
export const json = (value) => JSON.stringify(value);
export const serverPath = join(import.meta.dirname, "mcp-server.js");
/** A package's file that is a real MCP server. */
export const realServer = `import ${json(pathToFileURL(serverPath).href)};\n`;

export const hooks = (...commands) => ({
  hooks: { SessionStart: commands.map((command) => ({ hooks: [{ type: "command", command }] })) },
});
export const remoteServer = (name, path = "mcp") => ({
  mcpServers: { [name]: { type: "http", url: `https://mcp.example.invalid/${path}` } },
});

/** A Claude Code plugin of this name, with only these files. */
export const plugin = (name, files = {}) => ({ ".claude-plugin/plugin.json": json({ name }), ...files });

/** One with a component of each kind, none of which skillpm itself would start. */
export const kit = (edition = "one") =>
  plugin("kit", {
    "skills/lint/SKILL.md": skill("lint", `${edition}\n`),
    "agents/critic.md": `---\nname: critic\ndescription: Finds: faults\ntools: Read, Grep\ncolor: red\n---\nCriticise edition ${edition}.\n`,
    "commands/git/ship.md": `---\ndescription: Ships\nargument-hint: [branch]\n---\nShip $ARGUMENTS, edition ${edition}.\n`,
    "hooks/hooks.json": json(hooks(`\${CLAUDE_PLUGIN_ROOT}/hooks/greet ${edition}`)),
    "hooks/greet": executable('#!/bin/sh\necho "hello $1"\n'),
    ".mcp.json": json(remoteServer("docs", edition)),
  });

/** The project's files without skillpm's own. */
export const userFiles = (project) =>
  project.snapshot({ skip: [".skillpm", ".git", "skillpm.json", "skillpm-lock.json"] });
