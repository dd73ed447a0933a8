import { execFileSync } from "node:child_process";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { executable, link, skill, skills } from "../../support/files.js";
import { everyHost, hooks, json, kit, plugin, userFiles } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";
import { expectNoDebris } from "../../support/state.js";

const frontmatter = (text) => parseYaml(text.split("---\n")[1]);
const allowed = ["--placement", "flat", "--allow", "all"];

test("each component reaches each agent in its format, the rest is reported, and removal leaves no trace", async () => {
  const { project, repo } = sandbox();
  const { warnings } = await project.json(
    "install",
    repo("up", kit()).url,
    "-e",
    "kit",
    "-a",
    ...everyHost,
    "roo",
    ...allowed,
  );
  for (const root of [".agents", ".claude", ".roo"])
    expect(project.read(`${root}/skills/lint/SKILL.md`)).toBe(skill("lint", "one\n"));
  const critic = { name: "critic", description: "Finds: faults" };
  expect(
    [".claude", ".cursor", ".gemini", ".opencode", ".qwen"].map((root) =>
      frontmatter(project.read(`${root}/agents/critic.md`)),
    ),
  ).toEqual([
    { ...critic, tools: "Read, Grep", color: "red" },
    { ...critic, readonly: true },
    { ...critic, tools: ["read_file", "grep_search"] },
    {
      description: critic.description,
      mode: "subagent",
      permission: { edit: "deny", bash: "deny", webfetch: "deny" },
    },
    { ...critic, tools: ["read_file", "grep_search"] },
  ]);
  expect(frontmatter(project.read(".github/agents/critic.agent.md"))).toEqual({
    ...critic,
    tools: ["read", "search"],
  });
  expect({ ...parseToml(project.read(".codex/agents/critic.toml")) }).toEqual({
    ...critic,
    sandbox_mode: "read-only",
    developer_instructions: "Criticise edition one.\n",
  });
  expect(project.read(".claude/commands/git/ship.md")).toBe(kit()["commands/git/ship.md"]);
  expect(parseToml(project.read(".gemini/commands/git/ship.toml")).prompt).toBe(
    "Ship {{args}}, edition one.\n",
  );
  expect(project.read(".cursor/commands/git-ship.md")).toBe("Ship $ARGUMENTS, edition one.\n");
  expect(project.read(".github/prompts/git-ship.prompt.md")).toContain("Ship ${input:arguments}");
  expect(project.readJson(".gemini/settings.json").hooks).toBeUndefined();
  const said = warnings.map(({ message }) => message).join("\n");
  for (const gap of [
    "codex does not get the commands git/ship",
    "cursor does not get the hooks SessionStart",
    "opencode gets its subagents without color",
    "only its skills can be given to roo",
  ]) {
    expect(said).toContain(gap);
  }
  expect(await project.findings("--strict")).toEqual([]);
  expect((await project.json("install")).outcome).toBe("unchanged");
  await project.ok("remove", "kit");
  expect([userFiles(project), project.readJson("skillpm.json").approvals]).toEqual([{}, undefined]);
  expectNoDebris(project);
});

test("servers are written in each agent's syntax, and secrets only as references", async () => {
  const { project, folder } = sandbox();
  const mcpServers = {
    local: {
      command: "node",
      args: ["${CLAUDE_PLUGIN_ROOT}/s.js"],
      env: { API_TOKEN: "${API_TOKEN}", DB_PASSWORD: "written-out" },
    },
    web: { type: "http", url: "https://h.invalid/mcp", headers: { Authorization: "Bearer ${API_TOKEN}" } },
    old: { type: "sse", url: "https://h.invalid/sse" },
  };
  folder("up", plugin("p", { "s.js": "", ".mcp.json": json({ mcpServers }) }));
  const { stderr } = await project.ok("install", "../up", "-a", ...everyHost, ...allowed, "--files-only", {
    env: { API_TOKEN: "canary" },
  });
  const [script, url] = ["./.agents/extensions/p/s.js", mcpServers.web.url];
  const env = (spell) => ({ API_TOKEN: spell("API_TOKEN"), DB_PASSWORD: spell("DB_PASSWORD") });
  expect(project.readJson(".mcp.json").mcpServers).toEqual({
    ...mcpServers,
    local: { command: "node", args: [script], env: env((name) => `\${${name}}`) },
  });
  expect(JSON.parse(json(parseToml(project.read(".codex/config.toml")).mcp_servers))).toEqual({
    local: { command: "node", args: [script], env_vars: ["API_TOKEN", "DB_PASSWORD"] },
    web: { url, bearer_token_env_var: "API_TOKEN" },
  });
  expect(project.readJson("opencode.json").mcp).toMatchObject({
    local: { type: "local", command: ["node", script], environment: env((name) => `{env:${name}}`) },
    web: { type: "remote", url, headers: { Authorization: "Bearer {env:API_TOKEN}" } },
  });
  for (const servers of [
    project.readJson(".cursor/mcp.json").mcpServers,
    project.readJson(".vscode/mcp.json").servers,
  ]) {
    expect(servers.local).toEqual({
      type: "stdio",
      command: "node",
      args: [`\${workspaceFolder}${script.slice(1)}`],
      env: env((name) => `\${env:${name}}`),
    });
  }
  expect(project.readJson(".github/mcp.json").mcpServers.local).toMatchObject({
    type: "local",
    tools: ["*"],
  });
  for (const root of [".gemini", ".qwen"]) {
    expect(project.readJson(`${root}/settings.json`).mcpServers).toMatchObject({
      web: { httpUrl: url },
      old: { url: mcpServers.old.url },
    });
  }
  expect(stderr).toContain("codex does not get the MCP servers old: it has no SSE transport");
  const holding = (text) =>
    Object.entries(project.snapshot({ skip: [] }))
      .filter(([path, kind]) => kind.startsWith("- ") && project.read(path).includes(text))
      .map(([path]) => path);
  expect(holding("canary")).toEqual([]);
  expect(holding("written-out").filter((path) => !path.startsWith(".skillpm/store"))).toEqual([
    ".agents/extensions/p/.mcp.json",
  ]);
});

test("hooks and root variables work in a clone at a path with spaces, which adopts all without a source", async () => {
  const { repo, dropCache } = sandbox();
  const commands = [
    "${CLAUDE_PLUGIN_ROOT}/say bare",
    '"$CLAUDE_PLUGIN_ROOT/say" double',
    "'${CLAUDE_PLUGIN_ROOT}/say' single",
  ];
  const source = repo(
    "up",
    plugin("p", {
      "hooks/hooks.json": json(hooks(...commands)),
      say: executable(
        '#!/bin/sh\ntest -z "$CURSOR_PLUGIN_ROOT" && test -f "$CLAUDE_PLUGIN_ROOT/say" && echo "$1"\n',
      ),
      "skills/a/SKILL.md": skill("a", "Run ${CLAUDE_PLUGIN_ROOT}/say.\n"),
      "skills/b/SKILL.md": skill("b", "Run ../../say.\n"),
    }),
  );
  const team = repo("team", { "skillpm.json": '{"vendor": true}' });
  await team.ok("install", source.url, "-e", "p", ...allowed);
  team.commit();
  const clone = team.clone("it's a clone");
  source.write({ ".git": null });
  dropCache();
  expect(await clone.findings("--strict")).toEqual([]);
  expect((await clone.json("install", "--frozen")).plan).toEqual([]);
  const run = ({ hooks: [{ command }] }) =>
    execFileSync("sh", ["-c", command], {
      cwd: "/",
      env: { CLAUDE_PROJECT_DIR: clone.path },
      encoding: "utf8",
    }).trim();
  expect(clone.readJson(".claude/settings.json").hooks.SessionStart.map(run)).toEqual([
    "bare",
    "double",
    "single",
  ]);
  expect(clone.read(".claude/skills/a/SKILL.md")).toContain(
    "Run ${CLAUDE_PROJECT_DIR}/.agents/extensions/p/say.",
  );
  expect(clone.read(".agents/skills/a/SKILL.md")).toContain("Run ./.agents/extensions/p/say.");
  await clone.ok("remove", "p");
  clone.commit();
  expect(clone.git("ls-files").split("\n")).toEqual([".gitattributes", "skillpm-lock.json", "skillpm.json"]);
});

test("update, disable, enable and rollback move every component, with copies too", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("up", kit());
  await project.ok("install", source.url, "-e", "kit", "--copy", ...allowed);
  const first = project.snapshot();
  source.commit({ ...kit("two"), "commands/git/ship.md": null });
  await project.ok("update", "--allow", "all");
  for (const file of [
    ".claude/skills/lint/SKILL.md",
    ".claude/agents/critic.md",
    ".claude/settings.json",
    ".mcp.json",
    ".codex/config.toml",
  ]) {
    expect(project.read(file)).toMatch(/^(?![^]*\bone\b)[^]*two/);
  }
  expect(project.has(".claude/commands")).toBe(false);
  await project.ok("disable", "kit");
  expect(userFiles(project)).toEqual({});
  await project.ok("enable", "kit");
  source.write({ ".git": null });
  dropCache();
  await project.ok("rollback", "1");
  expect(project.snapshot()).toEqual(first);
});

test("a skill cannot take the name of a component, and the user's own files are never replaced", async () => {
  const { project, folder } = sandbox();
  folder("kit", kit());
  project.write({ ".claude/agents/critic.md": "mine" });
  expect(await project.fails("local-changes", "install", "../kit", "-e", "kit", ...allowed)).toContain(
    ".claude/agents/critic.md exists",
  );
  await project.ok("install", "../kit", "-e", "kit", ...allowed, "--force");
  expect(await project.write(skills(["lint"])).fails("name-conflict", "install", "./skills/lint")).toContain(
    "lint and kit both have",
  );
  project.write({ ".claude/commands/git/ship.md": "edited" });
  expect(await project.findings()).toEqual(["file-modified .claude/commands/git/ship.md"]);
  await project.fails("local-changes", "remove", "kit");
  await project.ok("rollback", "--force");
  expect(project.read(".claude/agents/critic.md")).toBe("mine");
});

test("links among the agents' folders cannot send a component elsewhere", async () => {
  const { folder } = sandbox();
  folder("kit", kit());
  const cases = [
    ["unsafe-path", { ".mcp.json": link("skillpm.json"), "skillpm.json": "{}" }],
    ["unsafe-path", { ".mcp.json": link("new.json") }],
    ["unsafe-path", { ".claude/agents": link("..") }],
    ["unsafe-path", { ".claude/commands/git": link("../../src"), "src/a": "" }],
    ["unsafe-path", { ".agents/extensions": link("../.git/hooks") }],
    ["untrusted", { ".mcp.json": link("../outside.json"), "../outside.json": "{}" }],
  ];
  for (const [at, [code, files]] of cases.entries())
    await folder(`p${at}`, files).fails(code, "install", "../kit", "-e", "kit", ...allowed);
});

test("-g places an extension for the user", async () => {
  const { project, folder, home } = sandbox();
  folder("kit", kit());
  home.write({ ".claude.json": '{"numStartups":3}' });
  await project.ok("install", "../kit", "-e", "kit", "-g", "-a", "claude-code", "codex", ...allowed);
  const [
    {
      hooks: [{ command }],
    },
  ] = home.readJson(".claude/settings.json").hooks.SessionStart;
  expect(execFileSync("sh", ["-c", command], { env: { HOME: home.path }, encoding: "utf8" })).toBe(
    "hello one\n",
  );
  expect([Object.keys(home.readJson(".claude.json").mcpServers), home.names(".codex/agents")]).toEqual([
    ["docs"],
    ["critic.toml"],
  ]);
  await project.ok("remove", "kit", "-g");
  expect([home.read(".claude.json"), home.has(".agents"), project.names(".")]).toEqual([
    '{"numStartups":3}',
    false,
    [],
  ]);
});
