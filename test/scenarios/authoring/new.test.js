import fs from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { newPackage } from "../../../dist/index.js";
import { checkout, sandbox } from "../../support/sandbox.js";

test.each([
  ["skill", [], ".agents/skills/notes/SKILL.md"],
  ["extension", ["-e", "notes"], ".claude/agents/notes-reviewer.md"],
])(
  "a new %s is valid, packs whole, and installs with no warning about it",
  async (kind, selection, placed) => {
    const { project, folder } = sandbox();
    const work = folder("my wörk");
    const made = await work.json("new", "a/notes", "--kind", kind, "--description", "Use when: taking notes");
    expect(made).toMatchObject({ name: "notes", kind, path: work.at("a/notes") });
    await work.ok("validate", "a/notes", "--strict");
    const packed = await work.json("pack", "a/notes");
    expect(packed).toMatchObject({ files: made.files.toSorted(), warnings: [] });
    expect(
      (await project.json("install", packed.path, ...selection, "-a", "claude-code,codex")).warnings.map(
        ({ code }) => code,
      ),
    ).toEqual(kind === "skill" ? [] : ["upgrade-needed"]);
    expect(project.pins().notes).toMatchObject({ kind, digest: packed.digest });
    expect(project.has(placed)).toBe(true);
  },
);

test("any text survives in the frontmatter, for either version of YAML", async () => {
  const { project } = sandbox();
  for (const [name, description] of [
    ["no", "yes"],
    ["123", "a: b # c\n---\n'é\""],
  ]) {
    await project.ok("new", name, "--description", description, "--license", "1.0");
    const yaml = project.read(`${name}/SKILL.md`).split(/^---$/m)[1];
    for (const version of ["1.1", "1.2"])
      expect(parse(yaml, { version })).toEqual({ name, description, license: "1.0" });
  }
  await project.ok("validate", "--strict");
});

test("each field of the schema is asked for, with its rule, unless it is given", async () => {
  const { project } = sandbox();
  const { properties } = JSON.parse(
    fs.readFileSync(`${checkout}/schemas/foreign/newPackage.schema.json`, "utf8"),
  );
  const questions = new Map();
  const answers = { name: "notes", npmName: "@acme/notes", author: "Zoë" };
  const ask = async (question) => {
    questions.set(question.field, question);
    return answers[question.field] ?? "";
  };
  await newPackage({ cwd: project.path, license: "MIT", ask });
  expect([...questions.keys()]).toEqual(Object.keys(properties).filter((field) => field !== "license"));
  expect(["", "My Notes", "ok"].map(questions.get("name").problemWith)).toEqual([
    properties.name.description,
    properties.name.description,
    undefined,
  ]);
  expect(project.readJson("notes/package.json")).toMatchObject({
    name: "@acme/notes",
    version: "0.1.0",
    author: "Zoë",
    license: "MIT",
  });
  expect(await project.run("validate", "--strict")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("placeholder"),
  });
});

test.each([
  ["usage", "new", "skillpm new <folder>"],
  ["usage", "new My_Notes", "lower-case"],
  ["usage", "new con", "Windows"],
  ["usage", "new a --version 1.0", "semantic version"],
  ["usage", "new a --kind plugin", "skill or extension"],
  ["usage", "new a --npm-name Notes", "@acme/notes"],
  ["already-exists", "new mine", "mine/SKILL.md"],
])("%s: skillpm %s", async (code, line, advice) => {
  const { project } = sandbox();
  expect(await project.write({ "mine/SKILL.md": "Mine." }).fails(code, ...line.split(" "))).toContain(advice);
});

test("a full disk leaves no half of a package", async () => {
  const { project } = sandbox();
  const faults = { match: "^write .*/package.json", action: "ENOSPC" };
  expect(await project.fails("io", "new", "a/notes", { faults })).toContain("Free some disk space");
});
