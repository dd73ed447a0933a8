import fs from "node:fs";
import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";
import {
  asVersion1,
  expectNoDebris,
  recordNumbers,
  recordVersions,
  storeAsVersion1,
} from "../support/state.js";

const names = Array.from({ length: 40 }, (_, number) => `s${number}`);
const bases = (project) => project.names(".skillpm/generations").filter((name) => name.startsWith("base-"));
const history = (project) => recordNumbers(project).map((number) => asVersion1(project, number));

/** Generation 1 has forty skills, and each of the next `removals` has one fewer. */
async function withHistory(removals) {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", skills(names)).path, "--all", "-a", "codex");
  const states = [undefined, project.snapshot()];
  for (const name of names.slice(0, removals)) {
    await project.ok("remove", name);
    states.push(project.snapshot());
  }
  return { project, states };
}

test("generations share one base, and a record lists only what differs from it", async () => {
  const { project, states } = await withHistory(3);
  expect(bases(project)).toHaveLength(1);
  expect(project.readJson(".skillpm/generations/4.json").changes).toEqual({
    packages: { s0: null, s1: null, s2: null },
    placed: { ".agents/skills/s0": null, ".agents/skills/s1": null, ".agents/skills/s2": null },
    checks: {},
    owners: {},
  });
  await project.ok("rollback", "2", "--offline");
  expect(project.snapshot()).toEqual(states[2]);
});

test("a generation that is far from its base starts a new one, and the old one goes with its last record", async () => {
  const { project } = await withHistory(0);
  const [first] = bases(project);
  await project.ok("remove", ...names.slice(0, 30));
  expect(bases(project)).toHaveLength(2);
  await project.ok("gc", "--keep", "1");
  expect(bases(project)).toHaveLength(1);
  expect(bases(project)).not.toContain(first);
  expectNoDebris(project);
});

test("records of version 1 are left alone until a change commits, and then say the same in version 2", async () => {
  const { project, states } = await withHistory(2);
  storeAsVersion1(project);
  const [before, listed] = [history(project), await project.json("generations")];
  for (const words of [["status"], ["install"], ["remove", "s9", "--prepare"], ["abort"], ["gc"]])
    await project.ok(...words);
  expect(recordVersions(project)).toEqual([1, 1, 1, 1]);

  await project.ok("rollback", "1", "--offline");
  expect(project.snapshot()).toEqual(states[1]);
  expect(recordVersions(project)).toEqual([2, 2, 2, 2]);
  expect(bases(project)).toHaveLength(1);
  expect(history(project)).toEqual(before);
  await project.ok("rollback", "3", "--offline");
  expect(await project.json("generations")).toEqual(listed);
  expectNoDebris(project);
});

test.each([
  ["an empty record", (project) => project.write({ ".skillpm/generations/2.json": "" })],
  ["a missing base", (project) => fs.rmSync(project.at(".skillpm/generations", bases(project)[0]))],
  [
    "a base with one pin changed",
    (project) => {
      const base = `.skillpm/generations/${bases(project)[0]}`;
      project.write({ [base]: project.read(base).replace('"mode":"644"', '"mode":"755"') });
    },
  ],
])("the hint for %s of the active generation leads to a working project", async (_what, damage) => {
  const { project, states } = await withHistory(1);
  await project.ok("install");
  damage(project);
  for (const words of [["install"], ["status"], ["rollback", "1"]]) {
    expect(await project.fails("invalid-file", ...words)).toContain(
      `Delete ${project.at(".skillpm/current.json")} and run \`skillpm install\` to start a new history.`,
    );
  }
  await project.write({ ".skillpm/current.json": null }).ok("install");
  await project.ok("gc");
  expect(project.snapshot()).toEqual(states[2]);
  expect((await project.json("remove", "s5")).warnings).toEqual([]);
  expectNoDebris(project);
});

test("an old record that cannot be read stops nothing else, loses no bytes, and goes with `gc`", async () => {
  const { project, states } = await withHistory(2);
  project.write({ ".skillpm/generations/1.json": "" });
  const damage = `${project.at(".skillpm/generations/1.json")}:1: is empty, which is not valid JSON.`;
  const warnings = [
    { code: "cleanup", message: `Generation 1 cannot be read: ${damage} Run \`skillpm gc\` to drop it.` },
  ];
  const listed = await project.json("generations");
  expect([listed.generations.map(({ number }) => number), listed.warnings]).toEqual([[0, 2, 3], warnings]);
  expect(await project.fails("invalid-file", "rollback", "1")).toBe(
    `${damage}\nRun \`skillpm gc\` to drop it.`,
  );

  expect((await project.json("rollback")).warnings).toEqual(warnings);
  expect(project.snapshot()).toEqual(states[2]);
  expect(project.names(".skillpm/store")).toHaveLength(40);

  expect(await project.json("gc")).toMatchObject({
    removed: [1],
    warnings: [{ message: `Generation 1 cannot be read, so it is not kept: ${damage}` }],
  });
  expect(project.names(".skillpm/store")).toHaveLength(39);
  expectNoDebris(project);
});

test.each([
  ["a wrong hash", (record) => (record.packages.s0.files[0].hash = "0".repeat(64))],
  ["another's number", (record) => (record.number = 3)],
])("migration keeps %s in one old record out of the others", async (_what, damage) => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", skills(names)).path, "--all", "-a", "codex");
  await project.ok("remove", "s1");
  const second = project.snapshot();
  await project.ok("remove", "s0");
  storeAsVersion1(project);
  project.editJson(".skillpm/generations/1.json", damage);
  const sound = history(project).slice(2);

  await project.ok("remove", "s2");
  expect(recordVersions(project)).toEqual([2, 1, 2, 2, 2]);
  expect(history(project).slice(2, 4)).toEqual(sound);
  await project.ok("rollback", "2", "--offline");
  expect(project.snapshot()).toEqual(second);
  expect((await project.json("generations")).generations.map(({ number }) => number)).toEqual([0, 2, 3, 4]);
  expect((await project.json("gc")).removed).toEqual([1]);
});
