// Real skills.
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { dataFolder } from "../support/data.js";
import { snapshot } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const data = dataFolder("skills");

test("real skills arrive equal to their git blobs, and with the same digests from a folder", async () => {
  const { project, repo, folder } = sandbox();
  const source = repo("up");
  source.git(`--work-tree=${data}`, "add", "-A");
  source.git("commit", "-qm", "skills");
  const { warnings } = await project.json("install", source.url, "--all", "-a", "claude-code", "codex");
  expect(warnings).toEqual([{ code: "skill-description", message: expect.stringContaining("claude-api") }]);

  const published = fs
    .readdirSync(data, { recursive: true })
    .filter((path) => basename(path) === "SKILL.md")
    .map((path) => dirname(path));
  expect(published).toHaveLength(14);
  expect(project.names(".agents/skills")).toEqual(published.map((path) => basename(path)).toSorted());
  project.git("init", "-q");
  project.commit();
  for (const path of published) {
    // A tree's id covers every name, mode and byte in it.
    expect(project.git("rev-parse", `HEAD:.agents/skills/${basename(path)}`)).toBe(
      source.git("rev-parse", `HEAD:${path}`),
    );
    expect(snapshot(project.at(".claude/skills", basename(path)))).toEqual(snapshot(join(data, path)));
  }

  const local = folder("local");
  await local.ok("install", data, "--all");
  const digests = (one) => Object.values(one.pins()).map(({ digest }) => digest);
  expect(digests(local)).toEqual(digests(project));
});
