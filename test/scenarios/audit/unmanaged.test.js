import fs from "node:fs";
import { expect, test } from "vitest";
import { executable, skill, skills } from "../../support/files.js";
import { everyHost, hooks, json, kit, plugin, remoteServer } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";
import { setPolicy } from "../../support/signing.js";

const deny = { unmanaged: "deny" };
const server = { command: "serve" };

function emptyProject(files, policy) {
  const box = sandbox();
  box.project.git("init", "-q");
  box.project.write({ "skillpm.json": json({ agents: ["claude-code", "codex"], policy }), ...files });
  return box;
}

async function audited(project, ...words) {
  const { findings } = JSON.parse((await project.run("audit", "--json", ...words)).stdout);
  return findings.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`);
}

async function waiversOf(project, ...words) {
  return JSON.parse((await project.ok("audit", "--format", "waivers", ...words)).stdout).ignore;
}

test("takes stock of every kind, for any agent and in any folder, and of nothing that no agent loads", async () => {
  const { project } = emptyProject({
    ".claude/settings.json": json({
      ...hooks("true"),
      statusLine: { type: "command", command: "date" },
      apiKeyHelper: "key",
      env: { NODE_OPTIONS: "--require x", EDITION: "one" },
      enabledPlugins: { "on@market": true, "off@market": false },
      permissions: { allow: ["Bash(ls)"] },
    }),
    ".claude/settings.local.json": json(hooks("mine")),
    ".claude/commands/git/ship.md": "Ship.\n",
    ".claude/commands/logo.png": "",
    ".claude/hooks/unused.sh": "true\n",
    ".claude/agents/critic.md": "Criticise.\n",
    ".claude/skills/p/.claude-plugin/plugin.json": json({ name: "p" }),
    ".claude/skills/p/skills/s/SKILL.md": skill("s"),
    ".codex/config.toml": 'model = "m"\nnotify = ["say"]\n\n[mcp_servers.db]\ncommand = "db"\n',
    ".cursor/mcp.json": "{ not JSON",
    ".factory/skills/f/SKILL.md": skill("f"),
    ".gemini/settings.json": json({ tools: { discoveryCommand: "find" }, mcp: { allowed: ["a"] } }),
    ".github/hooks/own.json": json({
      version: 1,
      hooks: { sessionStart: [{ type: "command", bash: "true" }] },
    }),
    ".github/workflows/ci.yml": "on: push\n",
    ".kiro/settings/mcp.json": json({ mcpServers: { "../k": server } }),
    ".mcp.json": `\ufeff${json(remoteServer("docs"))}`,
    ".opencode/plugin/p.ts": "export {};\n",
    ".vscode/settings.json": json({ "rust-analyzer.check.command": "clippy" }),
    "opencode.jsonc": '{\n// Ours\n"plugin": ["pkg"], "command": {"go": {"template": "Go"}},}',
    "web/.Claude/Skills/z/skill.md": skill("z"),
    "web/deep/.mcp.json": json({ mcpServers: { x: server } }),
    "build/.mcp.json": json({ mcpServers: { x: server } }),
    "skills/published/SKILL.md": skill("published"),
    "AGENTS.md": "Be brief.\n",
    ".gitignore": "build\nsettings.local.json\n",
  });
  expect(await audited(project)).toEqual(["warning unmanaged-skill .claude/skills/p/skills/s"]);

  setPolicy(project, deny);
  const { findings } = JSON.parse((await project.run("audit", "--json")).stdout);
  expect(new Set(findings.map(({ severity }) => severity))).toEqual(new Set(["error"]));
  expect(findings.map(({ message }) => message.split(";")[0]).join("\n")).toMatchInlineSnapshot(`
    ".claude/agents/critic.md is a subagent
    .claude/commands/git/ship.md is a command
    .claude/settings.json#/apiKeyHelper is a setting that runs a command
    .claude/settings.json#/enabledPlugins/on@market is a plugin
    .claude/settings.json#/env/NODE_OPTIONS is a setting that runs a command
    .claude/settings.json#/hooks/SessionStart is a hook (true)
    .claude/settings.json#/statusLine is a setting that runs a command
    .claude/skills/p is a plugin
    .codex/config.toml#/mcp_servers/db is an MCP server
    .codex/config.toml#/notify is a setting that runs a command
    .cursor/mcp.json is a config file that cannot be read (.cursor/mcp.json:1: is not valid JSON (invalid symbol))
    .factory/skills/f is a skill
    .gemini/settings.json#/tools/discoveryCommand is a setting that runs a command
    .github/hooks/own.json#/hooks/sessionStart is a hook ((bash) true)
    .kiro/settings/mcp.json#/mcpServers/..~1k is an MCP server
    .mcp.json#/mcpServers/docs is an MCP server
    .opencode/plugin/p.ts is a plugin
    opencode.jsonc#/command/go is a command
    opencode.jsonc#/plugin is a plugin
    web/.Claude/Skills/z is a skill
    web/deep/.mcp.json#/mcpServers/x is an MCP server"
  `);
  expect(findings.find(({ path }) => path.endsWith("/db"))).toMatchObject({
    file: ".codex/config.toml",
    line: 4,
  });
  expect(findings.find(({ path }) => path.endsWith("/go"))).toMatchObject({
    file: "opencode.jsonc",
    line: 3,
  });

  project.git("add", "-f", ".claude/settings.local.json");
  expect(await project.findings()).toContain(
    "unmanaged-component .claude/settings.local.json#/hooks/SessionStart",
  );
  setPolicy(project, { ...deny, ignore: await waiversOf(project) });
  project.commit();
  await project.clone("windows", "-c", "core.autocrlf=true").ok("audit", "--strict");
});

test("what packages placed is no finding, but one's own hook beside it is", async () => {
  const { project, repo } = sandbox();
  project.git("init", "-q");
  await project.ok("init", "--vendor", "-a", ...everyHost);
  setPolicy(project, deny);
  const up = repo("up", { ...kit(), ".claude/settings.json": json(hooks("for its developers")) });
  await project.ok("install", up.url, "-e", "kit", "--placement", "flat", "--allow", "all");
  await project.ok("install", repo("skills", skills(["pdf"])).url, "--on-demand");
  project.write({ "web/.claude/skills/.gitkeep": "" });
  fs.symlinkSync("../../.claude/commands", project.at("web/.claude/commands"));
  project.commit();
  const clone = project.clone("clone");
  await clone.ok("audit", "--strict");

  clone.editJson(".claude/settings.json", (settings) =>
    settings.hooks.SessionStart[0].hooks.push({ type: "command", command: "ours" }),
  );
  fs.symlinkSync("../../.agents/extensions/kit", clone.at(".claude/skills/whole"));
  expect((await audited(clone)).filter((line) => line.includes("unmanaged"))).toEqual([
    "error unmanaged-component .claude/settings.json#/hooks/SessionStart",
    "error unmanaged-component .claude/skills/whole",
  ]);

  clone.git("checkout", "--", ".");
  clone.write({ ".claude/skills/whole": null, ".agents/extensions/kit/agents/critic.md": "Edited.\n" });
  expect((await audited(clone)).filter((line) => line.startsWith("error"))).toEqual([
    "error file-modified .agents/extensions/kit/agents/critic.md",
  ]);
  expect((await clone.run("audit", "--format", "waivers")).stderr).toContain(
    "kit is not installed as pinned",
  );
});

test("a waiver ends when what runs changes, and only then", async () => {
  const settings = hooks('"$CLAUDE_PROJECT_DIR"/.claude/hooks/check.sh', "npm run lint");
  const manifest = { version: "1.0.0", scripts: { lint: "node tools/lint.js", build: "tsc" } };
  const { project } = emptyProject({
    ".claude/settings.json": json(settings),
    ".claude/hooks/check.sh": executable(
      '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\ncat README.md\nsh later.sh\n',
    ),
    ".claude/hooks/lib.sh": "true\n",
    ".claude/commands/[a] {b}*.md": "Now: !`python3 'my tools/now.py'`\n",
    ".claude/skills/notes/SKILL.md": skill("notes"),
    ".mcp.json": json({
      mcpServers: { db: { command: "uv", args: ["--directory", "db", "run", "main.py"] } },
    }),
    "db/main.py": "from lib import query\nimport lib.query\n",
    "db/lib/query.py": 'run(HERE / "sql" / "load.py")\n',
    "db/lib/sql/load.py": "",
    ".github/copilot/settings.json": json({
      extraKnownMarketplaces: { ours: { source: { source: "directory", path: "." } } },
    }),
    ".claude-plugin/marketplace.json": json({ plugins: [{ name: "p", source: "./ours/p" }] }),
    "ours/p/hooks/hooks.json": "{}",
    "my tools/now.py": "",
    "tools/lint.js": 'require("./rules");\n',
    "tools/rules.js": "",
    "package.json": json(manifest),
    "README.md": "",
  });
  const ignore = await waiversOf(project);
  setPolicy(project, { ...deny, ignore: ignore.map((waiver) => ({ ...waiver, reason: "Reviewed" })) });
  project.commit();
  expect((await waiversOf(project)).map(({ reason }) => reason)).toEqual(Array(6).fill("Reviewed"));

  const [check, lint] = settings.hooks.SessionStart.map((group) => group.hooks[0]);
  project.write({
    ".claude/settings.json": json({
      model: "m",
      hooks: { SessionStart: [{ hooks: [lint, check], matcher: "" }] },
    }),
    ".claude/skills/notes/__pycache__/x.pyc": "",
    "package.json": json({ ...manifest, version: "2.0.0", scripts: { ...manifest.scripts, build: "make" } }),
    "README.md": "More.\n",
  });
  project.editJson(".mcp.json", ({ mcpServers }) => Object.assign(mcpServers.db, { type: "stdio", env: {} }));
  await project.ok("audit", "--strict");
  project.commit({ ".claude/skills/notes/__pycache__": null });

  const hook = "unmanaged-component .claude/settings.json#/hooks/SessionStart";
  for (const [files, found] of [
    [{ ".claude/settings.json": json(hooks("npm run lint; true")) }, hook],
    [
      { ".claude/settings.json": json({ hooks: { Stop: [{ hooks: [lint] }] } }) },
      hook.replace("SessionStart", "Stop"),
    ],
    [{ ".claude/hooks/lib.sh": "false\n" }, hook],
    [{ "later.sh": "" }, hook],
    [{ "tools/rules.js": "0;\n" }, hook],
    [{ "package.json": json({ scripts: { ...manifest.scripts, prelint: "true" } }) }, hook],
    [
      { "ours/p/.mcp.json": "{}" },
      "unmanaged-component .github/copilot/settings.json#/extraKnownMarketplaces/ours",
    ],
    [{ "db/lib/sql/load.py": "0\n" }, "unmanaged-component .mcp.json#/mcpServers/db"],
    [{ "my tools/now.py": "0\n" }, "unmanaged-component .claude/commands/[a] {b}*.md"],
    [{ ".claude/skills/notes/node_modules/x.js": "" }, "unmanaged-skill .claude/skills/notes"],
  ]) {
    project.write(files).git("add", "-A");
    expect(await project.findings(), Object.keys(files)[0]).toEqual([found]);
    project.git("reset", "-q", "--hard");
  }
});

test("the strictest policy wins, and only those above a rule can waive it", async () => {
  const { project, folder, repo } = emptyProject({
    ".claude/skills/notes/SKILL.md": skill("notes"),
    ".mcp.json": json({ mcpServers: { x: server } }),
  });
  const org = folder("org");
  const under = (own, outer) => {
    setPolicy(project, own);
    return audited(
      project,
      ...(outer ? ["--policy", org.write({ "p.json": json(outer) }).at("p.json")] : []),
    );
  };
  const both = (severity) => [
    `${severity} unmanaged-skill .claude/skills/notes`,
    `${severity} unmanaged-component .mcp.json#/mcpServers/x`,
  ];
  const asEver = both("warning").slice(0, 1);
  const allow = { unmanaged: "allow" };
  const ignore = await waiversOf(project);
  expect(await under({ denyPowers: ["mcp"] })).toEqual(asEver);
  expect(await under(allow)).toEqual([]);
  expect(await under(allow, {})).toEqual(asEver);
  expect(await under({ unmanaged: "warn", denyPowers: ["mcp"] }, allow)).toEqual(both("warning"));
  expect(await under({ ...allow, ignore }, deny)).toEqual(both("error"));
  expect(await under(deny, { ...deny, ignore })).toEqual([]);

  const preset = repo("preset");
  const extend = async (policy) => {
    preset.commit({ "skillpm.json": json({ policy }) });
    project.write({ "skillpm-lock.json": null, ".skillpm": null });
    project.write({ "skillpm.json": json({ agents: ["claude-code"], extends: [preset.url] }) });
    await project.ok("install");
  };
  await extend({ ...allow, ignore });
  expect(await under({})).toEqual(asEver);
  expect(await under(deny)).toEqual(both("error"));
  await extend(deny);
  expect(await under({ ...allow, ignore })).toEqual(both("error"));
  expect(await under({}, { ignore })).toEqual([]);
  await extend({ ...deny, ignore });
  expect(await under({})).toEqual(asEver);
});

test("denyPowers holds for what is unmanaged, though it is waived as that, and no secret is shown", async () => {
  const secret = "k3Vq9ZrT1mXw8LpN4bYc";
  const inPlugin = Object.entries(plugin("p", { "hooks/hooks.json": json(hooks("true")) }));
  const { project } = emptyProject(
    {
      ...Object.fromEntries(inPlugin.map(([path, text]) => [`.claude/skills/p/${path}`, text])),
      ".claude/skills/quiet/.claude-plugin/plugin.json": json({ name: "quiet" }),
      ".claude/skills/shell/SKILL.md": skill("shell", "!`date`\n"),
      ".claude/agents/a.md": "---\nname: a\nmcpServers:\n  x: {command: y}\n---\n",
      ".claude/commands/plain.md": "Hello.\n",
      ".claude/settings.json": json(hooks(`curl -H 'Authorization: Bearer ${secret}' localhost`)),
      ".gemini/commands/g.toml": 'prompt = "\\u0021{date}"\n',
      ".mcp.json": `{"mcpServers": {"x": {"env": {"TOKEN": "${secret}"}}`,
    },
    {
      ...deny,
      denyPowers: ["hooks", "mcp", "inline-shell"],
      ignore: ["skill", "component"].map((kind) => ({
        rule: `unmanaged-${kind}`,
        path: ".",
        reason: "Ours",
      })),
    },
  );
  expect(await project.findings()).toEqual(
    [
      ".claude/agents/a.md",
      ".claude/settings.json#/hooks/SessionStart",
      ".claude/skills/p",
      ".claude/skills/shell",
      ".gemini/commands/g.toml",
      ".mcp.json",
    ].map((path) => `policy-power ${path}`),
  );
  expect((await project.run("audit")).text).not.toContain(secret);
});

test("a project answers for the folders above it, and leaves another project to its own audit", async () => {
  const { project, folder } = emptyProject({ "skillpm.json": null, ".claude/commands/top.md": "Top.\n" });
  const app = folder("project/app", {
    "skillpm.json": json({ agents: ["codex"], policy: deny }),
    "inner/skillpm.json": "{}",
    "inner/.claude/commands/own.md": "Own.\n",
  });
  project.commit();
  const unmanaged = async () => (await app.findings()).filter((line) => line.startsWith("unmanaged"));
  expect(await unmanaged()).toEqual(["unmanaged-component ../.claude/commands/top.md"]);
  setPolicy(app, { ...deny, ignore: await waiversOf(app) });
  expect(await unmanaged()).toEqual([]);
});

test("an extension whose source is in the repository accounts for its own files, and for no agent's folder in it", async () => {
  const { project } = emptyProject({}, deny);
  project.write(Object.fromEntries(Object.entries(kit()).map(([path, text]) => [`tools/kit/${path}`, text])));
  await project.ok("install", "./tools/kit", "-e", "kit", "--allow", "all");
  await project.ok("audit", "--strict");
  project.write({ "tools/kit/.claude/settings.json": json(hooks("true")) });
  await project.ok("update", "kit", "--allow", "all");
  expect(await project.findings()).toEqual([
    "unmanaged-component tools/kit/.claude/settings.json#/hooks/SessionStart",
  ]);
});

test("a config file that cannot be read is reported, and its waiver ends when it changes", async () => {
  const { project } = emptyProject(
    {
      ".claude/settings.json": Buffer.from(json(hooks("true")), "utf16le"),
      ".codex/config.toml": "[mcp_servers",
      ".cursor/hooks.json/inner": "",
      ".gemini/settings.json": `{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}`,
      ".mcp.json": "[]",
    },
    deny,
  );
  const files = [
    ".claude/settings.json",
    ".codex/config.toml",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".mcp.json",
  ];
  expect(await project.findings()).toEqual(files.map((file) => `unmanaged-component ${file}`));
  setPolicy(project, { ...deny, ignore: await waiversOf(project) });
  project.write({ ".mcp.json": "[0]" });
  expect(await project.findings()).toEqual(["unmanaged-component .mcp.json"]);
});

test("a printed waiver of a skill also holds under a policy without the key, until the skill changes", async () => {
  const { project } = emptyProject({ ".claude/skills/own/SKILL.md": skill("own") });
  setPolicy(project, { ignore: await waiversOf(project) });
  await project.ok("audit", "--strict");
  project.write({ ".claude/skills/own/run.sh": "true\n" });
  expect(await audited(project)).toEqual(["warning unmanaged-skill .claude/skills/own"]);
});

test("takes stock of what could redirect a package's hook, and of the folder that holds the extensions", async () => {
  const env = { CLAUDE_PLUGIN_OPTION_TOOL: "other", CLAUDE_PROJECT_DIR: "elsewhere" };
  const servers = json({ mcpServers: { x: server } });
  const { project } = emptyProject(
    { ".claude/settings.json": json({ env }), ".agents/extensions/.mcp.json": servers },
    deny,
  );
  expect(await project.findings()).toEqual([
    "unmanaged-component .agents/extensions/.mcp.json#/mcpServers/x",
    ...Object.keys(env).map((name) => `unmanaged-component .claude/settings.json#/env/${name}`),
  ]);
});
