import fs from "node:fs";
import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

test("your own work in the way is reported before a source that has gone", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", skills(["a", "b"])).path, "--all", "-a", "codex", "claude-code");
  folder(".", { up: null });
  project.wipe().write({ ".claude/skills/a/SKILL.md": skill("a", "Mine.\n") });
  await project.fails("local-changes", "install");
  await project.write({ ".claude": null }).fails("source-unavailable", "install");
});

test("a component of an edited extension is fetched again if the store's copy is damaged, and only then", async () => {
  const { project, folder } = sandbox();
  const files = plugin("kit", { ...skills(["s"]), "data.json": "Sound data.\n" });
  await project.ok(
    "install",
    folder("kit", files).path,
    "-e",
    "kit",
    "-a",
    "claude-code",
    "--copy",
    "--placement",
    "flat",
  );
  const archive = project.at(".skillpm/store", project.names(".skillpm/store")[0]);
  const damaged = fs.readFileSync(archive, "latin1").replace("Sound", "Wrong");
  fs.rmSync(archive);
  fs.writeFileSync(archive, damaged, "latin1");
  project.write({ ".agents/extensions/kit/mine.md": "Mine.\n" });

  folder(".", { kit: null });
  await project.copy("whole").ok("install");
  await project.write({ ".claude/skills/s": null }).fails("source-unavailable", "install");
  folder("kit", files);
  await project.ok("install");
  expect(project.read(".claude/skills/s/SKILL.md")).toBe(skill("s"));
});
