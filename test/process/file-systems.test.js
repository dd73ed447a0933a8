import fs from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { link, skill, skills, snapshot } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const otherDisk = "/dev/shm";
const hasOtherDisk = fs.existsSync(otherDisk) && fs.statSync(otherDisk).dev !== fs.statSync(tmpdir()).dev;

function folderOnOtherDisk() {
  const path = fs.mkdtempSync(`${otherDisk}/skillpm-test-`);
  onTestFinished(() => fs.rmSync(path, { recursive: true, force: true }));
  return path;
}

test.each([
  [".claude/skills", "../.agents/skills"],
  [".agents/skills", "../.claude/skills"],
  [".claude", ".agents"],
])("the user's own link from %s to %s is kept", async (path, target) => {
  const { project } = sandbox();
  await project.write({ ...skills(["a"]), [path]: link(target) }).ok("install", "./skills/a");
  expect(Object.entries(project.snapshot()).filter(([, kind]) => kind.startsWith("->"))).toEqual([
    [path, `-> ${target}`],
  ]);
  for (const agent of [".claude", ".agents"])
    expect(project.read(`${agent}/skills/a/SKILL.md`)).toBe(skill("a"));
  await project.ok("audit");
  await project.ok("remove", "a");
  expect(project.has(path)).toBe(true);
});

test.runIf(hasOtherDisk)("the temp folder and the cache may be on another file system", async () => {
  const { project, repo } = sandbox();
  const options = { env: { TMPDIR: folderOnOtherDisk(), SKILLPM_HOME: folderOnOtherDisk() } };
  const source = repo("up", skills(["a"]));
  await project.ok("install", source.url, "--dry-run", options);
  await project.ok("install", source.url, options);
  expect([fs.readdirSync(options.env.TMPDIR), fs.readdirSync(options.env.SKILLPM_HOME)]).toEqual([
    [],
    ["cache"],
  ]);
  await project.ok("audit");
});

test.runIf(hasOtherDisk)("so may the agents' folders, through edits and a kill", async () => {
  const { project, repo } = sandbox();
  const HOME = folderOnOtherDisk();
  const options = { env: { HOME, SKILLPM_HOME: project.at("config") } };
  const source = repo("up", skills(["a"]));
  await project.ok("install", "-g", source.url, options);
  fs.writeFileSync(`${HOME}/.agents/skills/a/mine.md`, "mine");
  const edited = snapshot(HOME);
  source.commit(skills(["a"], "Two.\n"));
  const killed = await project.run("update", "-g", "--force", {
    ...options,
    faults: { match: "^rename \\S+/new/0 ", action: "kill" },
  });
  expect(killed.signal).toBe("SIGKILL");
  await project.ok("recover", "-g", options);
  expect(snapshot(HOME)).toEqual(edited);
  const { saved } = await project.json("update", "-g", "--force", options);
  expect(project.read(`config/${saved[0].savedAs}/mine.md`)).toBe("mine");
  await project.ok("rollback", "-g", options);
  expect(snapshot(HOME)).toEqual(edited);
});

test.each(["EPERM", "EBUSY"])("a rename that fails with %s is retried, but not for ever", async (action) => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a");
  project.write(skills(["a"], "Two.\n"));
  const match = "^rename \\S+/new/0 ";
  await project.fails("io", "update", { faults: { match, action, times: 1000 } });
  expectNoDebris(project);
  await project.ok("update", { faults: { match, action, times: 3 } });
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "Two.\n"));
});

test("twenty installs at once lose nothing, and one that fails undoes only itself", async () => {
  const { project, repo } = sandbox();
  const names = Array.from({ length: 20 }, (_, index) => `s${index + 10}`);
  const source = repo("up", skills([...names, "doomed"]));
  const faults = { match: "^rename \\S+ \\S+/current.json", action: "EIO" };
  const runs = names.map((name) => project.start("install", source.url, "-s", name).done);
  const results = await Promise.all([
    project.run("install", source.url, "-s", "doomed", { faults }),
    ...runs,
  ]);
  expect(
    results.map(({ code }) => code),
    results.map(({ stderr }) => stderr).join(""),
  ).toEqual([1, ...names.map(() => 0)]);
  for (const listed of [
    Object.keys(project.pins()),
    Object.keys(project.readJson("skillpm.json").packages),
    project.names(".claude/skills"),
  ]) {
    expect(listed).toEqual(names);
  }
  await project.ok("audit", "--strict");
  expectNoDebris(project);
});

test("projects share one cold cache safely", async () => {
  const { repo, folder } = sandbox();
  const source = repo("up", { ...skills(["a", "b"]), "skills/a/notes.md": "notes" });
  const projects = Array.from({ length: 8 }, (_, index) => folder(`project-${index}`));
  const results = await Promise.all(
    projects.map((project) => project.start("install", source.url, "--all").done),
  );
  for (const { code, text } of results) expect(code, text).toBe(0);
  expect(new Set(projects.map((project) => JSON.stringify(project.snapshot()))).size).toBe(1);
});

test("a folder whose accents are typed in another Unicode form is named as that", async () => {
  const { project } = sandbox();
  project.write({ "mes café/SKILL.md": skill("menu") });
  expect(await project.fails("source-unavailable", "install", "./mes cafe\u0301")).toContain("Unicode form");
  await project.ok("install", "./mes café");
});
