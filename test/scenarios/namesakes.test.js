import { expect, test } from "vitest";
import { link, skill, skills } from "../support/files.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const said = async (project, command) =>
  (await project.ok(command)).stdout.split("\n").filter((line) => line.startsWith("Also global"));

test("list and status say which agent uses a global skill in place of the project's", async () => {
  const { project, home, folder } = sandbox();
  const source = folder("lib", skills(["pdf", "docx", "xlsx", "pptx"])).path;
  const agents = ["-a", "claude-code", "codex", "gemini-cli", "github-copilot", "opencode", "cursor"];
  await project.ok("install", source, "--all", ...agents);
  expect(await said(project, "list")).toEqual([]);

  await project.ok("install", source, "-s", "pdf", "docx", "-g", ...agents);
  home.write({
    ".gemini/skills/xlsx/SKILL.md": skill("xlsx"),
    ".claude/skills/pptx": link(project.at(".agents/skills/pptx")),
  });
  for (const command of ["list", "status"])
    expect(await said(project, command)).toEqual([
      "Also global: docx, pdf. claude-code uses the global one; codex uses both; gemini-cli, github-copilot use the project's; opencode uses either; unknown for cursor.",
      "Also global: xlsx. gemini-cli uses the project's.",
    ]);
  expect((await project.json("status")).namesakes.at(-1)).toEqual({
    name: "xlsx",
    kind: "skill",
    globalPaths: [home.at(".gemini/skills/xlsx")],
    uses: { "gemini-cli": "project" },
  });

  await project.ok("disable", "pdf");
  await project.ok("disable", "docx", "-g");
  expect(await said(project, "list")).toHaveLength(1);
});

test.each([
  ["native", "claude-code uses the global one; codex uses both, so any hooks run twice"],
  ["flat", "claude-code, codex use both, so any hooks run twice"],
])("a %s plugin in both scopes is reported", async (placement, verdict) => {
  const { project, home, repo } = sandbox();
  const source = repo("kit", plugin("kit", { "hooks/hooks.json": json(hooks("true")) }));
  const flags = ["-e", "kit", "--placement", placement, "--allow", "hooks", "-a", "claude-code", "codex"];
  await project.ok("install", source.url, ...flags);
  await project.ok("install", source.url, ...flags, "-g");
  expect(await said(project, "status")).toEqual([`Also global: kit. ${verdict}.`]);

  home.write({ ".config/skillpm/skillpm-lock.json": "{" });
  expect((await project.ok("list")).stderr).toContain("Your global packages are not compared");
});
