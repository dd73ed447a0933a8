import { expect, test } from "vitest";
import { skill, skills } from "../../support/files.js";
import { kit } from "../../support/plugins.js";
import { presetFile, withPreset } from "../../support/presets.js";
import { sandbox } from "../../support/sandbox.js";

const versionOf = async (project) => (await project.json("list")).presets[0].version;

test("only update moves a preset; it shows what changes, and rollback takes it back", async () => {
  const { project, preset, standards, release, giving, up } = withPreset();
  await project.ok("init", "--extends", preset);
  const [before, digest] = [project.snapshot(), project.pins().b.digest];
  release("v1.1.0", {
    agents: ["claude-code", "windsurf"],
    packages: giving("a", "c"),
    policy: { denyDigests: [digest] },
  });
  release("v2.0.0", { packages: {} });

  expect((await project.json("outdated")).presets).toMatchObject([
    { wanted: { version: "1.1.0" }, latest: "2.0.0" },
  ]);
  const diff = (await project.ok("diff")).stdout;
  expect(diff).toContain(`+ policy.denyDigests: "${digest}"`);
  expect(diff).toContain("+name: c");
  await project.ok("update", "a");
  await project.ok("update", "--exclude", standards.url);
  expect(project.snapshot()).toEqual(before);

  await project.ok("update", standards.url, "--prepare");
  const { presets, changes } = await project.json("commit");
  expect(presets[0].settings.map(({ action, key }) => `${action} ${key}`)).toEqual([
    "added agents",
    "removed packages.b",
    "added packages.c",
    "added policy.denyDigests",
  ]);
  expect(changes.map(({ name, action }) => `${action} ${name}`)).toEqual([
    "placed a",
    "removed b",
    "added c",
  ]);
  expect(project.names(".windsurf/skills")).toEqual(["a", "c"]);
  expect(await project.findings()).toEqual([]);

  expect(await project.fails("version-conflict", "rollback", "b")).toContain("Nothing asks for b");
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);
  up.commit(skills(["a"], "Mended.\n"));
  expect((await project.ok("update")).stdout).toMatch(/preset .*1\.0\.0 \(\w+\) -> 1\.1\.0/);
  expect(await project.findings("--online")).toEqual([]);
  expect((await project.json("update", "--latest")).presets).toMatchObject([
    { action: "updated", from: { version: "1.1.0" } },
  ]);
  expect(project.readJson("skillpm.json").extends).toEqual([`${standards.url}#semver:^2.0.0`]);
  expect(project.pins()).toEqual({});
});

test("a new rule that an installed package breaks is a warning, and does not keep the preset back", async () => {
  const { project, preset, release } = withPreset();
  await project.ok("init", "--extends", preset);
  release("v1.1.0", { policy: { denyDigests: [project.pins().b.digest] } });
  const { warnings } = await project.json("update", "--skip-blocked");
  expect(warnings).toMatchObject([{ code: "policy-violation", message: expect.stringContaining(preset) }]);
  expect(await versionOf(project)).toBe("1.1.0");
  expect(await project.findings()).toEqual([expect.stringMatching(/^policy-digest/)]);
});

test("a preset moves with all that it changes or not at all, and the other packages move regardless", async () => {
  const { project, preset, release, giving, up, repo, standards } = withPreset();
  await project.ok("init", "--extends", preset);
  release("v1.1.0", {
    packages: { ...giving("a", "b", "c"), kit: { source: repo("kit", kit()).url, extension: "kit" } },
  });
  up.commit(skills(["a"], "Newer.\n"));
  await project.fails("approval-needed", "update", "-y");
  const { changes, skipped, warnings } = await project.json("update", "--skip-blocked");
  expect([changes.map(({ name }) => name), skipped.map(({ name }) => name)]).toEqual([["a"], ["kit"]]);
  expect(warnings.map(({ code }) => code)).toContain("preset-held");
  expect(await versionOf(project)).toBe("1.0.0");

  await project.ok("update", "--skip-blocked", "--propose");
  expect((await project.findings()).map((one) => one.split(" ")[0])).toEqual(["unapproved-power"]);
  await project.ok("approve", "kit");
  expect([await versionOf(project), await project.findings()]).toEqual(["1.1.0", []]);

  standards.write({ ".git": null });
  up.commit(skills(["b"], "Newer.\n"));
  expect(await project.fails("update-blocked", "update")).toContain("--exclude");
  const second = await project.json("update", "--skip-blocked");
  expect([second.changes[0].name, second.skipped[0].name]).toEqual(["b", preset]);
});

test("a new version that cannot be used keeps back only its preset", async () => {
  const { project, folder } = sandbox();
  const [own, base] = [folder("own", skills(["own", "a"])), folder("base")];
  const settings = { agents: ["claude-code"], packages: { a: { source: "../own/skills/a" } } };
  base.write(presetFile(settings));
  project.write(
    presetFile({
      extends: ["../base"],
      packages: { own: { source: "../own/skills/own" } },
      policy: { require: { packages: { a: "*" } } },
    }),
  );
  await project.ok("install");
  for (const [problem, change] of Object.entries({
    "not a known agent": { agents: ["unheard-of"] },
    "not in a form": { catalogs: ["?"] },
    gone: { extends: ["../gone"] },
    cycle: { extends: ["."] },
    "needs exactly one": { policy: { signers: [{ packages: "*" }] } },
    "names no source": { policy: { require: { presets: ["?"] } } },
    "requires a": { packages: {} },
  })) {
    base.write(presetFile({ ...settings, ...change }));
    own.write({ "skills/own/SKILL.md": skill("own", problem) });
    expect(await project.json("update", "--skip-blocked")).toMatchObject({
      changes: [{ name: "own" }],
      skipped: [{ name: "../base", message: expect.stringContaining(problem) }],
    });
  }
});

test("a release with the same settings moves the pin, and the agents outlast a preset that stops naming them", async () => {
  const { project, preset, release } = withPreset({ agents: ["windsurf"] });
  await project.ok("init", "--extends", preset);
  release("v1.1.0", {});
  await project.ok("update");
  expect(await versionOf(project)).toBe("1.1.0");
  release("v1.2.0", { agents: undefined });
  await project.ok("update");
  expect(project.readJson("skillpm.json").agents).toEqual(["windsurf"]);
});

test("a merge takes the side that moved a preset, and asks if both did", async () => {
  const { repo, preset, release, giving, up } = withPreset();
  const team = repo("team");
  await team.ok("init", "--extends", preset, "--no-vendor");
  team.commit();
  const branch = async (name, ...words) => {
    team.git("switch", "-qc", name, "main");
    await team.ok("install");
    await team.ok(...words);
    team.commit();
  };
  await branch("adds", "install", up.url, "-s", "d");
  release("v1.1.0", { packages: giving("a", "b", "c") });
  await branch("first", "update");
  up.commit(skills(["c"], "Newer.\n"));
  release("v1.2.0", { packages: giving("b", "c") });
  await branch("second", "update");

  expect(() => team.git("merge", "adds")).toThrow("Command failed");
  await team.ok("install");
  team.commit();
  expect([await versionOf(team), team.names(".claude/skills")]).toEqual(["1.2.0", ["b", "c", "d"]]);
  expect(() => team.git("merge", "first")).toThrow("Command failed");
  expect(await team.fails("lock-conflict", "install")).toMatch(/1\.2\.0[^]*1\.1\.0/);
  await team.ok("install", "--theirs", preset);
  expect([await versionOf(team), team.names(".claude/skills")]).toEqual(["1.1.0", ["a", "b", "c", "d"]]);
  expect(team.read(".claude/skills/c/SKILL.md")).not.toContain("Newer");
  expect(await team.findings("--online")).toEqual([]);
});
