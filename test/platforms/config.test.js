import { describe, expect, test } from "vitest";
import { inFolder } from "../support/archives.js";
import { machine, systems, windowsPath } from "../support/platforms/systems.js";
import { everyHost, json, plugin } from "../support/plugins.js";

/** Its config has a path, a folder, a variable and words that a shell must quote. */
const toolbox = plugin("toolbox", {
  "server.js": "",
  "hook.js": "process.env.CLAUDE_PLUGIN_ROOT;\n",
  ".mcp.json": json({
    mcpServers: {
      notes: { command: "node", args: ["server.js", "it's here"], cwd: "${CLAUDE_PLUGIN_ROOT}" },
    },
  }),
  "hooks/hooks.json": json({
    hooks: {
      Stop: [
        {
          hooks: [{ type: "command", command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/hook.js", "a b", "$c"] }],
        },
      ],
    },
  }),
});

describe.each(systems)("on %s", (system) => {
  test("an extension's hooks, server and lockfile are the bytes that Linux writes", async () => {
    const [there, linux] = [machine(system).project, machine("linux").project];
    const words = ["./toolbox", "-a", ...everyHost, "--placement", "flat", "--allow", "all", "--files-only"];
    for (const project of [there, linux]) {
      const { stderr } = await project.write(inFolder("toolbox", toolbox)).ok("install", ...words);
      expect(stderr).toContain("on Windows, claude-code, cursor, opencode cannot run the MCP server notes.");
    }
    expect(there.read(".codex/hooks.json")).toContain("'a b' '$c'");
    expect(there.snapshot()).toEqual(linux.snapshot());
    expect(await there.findings()).toEqual([]);
    await there.ok("remove", "toolbox");
    expect(there.names(".")).toEqual(["skillpm-lock.json", "skillpm.json", "toolbox", ".skillpm"].toSorted());
  });
});

test("on Windows, a hint is quoted for its shells, and for Git Bash as for any other bash", async () => {
  const { project, folder } = machine("windows");
  const elsewhere = windowsPath(folder("my project", { "skillpm.json": json({ schemaVersion: 1 }) }).path);
  const hint = (env) => project.fails("unknown-package", "remove", "x", "-C", elsewhere, { env });
  expect(await hint({})).toContain(`-C "${elsewhere}"`);
  expect(await hint({ MSYSTEM: "MINGW64" })).toContain(`-C '${elsewhere}'`);
});
