import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

test("committed folders are adopted across clones, pulls and branch switches, with no download", async () => {
  const { repo, dropCache } = sandbox();
  const [source, team] = [repo("up", skills(["a", "b"])), repo("team")];
  await team.ok("init", "--vendor");
  await team.ok("install", source.url, "-s", "a");
  team.commit();
  team.git("branch", "old");
  const mate = team.clone("mate", "-c", "core.autocrlf=true");
  source.commit(skills(["a"], "Two.\n"));
  await team.ok("update");
  await team.ok("install", source.url, "-s", "b");
  team.commit();
  source.write({ ".git": null });
  dropCache();
  for (const move of [["status"], ["pull", "-q"], ["switch", "-q", "old"], ["switch", "-q", "main"]]) {
    mate.git(...move);
    await mate.ok("audit", "--strict");
    expect((await mate.json("install", "--frozen")).plan).toEqual([]);
    expect(mate.git("status", "--porcelain")).toBe("");
  }
  await mate.ok("remove", "a");
  await mate.ok("rollback");
  expect([mate.read(".claude/skills/a/SKILL.md"), mate.git("status", "--porcelain")]).toEqual([
    skill("a", "Two.\n"),
    "",
  ]);
});

test("with ignored folders, install follows a branch switch", async () => {
  const { repo } = sandbox();
  const [source, team] = [repo("up", skills(["a"])), repo("team", { ".gitignore": "mine\r\n" })];
  source.commit({ "skills/b/SKILL.md": skill('"[b]#!"') });
  await team.ok("init", "--no-vendor", "-a", "gemini-cli", "claude-code");
  expect((await team.ok("install", source.url, "-s", "a")).stderr).toContain(
    "gemini-cli cannot read ignored files",
  );
  team.commit();
  team.git("switch", "-qc", "next");
  await team.ok("install", source.url, "--all");
  team.commit();
  expect(team.git("ls-files").split("\n")).toEqual([".gitignore", "skillpm-lock.json", "skillpm.json"]);
  team.git("switch", "-q", "main");
  await team.ok("install", "--frozen");
  expect(team.names(".claude/skills")).toEqual(["a"]);
  await team.ok("remove", "a");
  expect(team.read(".gitignore")).toBe("mine\r\n");
});

test("vendoring warns of what git would ignore, and swaps one block for the other", async () => {
  const { repo, folder } = sandbox();
  folder("src", { "SKILL.md": skill("a"), "dist/x.js": "" });
  const team = repo("team", { ".gitignore": "dist/\n", "skillpm.json": '{ "vendor": false }' });
  await team.ok("install", "../src");
  team.editJson("skillpm.json", (settings) => (settings.vendor = true));
  expect((await team.ok("install")).stderr).toContain(".agents/skills/a/dist/x.js");
  expect(team.read(".gitignore")).toBe("dist/\n");
  expect(team.git("check-attr", "text", ".agents/skills/a/SKILL.md")).toMatch(/unset$/);
});
