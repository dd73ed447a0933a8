import fs from "node:fs";
import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

async function preparedUpdate() {
  const box = sandbox();
  const source = box.repo("up", skills(["a", "b"]));
  await box.project.ok("install", source.url, "-s", "a");
  source.commit(skills(["a"], "Two.\n"));
  const old = box.project.snapshot({ times: true });
  expect(await box.project.json("update", "--prepare")).toMatchObject({ outcome: "prepared", generation: 2 });
  expect(box.project.snapshot({ times: true })).toEqual(old);
  return { ...box, source };
}

test("commit applies exactly the prepared bytes, with no source, cache or git", async () => {
  const { project, source, dropCache } = await preparedUpdate();
  expect(await project.json("status")).toMatchObject({
    generation: 1,
    state: "prepared",
    pending: { changes: [{ name: "a", action: "updated" }] },
  });
  expect((await project.json("generations")).generations.map(({ number }) => number)).toEqual([0, 1]);
  await project.fails("unknown-generation", "rollback", "2", "--dry-run");
  await project.ok("audit");
  await project.ok("gc", "--keep", "0");
  await project.ok("recover");
  source.commit(skills(["a"], "Three.\n"));
  dropCache();
  expect(await project.json("commit", { env: { PATH: "" } })).toMatchObject({
    generation: 2,
    changes: [{ name: "a" }],
  });
  expect(project.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "Two.\n"));
  await project.ok("audit");
  expectNoDebris(project);
  await project.fails("nothing-pending", "commit");
});

test("one change is pending at most, and abort discards it", async () => {
  const { project, source } = await preparedUpdate();
  const old = project.snapshot();
  for (const words of [["install", source.url, "-s", "b", "--prepare"], ["remove", "a"], ["rollback"]]) {
    await project.fails("change-pending", ...words);
  }
  await project.ok("abort");
  expect(project.snapshot()).toEqual(old);
  expectNoDebris(project);
  await project.fails("nothing-pending", "abort");
  expect((await project.json("update")).generation).toBe(3);
});

test("commit refuses if the project or the staged bytes have changed", async () => {
  const { project } = await preparedUpdate();
  const archive = `.skillpm/store/${project.readJson(".skillpm/journal.json").archives[0].replace(":", "-")}.tar`;
  const changes = [
    ["project-changed", "skillpm.json", (text) => `${text}\n`],
    ["project-changed", "skillpm-lock.json", (text) => `${text}\n`],
    ["project-changed", ".agents/skills/a/SKILL.md", () => "mine"],
    ["digest-mismatch", ".skillpm/staging/new/0/SKILL.md", () => "other"],
    ["digest-mismatch", ".skillpm/generations/2.json", (text) => text.replace("update", "other")],
    ["digest-mismatch", archive, (text) => text.replace("Two.", "Owt.")],
  ];
  for (const [index, [code, file, edit]] of changes.entries()) {
    const copy = project.copy(`copy-${index}`);
    copy.write({ [file]: edit(copy.read(file)) });
    await copy.fails(code, "commit");
    await copy.ok("abort");
  }
  fs.mkdirSync(project.at(".skillpm/staging/new/0/node_modules"));
  project.write({ ".skillpm/staging/new/0/node_modules/smuggled.js": "x" });
  await project.fails("digest-mismatch", "commit");
});

test("install, remove and rollback can be prepared too", async () => {
  const { project } = sandbox();
  project.write(skills(["a"]));
  for (const [words, after] of [
    [["install", "./skills/a"], ["a"]],
    [["remove", "a"], []],
    [["rollback"], ["a"]],
  ]) {
    const old = project.snapshot();
    await project.ok(...words, "--prepare");
    expect(project.snapshot()).toEqual(old);
    await project.ok("commit");
    expect(project.names(".claude/skills")).toEqual(after);
  }
});

test.each([
  [
    "an install",
    ["install", "../kit", "--allow", "all"],
    { outcome: "committed", powers: [{ name: "kit", power: "hooks" }] },
  ],
  [
    "an install that git would ignore",
    ["install", "../up", "-s", "b"],
    { warnings: [{ code: "vendor-ignored" }] },
  ],
  [
    "an update of the lockfile alone",
    ["update", "--lockfile-only"],
    { outcome: "locked", changes: [{ action: "updated" }] },
  ],
  ["a removal", ["remove", "a"], { outcome: "committed", changes: [{ action: "removed" }] }],
  ["a rollback", ["rollback"], { outcome: "committed", generation: 0 }],
])("`commit` of %s answers as the change itself would have", async (_what, words, expected) => {
  const { repo, folder } = sandbox();
  const up = folder("up", { ...skills(["a", "b"]), "skills/b/out.log": "" });
  folder("kit", plugin("kit", { "hooks/hooks.json": json(hooks("echo hi")) }));
  const project = repo("work", {
    ".gitignore": "*.log\n",
    "skillpm.json": json({ agents: ["claude-code"], vendor: true }),
  });
  await project.ok("install", "../up", "-s", "a");
  up.write(skills(["a"], "Newer.\n"));

  const direct = await project.copy("direct").json(...words);
  const prepared = await project.json(...words, "--prepare");
  const committed = await project.json("commit");
  expect(committed).toMatchObject(expected);
  expect({ ...committed, warnings: [...prepared.warnings, ...committed.warnings] }).toEqual(direct);
});

test("`commit` holds against the policy what a rollback makes active without moving a file", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", skills(["a", "b"])).path, "--all", "-a", "codex");
  await project.write({ ".skillpm": null }).ok("remove", "a", "--keep-files");
  await project.ok("rollback", "0", "--prepare");
  const policy = folder(".", { "policy.json": json({ sources: ["npm:*"] }) }).at("policy.json");
  expect(await project.fails("policy-violation", "commit", "--policy", policy)).toContain(
    "a comes from ../up",
  );
});
