import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { link, skill, skills } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";

test("an unquoted colon installs, with the file and line", async () => {
  const { project } = sandbox();
  project.write({
    "src/a/SKILL.md":
      "\n---\nname: a\ndescription: Use when: testing\n  and more\nargument-hint: [x] [y]\n---\n",
  });
  const { stderr } = await project.ok("install", "./src");
  expect(stderr).toContain('a/SKILL.md:4: "description"');
  expect(stderr).toContain('a/SKILL.md:6: "argument-hint"');
  expect((await project.json("info", "a")).description).toBe("Use when: testing and more");
});

test("a byte-order mark, CRLF and leading blank lines read as a clean file", async () => {
  const { project } = sandbox();
  const clean = (name) => `---\nname: ${name}\ndescription: >\n  Two\n  lines.\nversion: 1.10\n---\nBody\n`;
  const files = {
    a: `\ufeff${clean("a")}`,
    b: clean("b").replaceAll("\n", "\r\n"),
    c: `\n \n${clean("c")}`,
    d: clean("d").replaceAll("---", "--- "),
  };
  for (const [name, text] of Object.entries(files)) project.write({ [`src/${name}/SKILL.md`]: text });
  const { packages } = await project.json("install", "./src", "--list");
  expect(packages).toMatchObject(
    Object.keys(files).map((name) => ({
      name,
      path: name,
      kind: "skill",
      description: "Two lines.",
      version: "1.10",
    })),
  );
  const { warnings } = await project.json("install", "./src", "--all");
  expect(warnings).toEqual([
    { code: "agent-rejects", message: expect.stringMatching(/^a: codex will reject it.*byte-order mark/) },
  ]);
  for (const [name, text] of Object.entries(files)) {
    expect([project.read(`.agents/skills/${name}/SKILL.md`), project.pins()[name].version]).toEqual([
      text,
      "1.10",
    ]);
  }
});

test("breaches of the spec are warnings", async () => {
  const { project } = sandbox();
  project.write({
    "src/folder/SKILL.md": `---\nname: other\ndescription: ${"x".repeat(1100)}\ncolour: red\n---\n`,
    "src/b/SKILL.md": "---\nname: -My_Odd  Name\ndescription: d\n---\n",
    "src/Nameless/SKILL.md": "---\ndescription: d\n---\n",
    "src/mute/SKILL.md": "---\nname: mute\n---\n",
    "src/constructor/SKILL.md": skill("constructor"),
  });
  const { stderr } = await project.ok("install", "./src", "--all");
  expect(project.names(".claude/skills")).toEqual([
    "constructor",
    "mute",
    "my-odd-name",
    "nameless",
    "other",
  ]);
  for (const text of [
    "1100 characters",
    "differs from its folder",
    "unknown fields: colour",
    "mute: codex may reject it",
  ]) {
    expect(stderr).toContain(text);
  }
});

test("what is broken elsewhere in the repository is named, and harms nothing", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", {
    ...skills(["good", "fine"]),
    "skills/bad/SKILL.md": "---\nname: [unclosed\n---\n",
    "skills/bare/SKILL.md": "No frontmatter.\n",
    "skills/wide/SKILL.md": Buffer.from(`\ufeff${skill("wide")}`, "utf16le"),
    "docs/dangling": link("nowhere"),
    "docs/A.md": "",
    "docs/a.md": "",
  });
  expect((await project.ok("install", source.url, "-s", "good")).stderr).toContain(
    "skills/bad/SKILL.md:2: is not valid YAML",
  );
  expect((await project.ok("install", source.url, "--list")).stdout).toMatch(
    /bare.*BROKEN.*no frontmatter[^]*UTF-16/,
  );
  const message = await project.fails("invalid-skill", "install", source.url, "--all");
  await project.ok("install", source.url, "--all", .../--exclude .*/.exec(message)[0].split(" "));
  expect(Object.keys(project.pins())).toEqual(["fine", "good"]);
});

test("a skill at the root is the whole folder", async () => {
  const { project, repo } = sandbox();
  await project.ok("install", repo("up", { "SKILL.md": skill("whole"), "scripts/x.py": "x" }).url);
  expect(project.pins().whole.files.map(({ path }) => path)).toEqual(["SKILL.md", "scripts/x.py"]);
});

test("the whole tree is searched, and --all takes what is published", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", {
    "SKILL.md": skill("root"),
    "skills/a/SKILL.md": skill("a"),
    "skills/a/examples/inner/SKILL.md": skill("inner"),
    "skills/.curated/b/SKILL.md": skill("b"),
    "x/y/skills/z/SKILL.md": skill("z"),
    ".claude/skills/dev/SKILL.md": skill("dev"),
  });
  expect((await project.json("install", source.url, "-l")).packages.map(({ name }) => name)).toEqual([
    "a",
    "b",
    "dev",
    "root",
    "z",
  ]);
  const { stderr } = await project.ok("install", source.url, "--all");
  expect(Object.keys(project.pins())).toEqual(["a", "b", "z"]);
  expect(stderr).toMatch(/leaves out dev[^]*leaves out root[^]*a: codex will list examples\/inner\/SKILL.md/);
  expect(await project.fails("skill-not-found", "install", source.url, "-s", "inner")).toContain(
    "-s skills/a/examples/inner",
  );
  await project.ok("install", source.url, "-s", "skills/a/examples/inner", "root", "dev");
  expect(Object.keys(project.pins())).toEqual(["a", "b", "dev", "inner", "root", "z"]);
});

test("identical trees of one name count once, and different ones are an error", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", {
    "p/a/SKILL.md": skill("a"),
    "q/a/SKILL.md": skill("a"),
    "p/b/SKILL.md": skill("b"),
    "q/b/SKILL.md": skill("b", "2"),
  });
  expect(await project.fails("name-conflict", "install", source.url, "--all")).toContain("b: p/b, q/b");
  await project.ok("install", source.url, "--all", "--exclude", "p/b");
  expect(Object.values(project.pins()).map(({ source: { path } }) => path)).toEqual(["p/a", "q/b"]);
});

test.each(["git", "folder"])("links within a %s source arrive as real files", async (type) => {
  const { project, repo } = sandbox();
  const source = repo("up", {
    "texts/a.md": skill("a"),
    "shared/lib/x.txt": "x",
    "shared/again": link("lib/x.txt"),
    "skills/a/SKILL.md": link("../../texts/a.md"),
    "skills/a/shared": link("../../shared"),
  });
  await project.ok("install", type === "git" ? source.url : "../up");
  expect(Object.values(project.snapshot()).filter((kind) => kind.startsWith("->"))).toEqual([
    "-> ../../.agents/skills/a",
  ]);
  expect(project.pins().a.files.map(({ path }) => path)).toEqual([
    "SKILL.md",
    "shared/again",
    "shared/lib/x.txt",
  ]);
  expect(project.read(".agents/skills/a/shared/again")).toBe("x");
});

test.each([
  ["out", { "a/out": link("../../secret") }],
  ["abs", { "a/abs": link("/etc/hostname") }],
  ["gone", { "a/gone": link("nowhere") }],
  ["ping", { "a/ping": link("pong"), "a/pong": link("ping") }],
  ["up", { "a/sub/up": link("..") }],
  ["Doc", { "a/Doc/x": "", "a/doc/y": "" }],
  ["é", { "a/\u00e9": "", "a/e\u0301": "" }],
  ["CON.txt", { "a/CON.txt": "" }],
  ["what?", { "a/what?": "" }],
  ["dot.", { "a/dot.": "" }],
  ["back\\slash", { "a/back\\slash": "" }],
  ["bell", { "a/bell\u0007": "" }],
])("a package with %s is refused, naming the path", async (path, files) => {
  const { project, repo, folder } = sandbox();
  folder(".", { secret: "secret" });
  const source = repo("up", { "a/SKILL.md": skill("a"), ...files });
  for (const spelling of [source.url, "../up"])
    expect(await project.fails("unsafe-path", "install", spelling)).toContain(path);
});

test.each([".git", ".GIT", ".."])("a crafted git tree with a %s folder is refused", async (name) => {
  const { project, repo } = sandbox();
  const source = repo("up");
  const blob = source.gitWith(skill("a"), "hash-object", "-w", "--stdin");
  const inner = source.gitWith(`100644 blob ${blob}\tconfig\n`, "mktree");
  const tree = source.gitWith(`100644 blob ${blob}\tSKILL.md\n040000 tree ${inner}\t${name}\n`, "mktree");
  source.git("update-ref", "HEAD", source.git("commit-tree", "-m", "x", tree));
  expect(await project.fails("unsafe-path", "install", source.url)).toContain(`${name}/config`);
});

test("a pipe, and a name that is a path, are refused", async () => {
  const { project, folder } = sandbox();
  const source = folder("src", { "a/SKILL.md": skill("a"), "b/SKILL.md": skill("../../x") });
  execFileSync("mkfifo", [source.at("a/pipe")]);
  expect(await project.fails("unsafe-path", "install", "../src/a")).toContain('"pipe"');
  expect(await project.fails("invalid-skill", "install", "../src/b")).toContain("../../x");
});

test("an LFS pointer and a submodule are warnings, and no filter runs", async () => {
  const { project, repo, home } = sandbox();
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 5\n`;
  const source = repo("up", {
    "SKILL.md": skill("a"),
    "model.bin": pointer,
    ".gitattributes": "*.bin filter=lfs\n",
  });
  source.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor`);
  source.git("commit", "-qm", "submodule");
  home.git("config", "--global", "filter.lfs.smudge", `touch ${home.at("ran")}`);
  expect((await project.ok("install", source.url)).stderr).toMatch(
    /vendor is a git submodule[^]*model\.bin is a Git LFS pointer/,
  );
  expect([project.read(".agents/skills/a/model.bin"), home.has("ran")]).toEqual([pointer, false]);
});

test("packages past a limit are refused", async () => {
  const { project, folder } = sandbox();
  const doubling = Object.fromEntries(
    Array.from({ length: 16 }, (_, level) =>
      ["x", "y"].map((name) => [`levels/${level}/${name}`, link(`../${level + 1}`)]),
    ).flat(),
  );
  const source = folder("src", {
    ...skills(["large", "deep", "many", "manifest"]),
    ...doubling,
    "levels/16/leaf": "",
    "skills/many/all": link("../../levels/0"),
    "skills/large/blob": "",
    [`skills/deep/${"d/".repeat(64)}x`]: "",
    "skills/wordy/SKILL.md": `---\nname: wordy\ndescription: ${"x".repeat(256 * 1024)}\n---\n`,
    "skills/manifest/skillpm.package.json": " ".repeat(4 * 1024 * 1024 + 1),
  });
  fs.truncateSync(source.at("skills/large/blob"), 512 * 1024 * 1024);
  const refusal = (code, name) => project.fails(code, "install", "../src", "-s", name);
  expect(await refusal("limit-exceeded", "large")).toContain("512 MiB");
  expect(await refusal("limit-exceeded", "many")).toContain("20000 files");
  expect(await refusal("limit-exceeded", "manifest")).toContain("4 MiB");
  expect(await refusal("unsafe-path", "deep")).toContain("64 levels");
  expect(await refusal("invalid-skill", "wordy")).toContain("256 KiB");
});
