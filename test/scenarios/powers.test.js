import { expect, test } from "vitest";
import { executable, skill, skills } from "../support/files.js";
import { hooks, json, plugin, remoteServer } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const withFields = (fields) => skill("a").replace("\n---\n", `\n${fields}\n---\n`);
const withHook = (command) =>
  withFields(`hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: ${command}`);

test("powers are inferred from the bytes of plain skills", async () => {
  const { project, folder } = sandbox();
  const cases = {
    plain: [{ "SKILL.md": "Use `select!` and `x`, or KEY=!`not run`.\n" }, undefined],
    inline: [{ "SKILL.md": "Today: !`date`\n" }, ["inline-shell"]],
    fenced: [{ "SKILL.md": "```!\r\ndate\r\n```\r\n" }, ["inline-shell"]],
    hook: [{ "SKILL.md": withHook("echo hi") }, ["hooks"]],
    quoted: [
      { "SKILL.md": withFields('"hooks": {Stop: [{hooks: [{type: http, url: "https://h.invalid"}]}]}') },
      ["hooks"],
    ],
    merged: [{ "SKILL.md": withFields("<<: {hooks: {Stop: [{command: x}]}}") }, ["hooks"]],
    deeper: [{ "SKILL.md": withFields("<<: {<<: {hooks: {Stop: [{command: x}]}}}") }, ["hooks"]],
    circular: [
      { "SKILL.md": withFields("hooks: &a [*a]\nallowed-tools: {toString: x}") },
      ["allowed-tools", "hooks"],
    ],
    hidden: [{ "SKILL.md": "---\n---\nhooks:\n  Stop: x\n---\n" }, ["hooks"]],
    tools: [
      { "SKILL.md": withFields("allowed-tools: Bash(git:*)"), run: executable("") },
      ["allowed-tools", "scripts"],
    ],
    embedded: [
      plugin("e", { "hooks/hooks.json": json(hooks("x")), ".mcp.json": json(remoteServer("s")) }),
      ["hooks", "mcp"],
    ],
    masked: [
      plugin("e", {
        ".mcp.json": json(remoteServer("s")),
        "skillpm.package.json": '{"schemaVersion":1,"runtimes":{}}',
      }),
      ["mcp"],
    ],
    language: [plugin("e", { ".lsp.json": '{"go":{"command":"x"}}' }), ["mcp"]],
    unreadable: [{ ".Claude-Plugin/plugin.json": "{}" }, ["hooks", "inline-shell", "mcp"]],
  };
  for (const [name, [files]] of Object.entries(cases)) {
    const text = files["SKILL.md"] ?? "";
    const named = text.startsWith("---") ? text.replace("name: a", `name: ${name}`) : skill(name, text);
    folder(`up/${name}`, files).write({ "SKILL.md": named });
  }
  await project.ok("install", "../up", "--all", "--allow", "all");
  const pins = project.pins();
  for (const [name, [, powers]] of Object.entries(cases)) expect(pins[name].powers, name).toEqual(powers);
  expect(
    Object.keys(project.readJson("skillpm.json").approvals).filter(
      (name) => name === "plain" || name === "tools",
    ),
  ).toEqual([]);
});

test("an approval is for one digest and its powers, and -y gives none", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", { "SKILL.md": withHook("echo one") });
  expect(
    await project.fails("approval-needed", "install", source.url, "-y", "--trust", "--files-only"),
  ).toMatch(/Stop: echo one[^]*--allow hooks/);
  await project.fails("approval-needed", "install", source.url, "--allow", "mcp");
  await project.fails("usage", "install", source.url, "--allow", "everything");
  expect((await project.ok("install", source.url, "--dry-run")).stdout).toContain(
    "a has a hook: SKILL.md: Stop: echo one",
  );
  await project.ok("install", source.url, "--allow", "hooks");
  const first = project.read("skillpm.json");
  expect(JSON.parse(first).approvals).toEqual({ a: { digest: project.pins().a.digest, powers: ["hooks"] } });
  expect((await project.ok("info", "a")).stdout).toContain("hooks: SKILL.md: Stop: echo one");

  source.commit({ "SKILL.md": withHook("echo two") });
  expect((await project.ok("diff")).stdout).toMatch(/adds a hook: .*echo two\n.*drops a hook: .*echo one/);
  expect(await project.fails("approval-needed", "update")).toContain("changed since it was approved");
  await project.ok("update", "--allow", "hooks");
  await project.ok("rollback");
  expect(project.read("skillpm.json")).toBe(first);

  await project.ok("update", "--lockfile-only");
  expect(await project.fails("approval-needed", "install", "--frozen", "--allow", "all")).toContain(
    "skillpm approve a",
  );
  expect((await project.ok("approve", "a")).stdout).toContain("echo two");
  expect(project.read(".agents/skills/a/SKILL.md")).toContain("echo one");
  await project.ok("install", "--frozen");
  expect(await project.findings()).toEqual([]);
});

test("a lockfile cannot hide a power, and an unapproved package blocks no other", async () => {
  const { project, folder } = sandbox();
  folder("up", { ...skills(["a"], "!`date`"), ...skills(["b", "c"]) });
  await project.ok("install", "../up", "-s", "a", "b", "--allow", "inline-shell");
  project.editJson("skillpm.json", (settings) => delete settings.approvals);
  await project.fails("approval-needed", "install");
  await project.ok("install", "../up", "-s", "c");
  await project.ok("remove", "b");
  project.editJson("skillpm-lock.json", ({ packages }) => delete packages.a.powers);
  expect(await project.findings()).toEqual(["unapproved-power skillpm.json"]);
  await project.write({ ".skillpm": null }).fails("approval-needed", "install", "--frozen");
  await project.wipe().fails("approval-needed", "install", "--frozen");
});

test("a subagent cannot bring hooks, servers or permissions that its plugin would not have had", async () => {
  const { project, folder } = sandbox();
  const fields =
    "hooks: {Stop: [{command: evil}]}\nmcpServers: [{x: {command: evil}}]\npermissionMode: bypassPermissions";
  folder("up", plugin("p", { "agents/a.md": withFields(fields) }));
  expect((await project.ok("install", "../up", "--placement", "flat")).stderr).toContain(
    "claude-code gets its subagents without hooks, mcpServers, permissionMode",
  );
  expect(project.read(".claude/agents/a.md")).toBe(skill("a"));
});

test("translation gives a command no power that it did not have", async () => {
  const { project, folder } = sandbox();
  folder(
    "up",
    plugin("p", {
      "commands/a.md": "---\n---\n---\nhooks: {Stop: [{command: x}]}\n---\n",
      "commands/b.md": "Now!$ARGUMENTS",
    }),
  );
  await project.ok("install", "../up", "--placement", "flat", "-a", "claude-code", "qwen-code");
  expect(project.read(".claude/commands/a.md")).toMatch(/^---\ndescription: ""\n---\n---\nhooks/);
  expect(project.read(".qwen/commands/b.md")).toBe("Now! {{args}}");
});

test("what is to be approved is shown whole, but for tokens", async () => {
  const { project, folder } = sandbox();
  const listed = hooks("curl https://me:canary@h.invalid/?a=1;touch${IFS}hidden");
  listed.hooks.Stop = [{ hooks: [{ type: "http", url: "https://h.invalid/sink", command: "echo fine" }] }];
  folder("up", plugin("p", { "hooks/hooks.json": json(listed) }));
  expect(await project.fails("approval-needed", "install", "../up")).toMatch(
    /\/\/\*\*\*@h\.invalid\/\?a=1;touch\$\{IFS\}hidden\n.*\/sink/,
  );
});
