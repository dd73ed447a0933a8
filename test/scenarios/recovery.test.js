import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const beforeCommit = { faults: { match: "^rename \\S+ \\S+/current.json", action: "kill" } };

async function interruptedUpdate() {
  const { project } = sandbox();
  await project.write(skills(["a", "b", "c"])).ok("install", "./skills", "-s", "a", "b");
  project.write(skills(["a", "b"], "Two.\n"));
  expect((await project.run("update", beforeCommit)).signal).toBe("SIGKILL");
  return project;
}

test("readers report an interruption and write nothing; the next change recovers", async () => {
  const project = await interruptedUpdate();
  const wreck = project.snapshot({ skip: [], times: true });
  expect((await project.json("status")).state).toBe("interrupted");
  expect(await project.findings()).toContain("interrupted .skillpm/journal.json");
  for (const words of [
    ["list"],
    ["info", "a"],
    ["generations"],
    ["gc", "--dry-run"],
    ["remove", "a", "--dry-run"],
  ]) {
    expect((await project.ok(...words)).stderr).toContain("interrupted");
  }
  expect(project.snapshot({ skip: [], times: true })).toEqual(wreck);

  expect((await project.ok("install", "./skills/c")).stderr).toContain("undone");
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a"));
  // The undone generation's number is not given out again.
  expect((await project.json("generations")).generations.map(({ number }) => number)).toEqual([0, 1, 3]);
  expectNoDebris(project);
});

test("recovery leaves alone, and reports, what was edited after the crash", async () => {
  const project = await interruptedUpdate();
  project.write({ ".agents/skills/a/mine.md": "mine" });
  expect((await project.ok("recover")).stderr).toContain(".agents/skills/a holds neither");
  expect([project.read(".agents/skills/a/mine.md"), project.read(".agents/skills/b/SKILL.md")]).toEqual([
    "mine",
    skill("b"),
  ]);
});

test("recovery works in a project that was moved", async () => {
  const moved = (await interruptedUpdate()).copy("moved");
  expect((await moved.json("recover")).outcome).toBe("undone");
  await moved.ok("audit");
});

test("files that cannot be put back are exit 3, until recover succeeds", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a");
  project.write(skills(["a"], "Two.\n"));
  const old = project.snapshot();
  const faults = { match: "^rename \\S+ \\S+/\\.agents/skills/a$", action: "EIO", times: 2 };
  expect((await project.run("update", { faults })).code).toBe(3);
  await project.fails("uncertain", "update");
  expect((await project.run("status")).code).toBe(3);
  await project.ok("recover");
  expect(project.snapshot()).toEqual(old);
});
