import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const links = (folder) =>
  Object.entries(folder.snapshot())
    .filter(([, kind]) => kind.startsWith("->"))
    .map((entry) => entry.join(" "));

test("agents are detected once, and from then on changed only by the user", async () => {
  const { project, home } = sandbox();
  home.write({ ".roo/x": "", ".config/opencode/x": "" });
  await project.write({ ...skills(["a", "b"]), ".continue/x": "" }).ok("install", "./skills/a");
  expect(project.readJson("skillpm.json").agents).toEqual(["opencode", "roo", "continue"]);

  home.write({ ".claude/x": "", ".cursor/x": "", ".qwen/x": "" });
  await project.ok("install", "./skills/b");
  expect(project.has(".claude")).toBe(false);
  expect((await project.ok("status")).stdout).toContain("given no skills: claude-code.");
  await project.ok("install", "-a", "claude-code");
  expect(project.names(".claude/skills")).toEqual(["a", "b"]);
});

test("the real folder is the shared one, or else the first agent's, and moves when agents go", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a", "-a", "claude-code", "posit-assistant");
  expect(links(project)).toEqual([".posit/assistant/skills/a -> ../../../.claude/skills/a"]);
  const before = project.snapshot();
  await project.ok("install", "-a", "cursor", "qwen-code");
  expect(links(project)).toEqual([
    ".claude/skills/a -> ../../.agents/skills/a",
    ".posit/assistant/skills/a -> ../../../.agents/skills/a",
  ]);
  project.write({ ".agents/skills/a/mine": "x" });
  await project.fails("local-changes", "remove", "-a", "cursor");
  project.write({ ".agents/skills/a/mine": null });
  await project.ok("remove", "-a", "cursor", "qwen-code");
  expect(project.snapshot()).toEqual(before);
  await project.fails("usage", "remove", "-a", "claude-code", "posit-assistant");
});

test("all 79 agents can be chosen at once", async () => {
  const { project } = sandbox();
  const { agents } = await project.write({ "src/SKILL.md": skill("a") }).json("install", "./src", "-a", "*");
  expect(new Set(agents).size).toBe(79);
  await project.ok("audit", "--strict");
});

test("copies are remembered, and each is audited", async () => {
  const { project } = sandbox();
  await project.write(skills(["a", "b"])).ok("install", "./skills/a");
  await project.ok("install", "./skills/a", "--copy");
  await project.ok("install", "./skills/b");
  expect(links(project)).toEqual([]);
  project.write({ ".claude/skills/b/SKILL.md": "edited" });
  expect([await project.findings(), project.read(".agents/skills/b/SKILL.md")]).toEqual([
    ["file-modified .claude/skills/b/SKILL.md"],
    skill("b"),
  ]);
});

test("-g is the same machinery over the user's folders", async () => {
  const { project, home, repo } = sandbox();
  const options = { env: { CLAUDE_CONFIG_DIR: home.at("work-claude") } };
  await project.ok(
    "install",
    "-g",
    repo("up", skills(["a"])).url,
    "-a",
    "claude-code",
    "codex",
    "goose",
    "droid",
    options,
  );
  expect(project.names(".")).toEqual([]);
  expect(links(home)).toEqual([
    ".config/goose/skills/a -> ../../../.agents/skills/a",
    ".factory/skills/a -> ../../.agents/skills/a",
    "work-claude/skills/a -> ../../.agents/skills/a",
  ]);
  expect(home.names(".config/skillpm")).toEqual([".skillpm", "skillpm-lock.json", "skillpm.json"]);
  await home.ok("audit", "-g", options);
  await home.ok("rollback", "-g", options);
  expect([links(home), home.has(".agents")]).toEqual([[], false]);
  await project.fails("unknown-agent", "init", "-g", "-a", "eve");
});

test("a warning says who would list a skill twice", async () => {
  const { project } = sandbox();
  project.write({ ...skills(["a"]), ".agents/skills/old-copy/SKILL.md": skill("a") });
  expect((await project.ok("install", "./skills/a", "-a", "codex")).stderr).toContain(
    "a: codex may list it twice: .agents/skills/old-copy",
  );
});

test("a folder that -g has made is no sign of an agent, until the agent uses it", async () => {
  const { project, folder, home } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a", "-g");
  expect((await project.json("init")).agents).toEqual(["claude-code", "codex"]);
  home.write({ ".claude/settings.json": "{}" });
  expect((await folder("later").json("init")).agents).toEqual(["claude-code"]);
});
