import fs from "node:fs";
import { expect, test } from "vitest";
import { link, skill, skills } from "../../support/files.js";
import { resume, sandbox, until } from "../../support/sandbox.js";
import { expectNoDebris } from "../../support/state.js";

test("a hand-written skill of the same name stops the install; --as and --force get past it", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["pdf"]));
  project.write({ ".claude/skills/pdf/SKILL.md": skill("pdf", "Mine.\n") });
  const mine = project.snapshot();
  expect(await project.fails("local-changes", "install", source.url, "-y")).toMatch(
    /\.claude\/skills\/pdf[^]*--as[^]*--force/,
  );
  expect(project.has(".skillpm")).toBe(false);

  const { saved } = await project.json("install", source.url, "--force");
  expect(project.read(`${saved[0].savedAs}/SKILL.md`)).toBe(skill("pdf", "Mine.\n"));
  expect(project.read(".claude/skills/pdf/SKILL.md")).toBe(skill("pdf"));
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(mine);

  await project.ok("install", source.url, "--as", "their-pdf");
  expect(project.names(".claude/skills")).toEqual(["pdf", "their-pdf"]);
});

test("removing a package from a folder leaves that folder", async () => {
  const { project } = sandbox();
  project.write(skills(["demo"]));
  await project.ok("install", "./skills/demo");
  expect(project.readJson("skillpm.json").packages).toEqual({ demo: { source: "./skills/demo" } });
  await project.ok("remove", "demo");
  expect(project.read("skills/demo/SKILL.md")).toBe(skill("demo"));
  expect(project.names(".")).toEqual([".skillpm", "skillpm-lock.json", "skillpm.json", "skills"]);
});

test.each([["update"], ["remove", "a"], ["rollback"]])(
  "%s stops at an edit and an added file, and --force saves both",
  async (...words) => {
    const { project, repo } = sandbox();
    const source = repo("up", skills(["a"]));
    await project.ok("install", source.url);
    source.commit(skills(["a"], "Two.\n"));
    project.write({ ".agents/skills/a/SKILL.md": "edited", ".agents/skills/a/notes.md": "notes" });
    const edited = project.snapshot();
    expect(await project.fails("local-changes", ...words)).toMatch(
      /a\/SKILL\.md is modified\n.*a\/notes\.md is not part/,
    );

    const [{ savedAs }] = (await project.json(...words, "--force")).saved;
    await project.ok("gc", "--keep", "2");
    expect([project.read(`${savedAs}/SKILL.md`), project.read(`${savedAs}/notes.md`)]).toEqual([
      "edited",
      "notes",
    ]);
    if (words[0] === "rollback") return;
    await project.ok("rollback");
    expect(project.snapshot()).toEqual(edited);
  },
);

test("other operations leave an edit alone and warn; --frozen fails; --force repairs", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a", "b"]));
  await project.ok("install", source.url, "-s", "a");
  project.write({ ".agents/skills/a/SKILL.md": "edited" });
  expect((await project.ok("install", source.url, "-s", "b", "--force")).stderr).toContain(
    "a/SKILL.md is modified",
  );
  expect((await project.ok("install")).stderr).toContain("a/SKILL.md is modified");
  await project.fails("local-changes", "install", "--frozen");
  await project.ok("remove", "b", "--force");
  expect(project.read(".agents/skills/a/SKILL.md")).toBe("edited");
  await project.ok("install", "--frozen", "--force");
  await project.ok("audit");
  await project.ok("rollback");
  expect(project.read(".agents/skills/a/SKILL.md")).toBe("edited");
});

test("an edit that lands between the plan and the switch is saved", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a"]));
  await project.ok("install", source.url);
  source.commit(skills(["a"], "Two.\n"));
  const update = project.start("update", {
    faults: { match: "^rename \\S+/\\.agents/skills/a ", action: "stop" },
  });
  await until(() => update.output.stderr.includes("paused"));
  project.write({ ".agents/skills/a/late.md": "late" });
  const [, savedAs] = /now in (\S+)\./.exec((await resume(update)).stderr);
  expect(project.read(`${savedAs}/late.md`)).toBe("late");
});

test("litter blocks nothing, and litter that a package ships is still checked", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", { ...skills(["a"]), "skills/a/node_modules/dep/index.js": "one" });
  await project.ok("install", source.url);
  project.write({
    ".agents/skills/a/__pycache__/x.pyc": "x",
    ".agents/skills/a/node_modules/other/y.js": "y",
  });
  await project.ok("audit");
  expect(await project.findings()).toEqual([
    "litter .agents/skills/a/__pycache__",
    "litter .agents/skills/a/node_modules/other",
  ]);
  expect((await project.run("audit", "--strict")).code).toBe(1);
  source.commit(skills(["a"], "Two.\n"));
  expect((await project.json("update")).saved).toEqual([]);
  project.write({ ".agents/skills/a/node_modules/dep/index.js": "two" });
  expect(await project.findings()).toEqual(["file-modified .agents/skills/a/node_modules/dep/index.js"]);
});

test("a second source of one name is refused, naming the first", async () => {
  const { project, repo } = sandbox();
  const [first, second] = [repo("first", skills(["x"])), repo("second", skills(["x"], "Other.\n"))];
  await project.fails("name-conflict", "install", first.url, second.url);
  await project.ok("install", first.url);
  expect(await project.fails("name-conflict", "install", second.url, "--force")).toContain(first.url);
});

test.each([
  [".agents/skills/mine", "./.agents/skills/mine", {}],
  [".claude/skills/mine", "./.claude/skills", {}],
  [".agents/skills/mine", "./shortcut", { shortcut: link(".agents/skills/mine") }],
])("a source at %s, installed as %s, survives everything", async (place, source, more) => {
  const { project } = sandbox();
  project.write({ [`${place}/SKILL.md`]: skill("mine"), ...more });
  await project.ok("install", source);
  await project.ok("audit");
  fs.appendFileSync(project.at(place, "SKILL.md"), "More.\n");
  await project.ok("update");
  await project.ok("audit");
  for (const words of [["rollback"], ["install"], ["remove", "mine"]]) {
    await project.ok(...words, "--force");
    expect(project.read(`${place}/SKILL.md`)).toBe(skill("mine", "Body.\nMore.\n"));
    expect(fs.lstatSync(project.at(place)).isDirectory()).toBe(true);
  }
});

test("a target that holds a source is never replaced, even by force", async () => {
  const { project } = sandbox();
  project.write({ ".agents/skills/mine/inner/SKILL.md": skill("mine") });
  await project.fails("source-overlap", "install", "./.agents/skills/mine/inner", "--force");
});

test("a source that holds the project and the cache does not swallow them", async () => {
  const { project, repo } = sandbox();
  const options = { env: { XDG_CACHE_HOME: project.at("cache") } };
  project.write({ "SKILL.md": skill("self") });
  await project.ok("install", repo("up", skills(["a"])).url, options);
  await project.ok("install", ".", options);
  expect(project.pins().self.files.map(({ path }) => path)).toEqual(["SKILL.md"]);
  expect((await project.json("update", options)).outcome).toBe("unchanged");
});

test.each([
  [
    '{\n  "lockfileVersion": 1,\n<<<<<<< HEAD\n  "packages": {}\n=======\n>>>>>>> x\n}\n',
    "skillpm-lock.json:3: has a git conflict marker",
  ],
  ['{\n  "lockfileVersion": 1,\n  "packages": {\n', "skillpm-lock.json:4: is not valid JSON"],
  ["", "skillpm-lock.json:1: is empty"],
])("a broken lockfile is never read as empty (%#)", async (text, message) => {
  const { project } = sandbox();
  project.write(skills(["a", "b"]));
  await project.ok("install", "./skills/a");
  project.write({ "skillpm-lock.json": text });
  for (const words of [["install", "./skills/b"], ["list"], ["remove", "a"]]) {
    expect(await project.fails("invalid-file", ...words)).toContain(message);
  }
});

test.each(["^write \\S+/staging/packages/", "^rename \\S+/new/0 ", "^rename \\S+ \\S+/current.json"])(
  "a disk that fills at %s leaves the old version",
  async (match) => {
    const { project, repo } = sandbox();
    const source = repo("up", skills(["a"]));
    await project.ok("install", source.url);
    source.commit(skills(["a"], "Two.\n"));
    expect(await project.fails("io", "update", { faults: { match, action: "ENOSPC" } })).toContain(
      "disk space",
    );
    expectNoDebris(project);
  },
);
