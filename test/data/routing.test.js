// A real `.codex` folder and real skills.
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { route } from "../../dist/index.js";
import { dataFolder } from "../support/data.js";
import { copyTree } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const data = dataFolder(".");

async function expectTargets(project) {
  const { skillFirst } = JSON.parse(fs.readFileSync(join(data, "routing/queries.json"), "utf8"));
  const { catalog, warnings } = await project.json("route", "--list");
  expect([catalog.length, warnings]).toEqual([86, []]);
  for (const { kind, name } of catalog) {
    const result = await route({ cwd: project.path, request: `${kind}:${name}` });
    expect(result).toMatchObject({ outcome: "exact", winner: { kind, name }, warnings: [] });
  }
  const ranks = [];
  for (const { query, skill } of skillFirst) {
    const { candidates } = await route({ cwd: project.path, request: query, kind: "skill" });
    ranks.push(candidates.findIndex(({ name }) => name === skill));
  }
  const shareWithin = (count) => ranks.filter((rank) => rank >= 0 && rank < count).length / ranks.length;
  expect(shareWithin(1)).toBeGreaterThanOrEqual(0.9);
  expect(shareWithin(3)).toBeGreaterThanOrEqual(0.97);
}

test("a real tree's entries are reached by name, and its own requests find their skills", async () => {
  const { project } = sandbox();
  copyTree(join(data, "routing/tree"), project.at(".codex"));
  await expectTargets(project);
  expect((await project.json("route", "--coverage")).unreachable).toEqual([]);
  // The data has no files but the contracts, so its reads are missing.
  const { findings } = JSON.parse((await project.run("route", "--check", "--json")).stdout);
  expect(findings.filter(({ rule }) => rule !== "missing-read").map(({ message }) => message)).toEqual([
    expect.stringContaining('"selected-owner-skill"'),
  ]);
});

test("it routes as well when it is installed as an extension", async () => {
  const { project } = sandbox();
  await project.ok("install", join(data, "routing/tree"), "-e", "*", "-a", "codex", "claude-code");
  await expectTargets(project);
  const { briefing } = await project.json("route", "skill:repo-context");
  expect(briefing.reads).toContain(".agents/extensions/tree/skills/repo-context/references/ownership-map.md");
});

test("real skills with only a name and a description are each reached by that description", async () => {
  const { project } = sandbox();
  await project.ok("install", join(data, "skills"), "--all");
  expect(await project.json("route", "--coverage")).toMatchObject({ checked: 14, misses: [], warnings: [] });
});
