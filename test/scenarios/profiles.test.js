import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { kit } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

function setUp(variable) {
  const box = sandbox();
  const { project, home } = box;
  const inProfile =
    (value) =>
    (...words) =>
      project.ok(...words, "-g", { env: { [variable]: value, SKILLPM_HOME: home.at("skillpm") } });
  return { ...box, usual: inProfile(undefined), work: inProfile(home.at("work")) };
}

test.each([
  ["CLAUDE_CONFIG_DIR", ["claude-code"], ".claude/skills", "work/skills"],
  ["CLAUDE_CONFIG_DIR", ["claude-code", "codex"], ".claude/skills", "work/skills"],
  ["XDG_CONFIG_HOME", ["goose"], ".config/goose/skills", "work/goose/skills"],
])("every change serves both profiles of %s, for %s", async (variable, agents, ...folders) => {
  const { home, repo, usual, work } = setUp(variable);
  const up = repo("up", skills(["x", "y"]));
  const inBoth = (name) =>
    folders.map((folder) => home.has(`${folder}/${name}`) && home.read(`${folder}/${name}/SKILL.md`));
  await usual("install", up.url, "-s", "x", "-a", ...agents);
  await work("install", up.url, "-s", "y");
  expect([...inBoth("x"), ...inBoth("y")]).toEqual([skill("x"), skill("x"), skill("y"), skill("y")]);
  expect((await usual("install")).stdout).toContain("Nothing to change");

  up.commit({ "skills/x/SKILL.md": skill("x", "Second.\n") });
  await usual("update");
  expect(inBoth("x")).toEqual(Array(2).fill(skill("x", "Second.\n")));
  await work("rollback");
  await work("gc", "--keep", "1");
  expect(inBoth("x")).toEqual([skill("x"), skill("x")]);
  for (const run of [usual, work]) await run("audit");

  await usual("remove", "x");
  expect(inBoth("x")).toEqual([false, false]);
  await usual("rollback");
  expect(inBoth("x")).toEqual([skill("x"), skill("x")]);
});

test.each([
  ["CLAUDE_CONFIG_DIR", "claude-code", "flat"],
  ["CLAUDE_CONFIG_DIR", "claude-code", "native"],
  ["CODEX_HOME", "codex", "flat"],
  ["GEMINI_CLI_HOME", "gemini-cli", "native"],
])("an extension stays whole when %s is unset again (%s, %s)", async (variable, agent, placement) => {
  const { home, repo, usual, work } = setUp(variable);
  const up = repo("kit", kit());
  const profile = () => Object.entries(home.snapshot()).filter(([path]) => path.startsWith("work/"));
  await work("install", up.url, "-e", "kit", "--placement", placement, "--allow", "all", "-a", agent);
  const installed = profile();
  expect(installed).not.toEqual([]);
  await usual("install");
  expect(profile()).toEqual(installed);
  up.commit(kit("two"));
  await usual("update", "--allow", "all");
  for (const run of [usual, work]) await run("audit");
  await usual("remove", "kit");
  expect(profile()).toEqual([]);
});

test("a rollback to before the second profile does not lose sight of it", async () => {
  const { home, repo, usual, work } = setUp("CLAUDE_CONFIG_DIR");
  const up = repo("up", skills(["x", "y"]));
  await usual("install", up.url, "-s", "x", "-a", "claude-code");
  await work("install", up.url, "-s", "y");
  await usual("rollback");
  expect([home.names(".claude/skills"), home.names("work/skills")]).toEqual([["x"], ["x"]]);
  await usual("remove", "x");
  expect([home.names(".claude/skills"), home.names("work/skills")]).toEqual([[], []]);
});

test("a profile that was never used, or was deleted, gets nothing", async () => {
  const { home, repo, usual, work } = setUp("CLAUDE_CONFIG_DIR");
  const up = repo("up", skills(["x", "y"]));
  home.write({ ".claude/settings.json": "{}" });
  await work("install", up.url, "-s", "x", "-a", "claude-code");
  await work("install", up.url, "-s", "y");
  expect(home.names(".claude")).toEqual(["settings.json"]);
  home.write({ work: null });
  await usual("install");
  expect([home.names(".claude/skills"), home.has("work")]).toEqual([["x", "y"], false]);
});

test("a profile that no generation names is left as it is, until its package goes", async () => {
  const { home, repo, usual, work } = setUp("CLAUDE_CONFIG_DIR");
  const up = repo("up", skills(["x"]));
  await work("install", up.url, "-a", "claude-code");
  home.editJson("skillpm/.skillpm/generations/1.json", (record) => delete record.profiles);
  up.commit({ "skills/x/SKILL.md": skill("x", "Second.\n") });
  expect((await usual("update")).stderr).toContain("These belong to another profile");
  expect(home.read("work/skills/x/SKILL.md")).toBe(skill("x"));
  await usual("remove", "x");
  expect(home.names("work/skills")).toEqual([]);
});
