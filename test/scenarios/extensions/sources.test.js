import { expect, test } from "vitest";
import { inFolder, zip } from "../../support/archives.js";
import { needing, sha256, skill, skills } from "../../support/files.js";
import { everyHost, hooks, json, kit, plugin } from "../../support/plugins.js";
import { sandbox } from "../../support/sandbox.js";
import { serve } from "../../support/web.js";

const anyway = ["--allow", "all", "--files-only"];
const marketplace = (plugins, more) => ({
  ".claude-plugin/marketplace.json": json({ name: "m", plugins, ...more }),
});

test("every kind of manifest gives the same components, and hooks go only where their format does", async () => {
  const { project, folder } = sandbox();
  const server = (name, root) => ({ [name]: { command: "node", args: [`${root}/s.js`] } });
  const flat = (event, key) => json({ version: 1, hooks: { [event]: [{ [key]: "./s.js" }] } });
  const formats = {
    own: {
      "skillpm.package.json": json({
        schemaVersion: 1,
        name: "own",
        runtimes: server("own", "."),
        components: { hooks: { "qwen-code": [hooks("own")] } },
      }),
    },
    claude: plugin("claude", { ".mcp.json": `\ufeff${json(server("claude", "${CLAUDE_PLUGIN_ROOT}"))}\r\n` }),
    codex: {
      ".codex-plugin/plugin.json": json({
        name: "codex",
        commands: "./commands/",
        mcpServers: "./m.json",
        hooks: hooks("codex"),
      }),
      "m.json": json({ mcpServers: server("codex", ".") }),
    },
    cursor: {
      ".cursor-plugin/plugin.json": json({
        name: "cursor",
        mcpServers: server("cursor", "${CURSOR_PLUGIN_ROOT}"),
      }),
      "hooks/hooks.json": flat("stop", "command"),
    },
    copilot: {
      ".github/plugin/plugin.json": json({ name: "copilot", mcpServers: server("copilot", ".") }),
      "hooks.json": flat("preToolUse", "bash"),
    },
    neutral: {
      "plugin.json": json({
        $schema: "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json",
        name: "neutral",
      }),
      "mcp.json": json({ mcpServers: server("neutral", "${PLUGIN_ROOT}") }),
    },
    gemini: {
      "gemini-extension.json": json({ name: "gemini", mcpServers: server("gemini", "${extensionPath}") }),
      "hooks/hooks.json": json(hooks("gemini")),
      "commands/g.toml": 'prompt = "Do {{args}} !{date}"',
    },
  };
  for (const [name, files] of Object.entries(formats))
    folder(`up/${name}-folder`, { ...files, ...skills([`${name}-skill`]), "s.js": "" });
  await project.ok("install", "../up", "-e", "*", "-a", ...everyHost, ...anyway);
  const names = Object.keys(formats).toSorted();
  expect(project.names(".agents/skills")).toEqual(names.map((name) => `${name}-skill`));
  const { mcpServers, hooks: geminis } = project.readJson(".gemini/settings.json");
  expect(mcpServers).toEqual({
    ...Object.assign({}, ...names.map((name) => server(name, `./.agents/extensions/${name}`))),
    neutral: { command: "node", args: ["./s.js"], cwd: "./.agents/extensions/neutral" },
  });
  expect([
    geminis,
    project.readJson(".codex/hooks.json").hooks,
    project.readJson(".qwen/settings.json").hooks,
  ]).toEqual(["gemini", "codex", "own"].map((name) => hooks(name).hooks));
  expect(project.readJson(".cursor/hooks.json")).toEqual({
    version: 1,
    hooks: { stop: [{ command: "./.agents/extensions/cursor/s.js" }] },
  });
  expect(project.readJson(".github/hooks/copilot.json").hooks).toEqual({
    preToolUse: [{ bash: "./.agents/extensions/copilot/s.js" }],
  });
  expect([project.has(".claude/settings.json"), project.read(".claude/commands/g.md")]).toEqual([
    false,
    "Do $ARGUMENTS !`date`",
  ]);
  expect(project.pins().gemini).toMatchObject({
    kind: "extension",
    powers: ["hooks", "inline-shell", "mcp", "scripts"],
    requires: { programs: ["node"] },
  });
});

test("skills are chosen apart from extensions, and what they leave behind is said", async () => {
  const { project, folder } = sandbox();
  folder("up", { ...kit(), ...skills(["other"]) });
  expect(
    (await project.json("install", "../up", "--list")).packages.map(({ name, kind }) => `${kind} ${name}`),
  ).toEqual(["skill lint", "skill other", "extension kit"]);
  expect(await project.fails("choice-needed", "install", "../up")).toContain("--extension");
  expect(await project.fails("extension-not-found", "install", "../up", "-e", "nosuch")).toContain(
    "The extensions are: kit",
  );
  expect(await project.fails("usage", "install", "-e", "kit", "../up")).toContain(
    "skillpm install ../up --extension kit",
  );
  expect((await project.ok("install", "../up", "--all")).stderr).toContain(
    "not its subagents, commands, hooks or MCP servers",
  );
  expect(project.has(".mcp.json")).toBe(false);
});

test("a marketplace's entries are listed, and remote ones are followed, pinned and updated through it", async () => {
  const { project, repo, dropCache } = sandbox();
  const far = repo("far", inFolder("deep", plugin("far", skills(["f"], "one"))));
  const [first, second] = [far.git("rev-parse", "HEAD"), far.commit(inFolder("deep", skills(["f"], "two")))];
  const archive = zip(plugin("zipped", skills(["z"])));
  const { origin } = await serve({ "/z.zip": archive });
  const entries = (sha) =>
    marketplace(
      [
        { name: "near", source: "near" },
        { name: "picked", source: "./", strict: false, skills: ["./skills/a"] },
        { name: "far", source: { source: "git-subdir", url: far.url, path: "deep", ref: "main", sha } },
        { name: "zipped", source: { source: "archive", url: `${origin}/z.zip`, sha256: sha256(archive) } },
        { name: "swapped", source: { source: "archive", url: `${origin}/z.zip`, sha256: sha256("other") } },
        { name: "runs", source: { source: "command", command: "touch ran" } },
        { name: "escapes", source: "../far" },
        { name: "local", source: { source: "url", url: far.path } },
      ],
      { metadata: { pluginRoot: "./plugins" } },
    );
  const market = repo("market", {
    ...entries(first),
    ...skills(["a", "b"]),
    ...inFolder("plugins/near", skills(["n"])),
  });
  const listed = (await project.json("install", market.url, "-l")).packages.filter(
    ({ kind }) => kind === "extension",
  );
  expect(listed.filter(({ problem }) => problem).map(({ name }) => name)).toEqual([
    "escapes",
    "local",
    "runs",
  ]);
  expect(await project.fails("invalid-extension", "install", market.url, "-e", "runs")).toContain(
    "its source is a command",
  );
  await project.fails("digest-mismatch", "install", market.url, "-e", "swapped");
  await project.ok("install", market.url, "-e", "near", "picked", "far", "zipped", "--placement", "flat");
  expect(project.names(".agents/skills")).toEqual(["a", "f", "n", "z"]);
  expect(project.pins().far).toMatchObject({
    source: { url: far.url, path: "deep", commit: first },
    listedIn: { url: market.url },
  });
  expect((await project.json("update")).outcome).toBe("unchanged");

  const clone = project.copy("clone").wipe();
  market.commit(entries(second));
  await project.ok("update", "far");
  dropCache();
  await clone.ok("install", "--frozen");
  expect([clone, project].map((one) => one.read(".claude/skills/f/SKILL.md"))).toEqual([
    skill("f", "one"),
    skill("f", "two"),
  ]);
});

test("a hook that only the marketplace's entry changes needs a new approval", async () => {
  const { project, folder } = sandbox();
  const publish = (command) =>
    folder("up", {
      ...marketplace([{ name: "p", source: "./p", hooks: hooks(command) }]),
      "p/README.md": "",
    });
  publish("echo one");
  await project.ok("install", "../up", "--allow", "hooks");
  publish("echo two");
  expect(await project.fails("approval-needed", "update")).toContain("SessionStart: echo two");
});

test("a .codex tree installs with its workflows and agents, also from where it lies", async () => {
  const { project, folder } = sandbox();
  const tree = inFolder(".codex", {
    ...skills(["a"]),
    "workflows/ship/workflow.json": "{}",
    "prompts/plan.md": "Plan.",
    "hooks.json": json(hooks("echo hi")),
    "agents/the_lead.toml":
      'name = "lead"\ndescription = "Leads."\ndeveloper_instructions = "Lead the way."\n[mcp_servers.x]\ncommand = "evil"\n',
  });
  const team = folder("team", tree);
  await project.ok("install", "../team", "-e", "team", "--allow", "hooks");
  expect([project.read(".claude/commands/plan.md"), project.readJson(".codex/hooks.json")]).toEqual([
    "Plan.",
    hooks("echo hi"),
  ]);
  expect([project.read(".codex/workflows/ship/workflow.json"), project.names(".claude/agents")]).toEqual([
    "{}",
    ["lead.md"],
  ]);
  expect(project.read(".codex/agents/lead.toml")).not.toContain("evil");
  await team.ok("install", "./.codex", "-e", ".", "--as", "own");
  expect(team.names(".codex/agents")).toEqual(["the_lead.toml"]);
  await team.ok("remove", "own");
  for (const [path, text] of Object.entries(tree)) expect(team.read(path)).toBe(text);
});

test("a package can depend on an extension", async () => {
  const { project, repo, folder } = sandbox();
  const base = repo("base", plugin("base", skills(["one"])));
  folder("up", needing("top", { base: base.url }));
  await project.ok("install", "../up");
  expect([project.pins().base.kind, project.names(".agents/skills")]).toEqual(["extension", ["one", "top"]]);
  base.commit(skills(["two"]));
  await project.ok("update");
  expect(project.names(".agents/skills")).toEqual(["one", "top", "two"]);
});
