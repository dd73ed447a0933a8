import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const kit = plugin("kit", {
  "server.js": "",
  "hook.sh": "",
  "hooks/hooks.json": json(hooks("sh ${CLAUDE_PLUGIN_ROOT}/hook.sh")),
  ".mcp.json": json({
    mcpServers: {
      notes: { command: "node", args: ["server.js"], cwd: "${CLAUDE_PLUGIN_ROOT}" },
      search: { command: "npx", args: ["search"] },
    },
  }),
});
const flags = [
  "-a",
  "claude-code",
  "codex",
  "cursor",
  "--placement",
  "flat",
  "--allow",
  "all",
  "--files-only",
];
const said = ({ warnings }) =>
  warnings.filter(({ code }) => code === "not-portable").map(({ message }) => message);

test("an install says once which hook and server a teammate on Windows cannot run", async () => {
  const { project, folder } = sandbox();
  expect(said(await project.json("install", folder("kit", kit).path, ...flags))).toEqual([
    "kit: on Windows, claude-code, cursor cannot run the MCP server notes. That takes a POSIX shell or a #! line, so use WSL there.",
    "kit: on Windows, codex cannot run the hook SessionStart. That takes a POSIX shell or a #! line, so use WSL there.",
  ]);
  expect(said(await project.json("install", "--files-only"))).toEqual([]);
  expect(said(await project.write(skills(["a"])).json("install", "./skills/a", "--files-only"))).toEqual([]);
});

test("with -g, only this system counts", async () => {
  const { project, folder } = sandbox();
  expect(said(await project.json("install", "-g", folder("kit", kit).path, ...flags))).toEqual([]);
});
