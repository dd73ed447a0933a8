import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { executable, skill, skills } from "../../support/files.js";
import { hooks, json, plugin, remoteServer } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const frontmatter = (text) => parseYaml(text.split(/^---$/m)[1]);
const prompt = (fields, body = "Do the work well.\n") => `---\n${fields}\n---\n${body}`;
const withManifest = (fields, files = {}) => ({
  ...files,
  ".claude-plugin/plugin.json": json({ name: "p", ...fields }),
});
const install = ["install", "../up", "-e", "p", "--placement", "flat", "--allow", "all", "--files-only"];

/** Takes a package apart in a project whose path a shell would split. */
async function installed(files, ...agents) {
  const { folder } = sandbox();
  folder("up", files);
  const project = folder("it's mine");
  const { warnings } = await project.json(...install, "-a", ...agents);
  expect(await project.findings("--strict")).toEqual([]);
  return { project, said: warnings.map(({ message }) => message).join("\n") };
}

const run = (project, { command }, { cwd = "/", env = {} } = {}) =>
  execFileSync("sh", ["-c", command], {
    cwd,
    env: { PATH: process.env.PATH, CLAUDE_PROJECT_DIR: project.path, ...env },
    encoding: "utf8",
  }).trim();

test("scoped names are rewritten wherever the agent reads them, and a script that has one is named", async () => {
  const { project, said } = await installed(
    plugin("p", {
      "skills/setup/SKILL.md": skill("p:setup", "Then p:a, but not up:a or p:other.\n"),
      "skills/setup/more.md": "Ask p:critic.",
      ...skills(["a"]),
      "agents/critic.md": prompt("name: critic\ndescription: D\nskills: [p:a]"),
      "commands/git/ship.md": "Ship.",
      "commands/go.md": "Run /p:git:ship.",
      "agents/sub/deep.md": prompt("name: deep\ndescription: D", "Ask @agent-p:critic, or p:sub:deep."),
      "hooks/hooks.json": json({
        SubagentStop: [{ matcher: "^p:critic$", hooks: [{ type: "command", command: "x" }] }],
      }),
      "hooks/say": executable("echo use p:a"),
    }),
    "claude-code",
    "opencode",
  );
  expect(project.read(".claude/skills/setup/SKILL.md")).toBe(
    skill("setup", "Then a, but not up:a or p:other.\n"),
  );
  expect(project.read(".claude/skills/setup/more.md")).toBe("Ask critic.");
  expect(frontmatter(project.read(".claude/agents/critic.md")).skills).toEqual(["a"]);
  expect([".claude", ".opencode"].map((root) => project.read(`${root}/commands/go.md`))).toEqual([
    "Run /git:ship.",
    "Run /git/ship.",
  ]);
  expect(project.readJson(".claude/settings.json").hooks.SubagentStop[0].matcher).toBe("^critic$");
  expect(project.read(".claude/agents/deep.md")).toContain("Ask @agent-critic, or deep.");
  expect(said).toMatch(/p:a has no prefix.*hooks\/say/);
});

test("a skill's ../ paths lead to the same files when they are resolved as text", async () => {
  const { project } = await installed(
    plugin("p", {
      "SHARED.md": "shared",
      "skills/a/SKILL.md": skill(
        "a",
        "[1](../../SHARED.md) [2](../b/SKILL.md) [3](../dir/SKILL.md) ../../gone\n",
      ),
      "skills/a/docs/x.md": "[1](../../../SHARED.md) [2](../SKILL.md)",
      "skills/b/SKILL.md": skill("b"),
      "skills/dir/SKILL.md": skill("c"),
    }),
    "claude-code",
    "gemini-cli",
  );
  for (const root of [".claude/skills/a", ".agents/skills/a"]) {
    const follow = (folder, file) =>
      [...project.read(join(folder, file)).matchAll(/\((.*?)\)/g)].map(([, path]) =>
        project.read(join(folder, path)),
      );
    expect(follow(root, "SKILL.md")).toEqual(["shared", skill("b"), skill("c")]);
    expect(follow(`${root}/docs`, "x.md")).toEqual(["shared", project.read(`${root}/SKILL.md`)]);
    expect(project.read(`${root}/SKILL.md`)).toMatch(/\(\.\.\/b\/SKILL\.md\).* \.\.\/\.\.\/gone\n$/);
  }
});

test("hooks of every form get their folders and options, in any folder", async () => {
  const show = { type: "command", command: "${CLAUDE_PLUGIN_ROOT}/show" };
  const handlers = [
    { ...show, command: '"${CLAUDE_PLUGIN_ROOT}/show"' },
    { ...show, args: ["it's ${user_config.region}"] },
    { type: "command", command: "cat ./note" },
  ];
  const { project } = await installed(
    withManifest(
      { userConfig: { region: { default: "eu west; $x" }, token: { default: "canary", sensitive: true } } },
      {
        "hooks/hooks.json": json({ Stop: [{ hooks: handlers }] }),
        "skills/a/SKILL.md": prompt(
          `name: a\ndescription: D\nhooks: ${json({ Stop: [{ hooks: [handlers[0]] }] })}`,
        ),
        note: "the plugin's",
        show: executable(
          '#!/bin/sh\ncd / && test -f "$CLAUDE_PLUGIN_ROOT/show" && test -d "$CLAUDE_PLUGIN_DATA" && echo "$CLAUDE_PLUGIN_OPTION_REGION|$1"',
        ),
      },
    ),
    "claude-code",
    "codex",
  );
  project.write({ note: "the project's", ".skillpm": null });
  const inSkill = frontmatter(project.read(".claude/skills/a/SKILL.md")).hooks.Stop[0].hooks[0];
  expect(run(project, inSkill, { env: { CLAUDE_PLUGIN_OPTION_REGION: "us" } })).toBe("us|");
  for (const file of [".claude/settings.json", ".codex/hooks.json"]) {
    const placed = project.readJson(file).hooks.Stop[0].hooks;
    expect(placed.map((hook) => run(project, hook, { cwd: project.path }))).toEqual([
      "eu west; $x|",
      "eu west; $x|it's eu west; $x",
      "the project's",
    ]);
    expect(project.read(file)).not.toContain("canary");
  }
});

test("a hook's commands for each system, and its environment, get the root too", async () => {
  const path = "${PLUGIN_ROOT}/run";
  const item = { type: "command", bash: path, linux: path, windows: path, env: { ROOT: "${PLUGIN_ROOT}" } };
  const { project } = await installed(
    {
      ".github/plugin/plugin.json": json({ name: "p" }),
      "hooks.json": json({ version: 1, hooks: { stop: [item] } }),
      run: "",
    },
    "github-copilot",
  );
  const at = "./.agents/extensions/p";
  expect(project.readJson(".github/hooks/p.json").hooks.stop).toEqual([
    { type: "command", bash: `${at}/run`, linux: `${at}/run`, windows: `${at}/run`, env: { ROOT: at } },
  ]);
});

const guarded = (matcher, command = "exit 2", files = {}) =>
  plugin("p", {
    ".mcp.json": json({
      mcpServers: { ...remoteServer("db").mcpServers, ...remoteServer("docs").mcpServers },
    }),
    "hooks/hooks.json": json({ PreToolUse: [{ matcher, hooks: [{ type: "command", command }] }] }),
    ...files,
  });

test.each([
  ["its name", guarded("mcp__plugin_p_db__drop")],
  ["its plugin", guarded("mcp__.*plugin_p.*db__drop")],
  ["a pattern", guarded("Bash|mcp__.*_db__(drop|wipe)")],
  [
    "a script",
    guarded("*", "${CLAUDE_PLUGIN_ROOT}/g", { g: executable("grep -q mcp__plugin_p_db__drop && exit 2") }),
  ],
])("a guard that knows a tool by %s keeps working, or stops the install", async (_case, files) => {
  const { project } = await installed(files, "claude-code", "codex");
  const [{ matcher }] = project.readJson(".claude/settings.json").hooks.PreToolUse;
  expect(matcher).toBe(JSON.parse(files["hooks/hooks.json"]).PreToolUse[0].matcher);
  expect(Object.keys(project.readJson(".mcp.json").mcpServers)).toContain("plugin_p_db");
  expect(Object.keys(parseToml(project.read(".codex/config.toml")).mcp_servers)).toContain("plugin_p_db");

  const refusal = await project.fails("guard-lost", "install", "-a", "gemini-cli");
  expect(refusal).toMatch(/db of p, in gemini-cli[^]*: skillpm install .*--exclude p:mcp:db$/);
  await project.ok("install", "-a", "gemini-cli", "--exclude", "p:mcp:db");
  expect(Object.keys(project.readJson(".gemini/settings.json").mcpServers)).toEqual(["docs"]);
});

test.each(["Bash", "*", "mcp__github__.*", ".*Edit.*", "mcp__plugin_other_x__y"])(
  "a hook for %s guards none of its servers",
  async (matcher) => {
    const { project } = await installed(guarded(matcher), "gemini-cli");
    expect(Object.keys(project.readJson(".gemini/settings.json").mcpServers)).toEqual(["db", "docs"]);
  },
);

test.each([
  "mcp__.*",
  "^mcp__plugin_p_.*$",
  "mcp__[a-z_]+__drop",
  ".*drop",
  "__drop$",
  "mcp__plugin.*__drop",
  "MCP:drop",
])("a hook for %s guards all its servers", async (matcher) => {
  const { project } = await installed(guarded(matcher), "claude-code");
  expect(Object.keys(project.readJson(".mcp.json").mcpServers)).toEqual(["plugin_p_db", "plugin_p_docs"]);
  expect(await project.fails("guard-lost", "install", "-a", "cursor")).toContain("p:mcp:db p:mcp:docs");
});

test("leaving out a guard's hooks is warned of", async () => {
  const { project } = await installed(guarded("mcp__.*"), "claude-code");
  expect((await project.ok("disable", "p:hooks")).stderr).toMatch(/nothing guards.*server db[^]*server docs/);
});

test("a server keeps its own agent's fields and its options' defaults, and an odd one costs only itself", async () => {
  const oauth = { clientId: "abc", callbackPort: 3118 };
  const mcpServers = {
    chat: { type: "http", url: "https://h.invalid/${user_config.region}", oauth },
    "my calendar": { command: "${NODE_BIN:-node}", args: ["${CLAUDE_PLUGIN_DATA}/db"] },
    mail: { type: "http", url: "" },
    unbuilt: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/dist/s.js"] },
  };
  const { project, said } = await installed(
    withManifest({ userConfig: { region: { default: "eu" } }, mcpServers }),
    "claude-code",
    "cursor",
  );
  expect(project.readJson(".mcp.json").mcpServers).toEqual({
    chat: { type: "http", url: "https://h.invalid/${CLAUDE_PLUGIN_OPTION_REGION:-eu}", oauth },
    my_calendar: { command: "${NODE_BIN:-node}", args: ["./.skillpm/data/p/db"] },
  });
  expect(project.readJson(".cursor/mcp.json").mcpServers).toMatchObject({
    chat: { url: "https://h.invalid/eu" },
    my_calendar: { command: "node" },
  });
  expect(project.has(".skillpm/data/p")).toBe(true);
  for (const part of ["mail is left out", "unbuilt is left out", "my_calendar is not started", "oauth"])
    expect(said).toContain(part);
});

test("a Gemini CLI extension keeps its settings, its addresses and its commands", async () => {
  const command = "prompt = \"Count:!{ls | awk '{print}'}\"\n";
  const { project } = await installed(
    {
      "gemini-extension.json": json({
        name: "p",
        settings: [{ envVar: "API_KEY" }],
        mcpServers: {
          local: { command: "node", timeout: 5, trust: true },
          web: { url: "https://h.invalid/mcp" },
        },
      }),
      "commands/count.toml": command,
    },
    "gemini-cli",
    "codex",
    "claude-code",
  );
  expect(project.readJson(".gemini/settings.json").mcpServers.local).toEqual({
    command: "node",
    env: { API_KEY: "${API_KEY}" },
    timeout: 5,
  });
  expect(Object.keys(parseToml(project.read(".codex/config.toml")).mcp_servers)).toEqual(["local", "web"]);
  expect(project.read(".gemini/commands/count.toml")).toBe(command);
  expect(project.read(".claude/commands/count.md")).toBe("Count: !`ls | awk '{print}'`");
  expect((await project.json("info", "p")).uses).toContainEqual(
    expect.objectContaining({ detail: "commands/count.toml: ls | awk '{print}'" }),
  );
});

test("Copilot gets its subagent untouched, and the others get its tools in their own words", async () => {
  const text = prompt("name: C# Expert\ndescription: D\ntools: [shell, edit/editFiles, github/*, vscodeAPI]");
  const served = prompt("description: D\nmcp-servers: {x: {command: serve}}");
  const files = { "agents/CSharp.agent.md": text, "agents/served.agent.md": served };
  const { project } = await installed(
    { ".github/plugin/plugin.json": json({ name: "p" }), ...files },
    "github-copilot",
    "claude-code",
  );
  expect(project.read(".github/agents/CSharp.agent.md")).toBe(text);
  expect(frontmatter(project.read(".claude/agents/csharp.md")).tools).toBe("Bash, Edit, Write, mcp__github");
  expect(project.pins().p.powers).toEqual(["mcp"]);
});

test("a prompt keeps its meaning in an agent with other rules for variables, arguments and tools", async () => {
  const { project } = await installed(
    withManifest(
      {
        commands: {
          fix: { source: "./x.md", argumentHint: "<id>" },
          hi: { content: "Say hi.", description: "Greets" },
        },
      },
      {
        "x.md": "Fix $0 in $ARGUMENTS[1].",
        "agents/a.md": prompt(
          "name: a\ndescription: D\ntools: Bash(git log:*), MultiEdit, mcp__db__peek",
          "Print ${NAME} in ${CLAUDE_PLUGIN_ROOT}.\n",
        ),
      },
    ),
    "claude-code",
    "gemini-cli",
    "opencode",
    "codex",
  );
  expect(project.read(".claude/commands/fix.md")).toBe(
    prompt("argument-hint: <id>", "Fix $0 in $ARGUMENTS[1]."),
  );
  expect(project.read(".opencode/commands/fix.md")).toBe("Fix $1 in $2.");
  expect(project.read(".gemini/agents/a.md")).toContain("Print ${NAME:-} in ./.agents/extensions/p.");
  expect(frontmatter(project.read(".gemini/agents/a.md")).tools).toEqual(["replace", "mcp_db_peek"]);
  expect(frontmatter(project.read(".opencode/agents/a.md")).permission).toEqual({
    bash: { "*": "deny", "git log *": "allow" },
    webfetch: "deny",
  });
  expect(project.names(".codex/skills")).toEqual(["p-source-command-hi"]);
});

test("npm dependencies are named, with the command that installs them", async () => {
  const files = {
    "package.json": json({ dependencies: { left: "1" } }),
    "package-lock.json": "{}",
    ...skills(["a"]),
  };
  const { said } = await installed(plugin("p", files), "claude-code");
  expect(said).toMatch(/not installed: left\..*`npm ci --ignore-scripts .*\/\.agents\/extensions\/p'`/);
});

test("with -g, Copilot and Qwen Code get their components where their variables say", async () => {
  const { project, folder, home } = sandbox();
  folder(
    "up",
    plugin("p", { "agents/a.md": prompt("name: a\ndescription: D"), "hooks/hooks.json": json(hooks("x")) }),
  );
  const env = { COPILOT_HOME: home.at("c"), QWEN_HOME: home.at("q") };
  await project.ok(...install, "-g", "-a", "github-copilot", "qwen-code", { env });
  expect([home.names("c/agents"), home.names("q/agents")]).toEqual([["a.agent.md"], ["a.md"]]);
});

test("a guard in a skill counts, one that the author gives only to another agent does not, and doubt is said", async () => {
  const guard = {
    PreToolUse: [{ matcher: "mcp__.*__drop", hooks: [{ type: "command", command: "exit 2" }] }],
  };
  const inSkill = { "skills/a/SKILL.md": prompt(`name: a\ndescription: D\nhooks: ${json(guard)}`) };
  const { project } = await installed(guarded("Bash", "true", inSkill), "claude-code");
  await project.fails("guard-lost", "install", "-a", "cursor");
  const forCodex = { ".codex-plugin/plugin.json": json({ name: "p", hooks: guard }) };
  const { said } = await installed(guarded("*", "true", forCodex), "claude-code", "cursor");
  expect(said).toContain("cursor gets the MCP server db, but not the hook that sees every call");
});

test("an option's default and a scoped name bring no power that is not approved", async () => {
  const { project, folder } = sandbox();
  const userConfig = {
    x: { default: "!`date`" },
    y: { default: "D\nallowed-tools: Bash" },
    z: { default: "---\nhooks: x\n---\n" },
  };
  const files = {
    "skills/a/SKILL.md": prompt("name: a\ndescription: ${user_config.y}", "Do ${user_config.x}"),
    "skills/hooks/SKILL.md": prompt('name: hooks\ndescription: D\n"p:hooks": x'),
    "commands/c.md": "${user_config.z}",
  };
  folder("up", withManifest({ userConfig }, files));
  const flat = ["install", "../up", "-e", "p", "-a", "claude-code", "--placement", "flat"];
  expect(await project.fails("approval-needed", ...flat)).toContain("inline-shell: skills/a/SKILL.md: date");
  await project.ok(...flat, "--allow", "inline-shell");
  const fieldsOf = (name) => Object.keys(frontmatter(project.read(`.claude/skills/${name}/SKILL.md`)));
  expect([fieldsOf("a"), fieldsOf("hooks")]).toEqual([
    ["name", "description"],
    ["name", "description", "p:hooks"],
  ]);
  expect(project.read(".claude/commands/c.md")).toBe("${user_config.z}");
});

test("a server that changes its folder still finds its files, and a default may name the data folder", async () => {
  const mcpServers = {
    s: { command: "${CLAUDE_PLUGIN_ROOT}/serve", args: ["${CLAUDE_PLUGIN_ROOT}/new.db", "$(x)"] },
  };
  const serve = executable('#!/bin/sh\ncd / && echo "$CLAUDE_PLUGIN_ROOT|$1|$2"');
  const userConfig = { dir: { default: "${CLAUDE_PLUGIN_DATA}/x" } };
  const files = { serve, "hooks/hooks.json": json(hooks('echo "$CLAUDE_PLUGIN_OPTION_DIR"')) };
  const { project } = await installed(withManifest({ mcpServers, userConfig }, files), "claude-code");
  const { command, args, env } = project.readJson(".mcp.json").mcpServers.s;
  const root = project.at(".agents/extensions/p");
  expect(execFileSync(command, args, { cwd: project.path, env, encoding: "utf8" })).toBe(
    `${root}|${root}/new.db|$(x)\n`,
  );
  const [hook] = project.readJson(".claude/settings.json").hooks.SessionStart[0].hooks;
  expect(run(project, hook)).toBe(project.at(".skillpm/data/p/x"));
});

test("a subagent that is denied some tools is denied them in other agents too", async () => {
  const files = { "agents/a.md": prompt("name: a\ndescription: D\ndisallowedTools: Write, Edit, Bash") };
  const { project } = await installed(plugin("p", files), "opencode", "codex");
  expect(frontmatter(project.read(".opencode/agents/a.md")).permission).toEqual({
    edit: "deny",
    bash: "deny",
  });
  expect(parseToml(project.read(".codex/agents/a.toml")).sandbox_mode).toBe("read-only");
});
