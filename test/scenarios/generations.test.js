import fs from "node:fs";
import { expect, test } from "vitest";
import { link, skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const numbers = async (project) =>
  (await project.json("generations")).generations.map(({ number, active }) =>
    active ? `*${number}` : number,
  );

test("rollback walks back, or goes to any generation, with no source, cache or git", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("up", skills(["a", "b"]));
  const states = [project.snapshot()];
  for (const words of [
    ["install", source.url, "--all"],
    ["update", "a"],
    ["remove", "a"],
  ]) {
    source.commit(skills(["a"], `${states.length}\n`));
    await project.ok(...words);
    states.push(project.snapshot());
  }
  dropCache();
  for (const [words, number] of [
    [[], 2],
    [[], 1],
    [[], 0],
    [["3"], 3],
    [["1"], 1],
  ]) {
    expect((await project.json("rollback", ...words, { env: { PATH: "" } })).generation).toBe(number);
    expect(project.snapshot()).toEqual(states[number]);
  }
  await project.ok("remove", "b");
  expect(await numbers(project)).toEqual([0, 1, 2, 3, "*4"]);
  expect((await project.json("rollback")).generation).toBe(1);
});

test("the last ten generations are kept unasked, and gc keeps fewer", async () => {
  const { project } = sandbox();
  for (let version = 1; version <= 12; version++)
    await project.write(skills(["a"], `${version}\n`)).ok("install", "./skills/a");
  expect(await numbers(project)).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11, "*12"]);
  await project.ok("rollback", "3");
  expect((await project.json("gc", "--keep", "1", "--dry-run")).removed).toHaveLength(8);
  expect((await project.json("gc")).removed).toEqual([]);
  await project.ok("gc", "--keep", "1");
  expect(await numbers(project)).toEqual(["*3", 12]);
  expectNoDebris(project);
  await project.fails("unknown-generation", "rollback");
});

test("a deleted folder comes back from the store, in the same generation", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a");
  project.write({ ".agents": null, skills: null });
  expect(await project.json("install")).toMatchObject({
    generation: 1,
    changes: [{ name: "a", action: "placed" }],
  });
  await project.ok("audit");
});

test("a damaged archive is never installed, and is replaced while a good copy exists", async () => {
  const { project } = sandbox();
  const damageStore = () => {
    for (const path of project.names(".skillpm/store").map((name) => `.skillpm/store/${name}`)) {
      project.write({ [path]: project.read(path).replace("About", "Wrong") });
    }
  };
  await project.write(skills(["a"])).ok("install", "./skills/a");
  damageStore();
  await project.write(skills(["a"], "Two.\n")).ok("update");
  await project.ok("rollback");
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a"));
  damageStore();
  await project.write({ skills: null }).fails("source-unavailable", "rollback", "2");
});

test("a clone that installed nothing can still remove and roll back offline", async () => {
  const { project, repo, folder, dropCache } = sandbox();
  const source = repo("up", skills(["a", "b"]));
  await project.ok("install", source.url, "--all");
  const clone = folder("clone", {
    "skillpm.json": project.read("skillpm.json"),
    "skillpm-lock.json": project.read("skillpm-lock.json"),
  });
  const cloned = clone.snapshot();
  source.write({ ".git": null });
  dropCache();
  await clone.ok("remove", "a");
  expect((await clone.ok("rollback")).stderr).toContain("had not installed a, b");
  expect(clone.snapshot()).toEqual(cloned);
});

test("--keep-files hands a package over, edits and all", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a");
  await project.write({ ".agents/skills/a/SKILL.md": "mine" }).ok("remove", "a", "--keep-files");
  await project.ok("install");
  expect([project.pins(), project.read(".claude/skills/a/SKILL.md")]).toEqual([{}, "mine"]);
});

test("audit names each kind of difference", async () => {
  const { project } = sandbox();
  const names = ["clean", "edited", "gone", "moded", "redirected", "swapped", "unlinked"];
  await project
    .write({ ...skills(names), "skills/edited/lost.md": "x", "skills/swapped/x": "x" })
    .ok("install", "./skills", "--all");
  const { atime, mtime } = fs.statSync(project.at(".agents/skills/edited/SKILL.md"));
  project.write({
    ".agents/skills/edited/SKILL.md": skill("edited", "Same.\n"),
    ".agents/skills/edited/lost.md": null,
    ".agents/skills/edited/new/extra.md": "",
    ".agents/skills/gone": null,
    ".claude/skills/gone": null,
    ".claude/skills/redirected": link("../../skills/redirected"),
    ".agents/skills/swapped/x": link("../../../skills/swapped/x"),
    ".claude/skills/unlinked": null,
    ".claude/skills/own/SKILL.md": skill("own"),
  });
  fs.utimesSync(project.at(".agents/skills/edited/SKILL.md"), atime, mtime);
  fs.chmodSync(project.at(".agents/skills/moded/SKILL.md"), 0o755);
  expect(await project.findings()).toEqual([
    "file-modified .agents/skills/edited/SKILL.md",
    "file-missing .agents/skills/edited/lost.md",
    "file-extra .agents/skills/edited/new/extra.md",
    "mode-changed .agents/skills/moded/SKILL.md",
    "link-redirected .claude/skills/redirected",
    "file-modified .agents/skills/swapped/x",
    "not-installed .claude/skills/unlinked",
    "not-installed skillpm-lock.json",
    "unmanaged-skill .claude/skills/own",
  ]);
  expect((await project.run("audit")).code).toBe(1);
});
