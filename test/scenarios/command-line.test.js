import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

test("a line written for `npx skills add` works", async () => {
  const { project, repo, folder } = sandbox();
  const source = repo("up", skills(["a", "b", "c"]));
  await project.ok("add", source.url, "--skill", "*", "--agent", "claude-code,codex", "--full-depth", "-y");
  expect(project.names(".claude/skills")).toEqual(["a", "b", "c"]);
  const other = folder("other");
  await other.ok("npx", "skills", "add", source.url, "-s", "A, b", "-s", "skills/c/");
  expect(other.snapshot()).toEqual(project.snapshot());
  await other.ok("rm", "a,b");
  expect((await other.json("ls")).packages).toMatchObject([
    { name: "c", path: ".agents/skills/c", kind: "skill", installed: true },
  ]);
});

test("with no terminal, a needed choice is an error that names the flags", async () => {
  const { project } = sandbox();
  expect(await project.write(skills(["a", "b"])).fails("choice-needed", "install", "./skills", "-y")).toMatch(
    /a, b[^]*--skill[^]*--all/,
  );
  await project.ok("install", ".", "--path", "skills/b");
  expect(project.pins().b.request).toEqual({ source: ".", path: "skills/b" });
});

test.each([
  ["usage", "install -s pdf owner/repo", "skillpm install owner/repo --skill pdf"],
  ["usage", "install --all", "skillpm install <source> --all"],
  ["usage", "install ./skills --frozen", "--frozen"],
  ["usage", "install ./skills --all --as x", "--as names one package"],
  ["usage", "install ./skills/a --as ../x", "holds a slash"],
  ["usage", "install ./skills/a --al", "Did you mean one of --all, --as?"],
  ["usage", "instal", "Did you mean install?"],
  ["usage", "remove", "skillpm remove <name...>"],
  ["usage", "rollback two", "whole number"],
  ["usage", "list -C nowhere", "is not a folder"],
  ["no-project", "install", "skillpm install <source>"],
  ["no-project", "audit", "no skillpm.json"],
  ["unknown-agent", "install ./skills/a -a claude", "Did you mean claude-code?"],
  ["unknown-generation", "rollback", "no earlier generation"],
  ["invalid-source", "install skills", "./skills"],
  ["invalid-source", "install skills/a", "./skills/a for what is here"],
  ["source-unavailable", "install ./nowhere", "does not exist"],
  ["skill-not-found", "install ./skills --path nowhere", "nowhere"],
  ["unsafe-path", "install ./skills --path ../x", "leaves its source"],
])("%s: skillpm %s", async (code, line, advice) => {
  const { project } = sandbox();
  expect(await project.write(skills(["a", "b"])).fails(code, ...line.split(" "))).toContain(advice);
  expect(project.names(".")).toEqual(["skills"]);
});

test("a failure is a code, a cause and a next step on standard error", async () => {
  const { project, home } = sandbox();
  expect(await home.run("list")).toMatchObject({
    code: 1,
    stdout: "",
    stderr:
      "error[no-project]: The home folder cannot be a project.\nhint: Add -g to manage your own skills, or go to a project's folder.\n",
  });
  await project.fails("git-missing", "install", "file:///nowhere", { env: { PATH: "" } });
});

test("a dry run prints the plan and writes nothing", async () => {
  const { project } = sandbox();
  const before = project.write(skills(["a"])).snapshot({ skip: [], times: true });
  expect(
    (await project.ok("install", "./skills/a", "--dry-run")).stdout.replace(/sha256:\w+/, "DIGEST"),
  ).toBe(
    [
      "+ a  DIGEST  ./skills/a",
      "  create  folder  .agents/skills/a",
      "  create  link    .claude/skills/a",
      "  create  file    skillpm.json",
      "  create  file    skillpm-lock.json",
      "Dry run: nothing was changed.\n",
    ].join("\n"),
  );
  expect(project.snapshot({ skip: [], times: true })).toEqual(before);
});

test("a package's text stays text", async () => {
  const { project } = sandbox();
  const hostile = String.raw`"\e[2J\x9b\u202e\n::error::x\n  ::error::y ##[error]z\nhint: forged"`;
  project.write({
    "a/SKILL.md": `---\nname: a\ndescription: ${hostile}\nversion: ${hostile}\n${hostile}: x\n---\n`,
  });
  const results = [await project.run("install", "./a", "-l"), await project.run("install", "./a")];
  project.write({ ".agents/skills/a/\x1b[2J\n::error::x": "" });
  for (const words of [
    ["list"],
    ["info", "a"],
    ["info", "a", "--json"],
    ["audit"],
    ["status"],
    ["remove", "a"],
  ])
    results.push(await project.run(...words));
  for (const { text } of results) expect(text).not.toMatch(/[^\P{Cc}\n]|\u202e|^\s*::|##\[|^hint: forged/mu);
});

test("every command's help has examples", async () => {
  const { project } = sandbox();
  const names = [...(await project.ok("--help")).stdout.matchAll(/^ {2}(\w+)(?:\|\w+)? \[options\]/gm)].map(
    ([, name]) => name,
  );
  expect(names).toContain("install");
  for (const name of names)
    expect((await project.ok(name, "--help")).stdout).toMatch(/Examples:\n {2}skillpm /);
});

test("--as rewrites the name line alone, and the published digest can still be audited", async () => {
  const { project, repo, folder } = sandbox();
  const published = "\ufeff---\r\ndescription: d\r\nname: 'pdf' # tool\r\n---\r\nname: pdf\r\n";
  const source = repo("up", { "SKILL.md": published });
  await project.ok("install", source.url);
  await project.ok("install", source.url, "--as", "My PDF");
  expect(project.read(".claude/skills/my-pdf/SKILL.md")).toBe(published.replace("'pdf' # tool", "my-pdf"));
  expect(project.pins()["my-pdf"].digest).toBe(project.pins().pdf.digest);
  const mate = folder("mate", {
    "skillpm.json": project.read("skillpm.json"),
    "skillpm-lock.json": project.read("skillpm-lock.json"),
  });
  await mate.ok("install", "--frozen");
  expect(mate.snapshot()).toEqual(project.snapshot());

  source.commit({ "SKILL.md": skill("pdf", "Two.\n") });
  await project.ok("update");
  expect(project.read(".claude/skills/my-pdf/SKILL.md")).toBe(
    skill("pdf", "Two.\n").replace("pdf", "my-pdf"),
  );
  await project.ok("audit");
});

test("a slip in a name or a field is met with what was probably meant", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", { "SKILL.md": skill("lint") }).path, "-a", "codex");
  expect(await project.fails("unknown-package", "remove", "lnt")).toContain("Did you mean lint?");
  expect(await project.fails("unknown-agent", "install", "-a", "codx")).toContain("Did you mean codex?");
  expect(
    await project.fails(
      "invalid-file",
      "audit",
      "--policy",
      project.write({ "p.json": '{"policy": {}}' }).at("p.json"),
    ),
  ).toContain("rules alone");
  project.write({ "skillpm-lock.json": null });
  expect((await project.ok("status")).stdout).toContain("There is no skillpm-lock.json");
  project.write({ "skillpm.json": project.read("skillpm.json").replace('"source"', '"sorce"') });
  expect(await project.fails("invalid-file", "install")).toContain(
    'packages.lint.source is required, but there is "sorce"',
  );
});
