// A real `.codex` tree.
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dataFolder } from "../support/data.js";
import { everyHost, userFiles } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const tree = dataFolder("routing/tree");

test("it installs whole, audits clean and leaves no trace", async () => {
  const { project } = sandbox();
  await project.ok("install", tree, "-e", "tree", "-a", ...everyHost);
  const placed = {
    skills: [".agents/skills"],
    workflows: [".codex/workflows"],
    agents: [".codex/agents", ".claude/agents", ".opencode/agents"],
  };
  for (const [kind, folders] of Object.entries(placed)) {
    for (const folder of folders)
      expect(project.names(folder)).toHaveLength(fs.readdirSync(join(tree, kind)).length);
  }
  expect(await project.findings("--strict")).toEqual([]);
  await project.ok("remove", "tree");
  expect(userFiles(project)).toEqual({});
});
