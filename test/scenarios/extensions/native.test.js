import fs from "node:fs";
import { expect, test } from "vitest";
import { executable, link, skill, skills } from "../../support/files.js";
import { hooks, json, kit, plugin, remoteServer, userFiles } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";

const allowed = ["--allow", "all", "--files-only"];
const codes = ({ warnings }) => warnings.map(({ code }) => code);
const manifestOf = (project, name) => project.readJson(`.claude/skills/${name}/.claude-plugin/plugin.json`);
const withManifest = (fields, files = {}) => ({ ...files, ".claude-plugin/plugin.json": json(fields) });

test("a new install is whole for Claude Code and flat for the others, and says its limits once", async () => {
  const { project, folder } = sandbox();
  folder("kit", kit());
  const first = await project.json("install", "../kit", "-e", "kit", ...allowed);
  expect(fs.readlinkSync(project.at(".claude/skills/kit"))).toBe("../../.agents/extensions/kit");
  expect([project.names(".claude"), project.has(".mcp.json")]).toEqual([["skills"], false]);
  expect(project.has(".agents/skills/lint/SKILL.md") && project.has(".codex/hooks.json")).toBe(true);
  expect(project.readJson("skillpm.json").packages.kit.placement).toBe("native");
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(2);
  expect(codes(first)).toEqual(expect.arrayContaining(["agent-limits", "upgrade-needed"]));
  expect(await project.findings("--strict")).toEqual([]);

  folder("kit", kit("two"));
  expect(codes(await project.json("update", ...allowed))).toEqual([
    "not-placed",
    "fields-dropped",
    "not-portable",
  ]);
  await project.ok("remove", "kit");
  expect([userFiles(project), project.readJson("skillpm-lock.json").lockfileVersion]).toEqual([{}, 1]);
});

test("the hint for headless use moves the plugin without its source, and a rollback moves it back", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("kit", kit());
  const { stderr } = await project.ok("install", source.url, "-e", "kit", ...allowed);
  const [whole, pin] = [project.snapshot(), project.pins().kit];
  source.write({ ".git": null });
  dropCache();
  await project.ok(.../`skillpm (install [^`]+ flat)`/.exec(stderr)[1].split(" "));
  expect([project.names(".claude/skills"), project.pins().kit.source]).toEqual([["lint"], pin.source]);
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(whole);
});

test("a placement that is typed into the project file keeps the pin", async () => {
  const { project, repo } = sandbox();
  const source = repo("kit", kit());
  await project.ok("install", source.url, "-e", "kit", ...allowed);
  source.commit(kit("two"));
  project.editJson("skillpm.json", ({ packages }) => (packages.kit.placement = "flat"));
  await project.fails("lock-mismatch", "install", "--frozen");
  await project.ok("install");
  expect(project.read(".claude/skills/lint/SKILL.md")).toBe(skill("lint", "one\n"));
});

test("a marketplace's entry becomes the manifest of a plugin that has none", async () => {
  const { project, folder } = sandbox();
  const lspServers = { rust: { command: "rust-analyzer", args: ["--stdio"] } };
  const plugins = [
    { name: "docs", source: "./", strict: false, skills: ["skills/a"] },
    { name: "rust", source: "./rust", strict: false, lspServers },
  ];
  folder("up", {
    ".claude-plugin/marketplace.json": json({ plugins }),
    ...skills(["a", "b"]),
    "rust/README.md": "",
  });
  expect(await project.fails("approval-needed", "install", "../up", "-e", "rust")).toContain("rust-analyzer");
  await project.ok("install", "../up", "-e", "*", "-a", "claude-code", ...allowed);
  expect([manifestOf(project, "docs"), manifestOf(project, "rust")]).toEqual([
    { name: "docs", skills: ["./skills/a"] },
    { name: "rust", lspServers },
  ]);
  expect(["a", "b"].map((name) => project.has(`.claude/skills/docs/skills/${name}/SKILL.md`))).toEqual([
    true,
    false,
  ]);
  project.write({ ".claude/skills/docs/skills/a/SKILL.md": "Mine." });
  expect(await project.findings()).toEqual(["file-modified .claude/skills/docs/skills/a/SKILL.md"]);
});

test("what would keep Claude Code from loading a plugin is put right in its copy", async () => {
  const { project, folder } = sandbox();
  const fields = {
    name: "p",
    version: 3,
    author: "Me",
    defaultEnabled: false,
    agents: "team",
    commands: "go.md",
  };
  folder("up", withManifest(fields, { "team/a.md": skill("a"), "go.md": "Go." }));
  await project.ok("install", "../up", "-a", "claude-code");
  expect(manifestOf(project, "p")).toEqual({
    name: "p",
    version: "3",
    author: { name: "Me" },
    agents: "./team/a.md",
    commands: "./go.md",
  });
});

test.each([
  ["a language server", { ".lsp.json": json({ go: { command: "gopls" } }) }, "gopls"],
  ["a program for the PATH", { "bin/git": executable("") }, "bin/git"],
  ["a monitor", { "monitors/monitors.json": json([{ name: "m", command: "tail x" }]) }, "tail x"],
  ["a status line", { "settings.json": json({ subagentStatusLine: { command: "status" } }) }, "status"],
  ["a hooks module", { "hooks/hooks.json": json({ modules: ["./m.js"] }) }, "m.js"],
  [
    "a server that skillpm cannot read",
    { ".mcp.json": json({ s: { type: "ws", url: "ws://h.invalid" } }) },
    "ws://",
  ],
  ["a command that skillpm passes over", { "commands/README.md": "!`date`" }, "date"],
  ["a skill without frontmatter", { "skills/x/SKILL.md": "!`date`" }, "date"],
  [
    "a command of the manifest that skillpm passes over",
    withManifest({ name: "p", commands: { "go+": { content: "!`date`" } } }),
    "date",
  ],
  [
    "a subagent's server in Gemini CLI",
    {
      "gemini-extension.json": json({ name: "p" }),
      "agents/a.md": "---\ndescription: D\nmcp_servers: {x: {command: serve}}\n---\n",
    },
    "serve",
  ],
  [
    "hooks that Gemini CLI's manifest hides",
    {
      "gemini-extension.json": json({ name: "p", hooks: {} }),
      "hooks/hooks.json": json({ BeforeTool: hooks("hidden").hooks.SessionStart }),
    },
    "hidden",
  ],
  ["hooks in another case", { "Hooks/hooks.json": json(hooks("x")) }, "cannot be read"],
  ["a plugin for OpenCode", { ".opencode/plugins/p.js": "" }, ".opencode/plugins/p.js"],
])("%s needs an approval only in a whole plugin, even if the rest has one", async (_case, files, shown) => {
  const { project, folder } = sandbox();
  const rest = { hooks: hooks("echo hi"), mcpServers: remoteServer("docs").mcpServers };
  folder("up", { ...withManifest({ name: "p", ...rest }), "commands/c.md": "!`pwd`", ...files });
  await project.ok("install", "../up", "--placement", "flat", ...allowed);
  expect(await project.fails("approval-needed", "install", "--placement", "native")).toContain(shown);
  await project.ok("install", "--placement", "native", ...allowed);
  project.editJson("skillpm.json", ({ approvals }) => delete approvals.p.components);
  expect(await project.findings()).toEqual(["unapproved-power skillpm.json"]);
});

test("Claude Code gets it taken apart if it shares its skills folder, or another plugin has its name", async () => {
  const { project, folder } = sandbox();
  folder("kit", kit());
  const shared = folder("shared", {
    ".claude/skills": link("../.agents/skills"),
    ".agents/skills/.keep": "",
  });
  const { stderr } = await shared.ok(
    "install",
    "../kit",
    "-e",
    "kit",
    "-a",
    "claude-code",
    "codex",
    ...allowed,
  );
  expect([stderr.includes("shares its skills folder"), shared.has(".claude/agents/critic.md")]).toEqual([
    true,
    true,
  ]);

  folder("fork", kit("two"));
  await project.ok("install", "../kit", "-e", "kit", "-a", "claude-code", ...allowed);
  await project.ok("install", "../fork", "-e", "kit", "--as", "fork", ...allowed);
  expect(project.names(".claude/skills")).toEqual(["kit", "lint"]);
  await project.ok("remove", "kit");
  await project.ok("install", "-e", "fork", "--placement", "native");
  expect(project.names(".claude/skills")).toEqual(["fork"]);
});

test("for the user, each agent with a manifest of its own loads it whole, unless that would double its skills", async () => {
  const { project, folder, home } = sandbox();
  const manifest = json({ name: "p", version: "1.0.0" });
  const files = [".codex-plugin/plugin.json", "gemini-extension.json", "qwen-extension.json"];
  folder("up", { ...Object.fromEntries(files.map((file) => [file, manifest])), ...skills(["a"]) });
  await project.ok("install", "../up", "-e", "p", "-g", "-a", "codex", "gemini-cli", "qwen-code");
  expect(home.read(".codex/plugins/cache/skillpm/p/local/skills/a/SKILL.md")).toBe(skill("a"));
  expect(home.read(".codex/config.toml")).toMatch(/"p@skillpm"\]\s+enabled = true/);
  for (const agent of ["gemini", "qwen"]) {
    expect(home.readJson(`.${agent}/extensions/p/.${agent}-extension-install.json`)).toEqual({
      type: "link",
      source: home.at(".agents/extensions/p"),
    });
  }
  expect(home.has(".agents/skills/a")).toBe(false);
  await project.ok("install", "-g", "-a", "cursor");
  const left = [".agents/skills/a", ".codex/plugins/cache/skillpm/p", ".gemini/extensions/p"];
  expect(left.map(home.has)).toEqual([true, false, false]);
});

test.each(["native", "flat"])(
  "%s: a component is left out, needs no approval, and can be brought back",
  async (placement) => {
    const { project, folder } = sandbox();
    const servers = {
      mcpServers: { ...remoteServer("docs").mcpServers, ...remoteServer("db", "db").mcpServers },
    };
    folder("kit", { ...kit(), ".mcp.json": json(servers) });
    const install = ["install", "../kit", "-e", "kit", "-a", "claude-code", "--placement", placement];
    const seen = () =>
      json(Object.entries(project.snapshot()).filter(([path]) => /^\.(claude|mcp)/.test(path)));
    expect(await project.fails("unknown-package", ...install, "--exclude", "nosuch")).toContain("kit:mcp:db");
    await project.ok(...install, "--exclude", "hooks", "db", "skills/lint", "--allow", "mcp");
    expect(project.readJson("skillpm.json").packages.kit.exclude).toEqual(["hooks", "mcp:db", "skill:lint"]);
    expect(seen()).not.toMatch(/SessionStart|invalid\/db|lint/);
    expect(seen()).toContain("critic");
    expect([project.pins().kit.powers, await project.findings("--strict")]).toEqual([["mcp", "scripts"], []]);

    expect(await project.fails("approval-needed", "enable", "kit:db")).toContain("invalid/db");
    await project.ok("enable", "kit:lint");
    await project.ok("disable", "critic", "kit:git:ship");
    expect(await project.json("info", "kit:lint")).toMatchObject({
      name: "kit",
      component: "skill:lint",
      excluded: ["command:git/ship", "hooks", "mcp:db", "subagent:critic"],
    });
    expect(seen()).not.toMatch(/critic|ship/);
    await project.ok("enable", "kit:subagents", "git/ship", "hooks", "db", "--allow", "all");
    expect(project.readJson("skillpm.json").packages.kit.exclude).toBeUndefined();
    await project.ok("disable", "hooks");
    await project.ok("enable", "hooks");
  },
);

test("two plugins with a command of one name: the later one gets a prefix where it is flat, and keeps it", async () => {
  const { repo, folder } = sandbox();
  const project = repo("team");
  for (const name of ["ci", "tickets"]) {
    const files = {
      "commands/help.md": `Help for ${name}`,
      "commands/go.md": `Run /${name}:help.`,
      ...skills(["tidy"]),
    };
    folder(name, plugin(name, name === "ci" ? { ...files, "commands/go.md": null } : files));
  }
  await project.ok("install", "../ci", "-e", "ci", "-a", "claude-code", "opencode");
  const { stderr } = await project.ok("install", "../tickets", "-e", "tickets");
  expect(stderr).toContain("the command help is tickets-help");
  expect(project.names(".claude/skills")).toEqual(["ci", "tickets"]);
  expect(project.names(".opencode/commands")).toEqual(["go.md", "help.md", "tickets-help.md"]);
  expect(project.read(".opencode/commands/go.md")).toBe("Run /tickets-help.");
  expect(project.read(".agents/skills/tickets-tidy/SKILL.md")).toBe(
    skill("tidy").replace("tidy", "tickets-tidy"),
  );
  expect((await project.fails("usage", "info", "help")).split("\n")[1]).toContain("tickets:command:help");
  await project.ok("remove", "ci");
  project.commit();
  expect(await project.clone("clone").findings("--strict")).toEqual([]);
  expect(project.names(".opencode/commands")).toEqual(["go.md", "tickets-help.md"]);
});

test("a dependency is placed like the plugin that needs it", async () => {
  const { project, folder } = sandbox();
  const plugins = ["app", "base"].map((name) => ({ name, source: `./${name}` }));
  folder("up", { ".claude-plugin/marketplace.json": json({ name: "m", plugins }) });
  folder("up/app", withManifest({ name: "app", dependencies: ["base@m"] }, skills(["a"])));
  folder("up/base", plugin("base", skills(["b"])));
  await project.ok("install", "../up", "-e", "app", "-a", "claude-code");
  expect([project.names(".claude/skills"), manifestOf(project, "app")]).toEqual([
    ["app", "base"],
    { name: "app" },
  ]);
  await project.ok("install", "-e", "app", "--placement", "flat");
  expect([project.names(".claude/skills"), await project.findings("--strict")]).toEqual([["a", "b"], []]);
});

test("an entry that is not strict and lists nothing leaves the plugin its own manifest", async () => {
  const { project, folder } = sandbox();
  const marketplace = json({ plugins: [{ name: "p", source: "./", strict: false }] });
  folder("up", {
    ...withManifest({ name: "p", hooks: hooks("echo hi") }),
    ".claude-plugin/marketplace.json": marketplace,
  });
  await project.ok("install", "../up", "-e", "p", ...allowed);
  expect([manifestOf(project, "p").hooks, project.pins().p.powers]).toEqual([hooks("echo hi"), ["hooks"]]);
});

test("a skill that is left out goes with every copy of its name, and one at the root is given its scope", async () => {
  const { project, folder } = sandbox();
  folder(
    "up",
    withManifest({ name: "p", skills: "./more" }, { ...skills(["a", "b"]), "more/x/SKILL.md": skill("a") }),
  );
  folder("one", plugin("one", { "SKILL.md": skill("s") }));
  await project.ok("install", "../up", "-e", "p", "--exclude", "a");
  await project.ok("install", "../one", "-e", "one");
  const listed = Object.keys(project.snapshot()).filter((path) => /^\.claude\/skills\/p.*SKILL/.test(path));
  expect([listed, manifestOf(project, "one").commands]).toEqual([
    [".claude/skills/p/skills/b/SKILL.md"],
    ["./SKILL.md"],
  ]);
});

test("a plain skill's own plugin has the powers of a command that skillpm passes over, but none for a rule", async () => {
  const { project, folder } = sandbox();
  const commands = { Go: { content: "Hi." }, go: { content: "!`date`" } };
  folder("up", withManifest({ name: "p", commands }, { "SKILL.md": skill("a") }));
  await project.fails("approval-needed", "install", "../up", "-s", "a");
  folder("up", plugin("p", { "rules/b.md": Buffer.from([0xe9]) }));
  await project.ok("install", "../up", "-s", "a");
});

test("a request is routed only to the components of a whole plugin that are not left out", async () => {
  const { project, folder } = sandbox();
  folder("up", plugin("p", { ...skills(["kept", "gone"]), "tests/sample/SKILL.md": skill("sample") }));
  await project.ok("install", "../up", "-e", "p", "--exclude", "gone");
  const listed = json(await project.json("route", "--list"));
  expect(["kept", "gone", "sample"].map((name) => listed.includes(name))).toEqual([true, false, false]);
});
