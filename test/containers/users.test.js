import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { asRoot, bind, overlay, user, userSandbox } from "../support/containers.js";
import { skill } from "../support/files.js";
import { kit } from "../support/plugins.js";
import { expectNoDebris } from "../support/state.js";

const flat = ["-e", "*", "--placement", "flat", "--allow", "all"];
const ownerAndMode = (path) => {
  const { uid, gid, mode } = fs.statSync(path);
  return [uid, gid, mode & 0o777];
};
const ownedByRoot = (path) =>
  execFileSync("find", [path, "-uid", "0", "!", "-name", "stats"], { encoding: "utf8" });

async function withSkill() {
  const box = userSandbox();
  box.folder("a", { "SKILL.md": skill("a"), "ref/r.md": "r" });
  box.folder("b", { "SKILL.md": skill("b") });
  box.giveToUser();
  await box.project.ok("install", "../a");
  return box;
}

test.each([[[]], [["-g"]]])("a run as root leaves everything to the user %j", async (scope) => {
  const { project, home, folder, repo, giveToUser } = userSandbox();
  const place = scope.length > 0 ? home : project;
  const up = repo("up", kit());
  folder("b", { "SKILL.md": skill("b") });
  place.write({ ".claude/settings.json": { text: '{ "mine": 1 }', mode: 0o600 } });
  giveToUser();
  await project.ok("install", ...scope, up.url, "-a", "claude-code", "codex", ...flat, asRoot);
  expect(ownerAndMode(place.at(".claude/settings.json"))).toEqual([user, user, 0o600]);
  expect(
    ownedByRoot(place.path)
      .split("\n")
      .filter((path) => !path.includes("/.cache/")),
  ).toEqual([""]);

  up.commit(kit("two"));
  for (const words of [
    ["update", "--allow", "all"],
    ["install", "../b"],
    ["rollback"],
    ["remove", "kit"],
    ["gc"],
  ])
    expect(
      (await project.json(...words, ...scope)).warnings.filter(({ code }) => code === "cleanup"),
    ).toEqual([]);
  await project.ok("install", ...scope, up.url, ...flat, asRoot);
  await project.ok("audit", ...scope);
});

test.each(["^rename \\S+/new/0 ", "^rename \\S+ \\S+/current.json", "^open \\S+/r.md"])(
  "the user recovers a run as root that was killed at %s",
  async (match) => {
    const { project, folder } = await withSkill();
    const old = project.snapshot();
    folder("a", { "SKILL.md": skill("a", "Two.\n") });
    const killed = await project.run("update", { ...asRoot, faults: { match, action: "kill" } });
    expect(killed.signal).toBe("SIGKILL");
    await project.ok("recover");
    expect(project.snapshot()).toEqual(old);
    await project.ok("update");
  },
);

test("a file that a group shares keeps its owner", async () => {
  const { project } = await withSkill();
  const file = project.at("skillpm.json");
  fs.chownSync(file, user + 1, user);
  fs.chmodSync(file, 0o664);
  await project.ok("install", "../b");
  expect(ownerAndMode(file)).toEqual([user + 1, user, 0o664]);
  expect(Object.keys(project.readJson("skillpm.json").packages)).toEqual(["a", "b"]);
});

test("a skill that was made read-only can be updated and removed", async () => {
  const { project, folder } = await withSkill();
  folder("a", { "SKILL.md": skill("a", "Two.\n") });
  for (const words of [["update"], ["remove", "a"]]) {
    execFileSync("chmod", ["-R", "a-w", project.at(".agents/skills/a")]);
    expect((await project.json(...words)).warnings).toEqual([]);
    expectNoDebris(project);
  }
});

test.each(["plain", "mounted"])(
  "root's litter in a %s folder is reported once, and blocks nothing",
  async (kind) => {
    const { project } = await withSkill();
    if (kind === "mounted") bind(project.at(".agents"));
    project.write({ ".agents/skills/a/__pycache__/x.pyc": "x" });
    const [{ message }] = (await project.json("remove", "a")).warnings;
    const [, leftover] = /^Could not \w+ (\S+): permission is denied/.exec(message);
    expect([leftover.includes("__pycache__"), fs.existsSync(leftover)]).toEqual([true, true]);
    expect((await project.json("install", "../b")).warnings).toEqual([]);
    await project.ok("audit");

    expect((await project.json("gc")).warnings).toHaveLength(1);
    fs.rmSync(leftover, { recursive: true });
    expect((await project.json("gc")).warnings).toEqual([]);
    expectNoDebris(project);
    expect(project.names(".agents")).toEqual(["skills"]);
  },
);

test("work that cannot be copied off a mount is kept on it", async () => {
  const { project } = await withSkill();
  bind(project.at(".agents"));
  project.write({ ".agents/skills/a/private/notes.md": "mine" });
  fs.chmodSync(project.at(".agents/skills/a/private"), 0o700);
  const { saved } = await project.json("remove", "a", "--force");
  expect(project.read(`${saved[0].savedAs}/private/notes.md`)).toBe("mine");
  await project.ok("install", "../b");
});

test.each([".skillpm", ".agents", ".claude/skills"])(
  "if root owns %s, the error has the command that mends it",
  async (path) => {
    const { project } = await withSkill();
    execFileSync("chown", ["-hR", "0:0", project.at(path)]);
    const said = await project.fails("io", "install", "../b");
    const [, mend] = /`sudo (chown [^`]+)`/.exec(said);
    expect(mend).toBe(`chown -R ${user} ${project.at(path)}`);
    execFileSync("sh", ["-c", mend]);
    await project.ok("install", "../b");
  },
);

test("a file of root's that cannot be read counts as an edit, and stops nothing else", async () => {
  const { project } = await withSkill();
  project.write({ ".agents/skills/a/run.log": { text: "log", mode: 0o600 } });
  await project.ok("install", "../b");
  expect(await project.fails("local-changes", "remove", "a")).toContain("run.log");
  const { saved } = await project.json("remove", "a", "--force");
  expect(project.read(`${saved[0].savedAs}/run.log`)).toBe("log");
});

test("a skill in a lower layer that cannot be moved whole is put back with its modes", async () => {
  const { project } = await withSkill();
  project.write({ ".agents/skills/a/z/__pycache__/x.pyc": "x" });
  const modes = { "a/z/__pycache__": 0o775, "a/ref": 0o555, a: 0o770 };
  for (const [path, mode] of Object.entries(modes)) fs.chmodSync(project.at(".agents/skills", path), mode);
  overlay(project.path);
  fs.chownSync(project.path, user, user);
  expect(await project.fails("io", "remove", "a")).toContain("belongs to root");
  for (const [path, mode] of Object.entries(modes))
    expect(ownerAndMode(project.at(".agents/skills", path))[2], path).toBe(mode);
  await project.ok("install", "../b");
});
