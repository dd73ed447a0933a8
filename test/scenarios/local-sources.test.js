import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

async function teamWith(files, vendor = "--no-vendor") {
  const box = sandbox();
  const team = box.repo("team", files);
  await team.ok("init", "-a", "claude-code", "codex", vendor);
  return { ...box, team };
}

const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

async function expectCloneInstalls(team) {
  team.commit();
  const clone = team.clone("clone");
  await clone.ok("install", "--frozen");
  for (const one of [team, clone]) await one.ok("audit", "--strict");
  expect(clone.git("status", "--porcelain")).toBe("");
  return clone;
}

test.each([
  [skills(["a"], "Two.\n"), "SKILL.md is modified"],
  [{ "skills/a/more/new.md": "New.\n" }, "more/new.md is new"],
  [{ "skills/a/more/notes.md": null }, "more/notes.md is missing"],
])("the author is told when a source leaves its pin (%#)", async (edit, what) => {
  const { team } = await teamWith({ ...skills(["a", "b"]), "skills/a/more/notes.md": "Notes.\n" });
  await team.ok("install", "./skills", "--all");
  // These leave the note that lets the next install skip its work.
  for (const _ of [1, 2]) expect(codesOf(await team.json("install"))).toEqual([]);
  team.commit(edit);
  expect((await team.ok("install")).stderr).toContain(`(${what}); run \`skillpm update a\``);
  expect((await team.ok("status")).stdout).toContain(what);
  expect(await team.findings()).toEqual(["source-changed skills/a"]);
  expect((await team.run("audit", "--strict")).code).toBe(1);
  expect(await team.clone("early").fails("digest-mismatch", "install", "--frozen")).toContain(what);
  await team.ok("update", "a");
  await expectCloneInstalls(team);
});

test("a source that is gone is reported, unless a clone needs none or has none to expect", async () => {
  const { team, folder } = await teamWith(skills(["a", "b"]));
  folder("outside", skills(["c"]));
  await team.ok("install", "./skills/a", "./skills/b", "../outside/skills/c");
  folder("outside", skills(["c"], "Two.\n"));
  expect(await team.write({ "skills/a": null }).findings()).toEqual(["source-changed skills/a"]);
  team.git("add", "-f", ".agents");
  expect(await team.findings()).toEqual([]);
});

test.each([
  [".claude/skills/mine", "--no-vendor"],
  [".claude/skills/mine", "--vendor"],
  [".agents/skills/mine", "--no-vendor"],
  [".claude/skills/ops/mine", "--no-vendor"],
  [".cursor/skills/mine", "--vendor"],
])("a skill at %s is adopted where it lies, and passes the gate (%s)", async (place, vendor) => {
  const { team } = await teamWith({ [`${place}/SKILL.md`]: skill("mine"), ".gitignore": "*.log\n" }, vendor);
  expect((await team.run("audit")).text).toContain(`\`skillpm install ./${place}\` adopts it`);
  await team.ok("install", `./${place}`);
  await team.write({ [`${place}/run.log`]: "Ignored.\n" }).ok("audit", "--strict");
  team.write({ [`${place}/SKILL.md`]: skill("mine", "Two.\n") });
  expect((await team.run("audit")).text).toContain("`skillpm update mine`");
  await team.ok("update", "mine");
  expect(codesOf(await team.json("install"))).toEqual([]);
  const clone = await expectCloneInstalls(team);
  expect(clone.read(".agents/skills/mine/SKILL.md")).toBe(skill("mine", "Two.\n"));
});

test("files that git ignores are left out of a source in the repository, until they are added", async () => {
  const { team } = await teamWith({ ...skills(["a"]), ".gitignore": ".env\ndist/\n" });
  team.write({ "skills/a/.env": "KEY=1\n", "skills/a/dist/run.js": "run()\n" });
  expect((await team.ok("install", "./skills/a")).stderr).toMatch(/left out.*\n +\.env\n +dist\/run\.js\n/);
  team.git("add", "-f", "skills/a/dist");
  await team.ok("update", "a");
  expect(team.pins().a.files.map(({ path }) => path)).toEqual(["SKILL.md", "dist/run.js"]);
  await expectCloneInstalls(team);
});

test("a pin that has ignored files already keeps them through an update, until it is installed again", async () => {
  const { team } = await teamWith(skills(["a"]));
  await team.write({ "skills/a/run.log": "Log.\n" }).ok("install", "./skills/a");
  team.write({ "skills/.gitignore": "*.log\n" });
  expect((await team.ok("status")).stdout).toContain("a clone will lack them (run.log)");
  await team.wipe().ok("install", "--frozen");
  await team.write({ "skills/a/run.log": "Built.\n", "skills/a/other.log": "" }).ok("update", "a");
  expect(team.names(".agents/skills/a")).toEqual(["SKILL.md", "run.log"]);
  expect(team.read(".agents/skills/a/run.log")).toBe("Built.\n");
  expect((await team.ok("status")).stdout).toContain("leave them out with `skillpm install ./skills/a`");
  await team.ok("install", "./skills/a");
  expect(team.names(".agents/skills/a")).toEqual(["SKILL.md"]);
  await expectCloneInstalls(team);
});

test("the command that drops ignored files selects the package in its source", async () => {
  const { team } = await teamWith(skills(["a", "b"]));
  await team.write({ "skills/a/run.log": "Log.\n" }).ok("install", "./skills", "-s", "a", "--as", "c");
  team.write({ "skills/.gitignore": "*.log\n" });
  const [, line] = /leave them out with `skillpm (.*?)`/.exec((await team.ok("status")).stdout);
  await team.ok(...line.split(" "));
  expect([Object.keys(team.pins()), team.names(".agents/skills/c")]).toEqual([["c"], ["SKILL.md"]]);
});

test("a source that git ignores as a whole stays whole", async () => {
  const { team } = await teamWith({ ".gitignore": "/build\n" });
  team.write({ "build/a/SKILL.md": skill("a"), "build/a/notes.md": "" });
  expect(codesOf(await team.json("install", "./build/a"))).toEqual(["source-changed"]);
  expect(team.names(".agents/skills/a")).toEqual(["SKILL.md", "notes.md"]);
});
