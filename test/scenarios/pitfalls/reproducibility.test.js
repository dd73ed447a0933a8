import { expect, test } from "vitest";
import { executable, skill, skills, snapshot } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";

const agentFiles = (project) => project.snapshot({ skip: [".git", ".skillpm"] });

test("a teammate gets the locked bytes after upstream moves, and a failure after it forgets them", async () => {
  const { repo, dropCache } = sandbox();
  const [source, team] = [repo("up", skills(["a", "b"])), repo("team")];
  await team.ok("install", source.url, "--all", "-a", "claude-code", "codex", "windsurf");
  team.git("add", "skillpm.json", "skillpm-lock.json");
  team.git("commit", "-qm", "skills");
  source.commit(skills(["a", "b"], "Moved.\n"));
  dropCache();
  const mate = team.clone("mate");
  const files = mate.snapshot({ times: true });
  await mate.ok("install", "--frozen");
  expect(agentFiles(mate)).toEqual(agentFiles(team));
  expect(mate.snapshot({ times: true })).toMatchObject(files);

  source.git("update-ref", "-d", "HEAD");
  source.commit();
  source.git("reflog", "expire", "--expire=now", "--all");
  source.git("gc", "-q", "--prune=now");
  dropCache();
  await team.clone("late").fails("ref-not-found", "install");
});

test("a folder that has changed since it was locked is a failure, not a new pin", async () => {
  const { project } = sandbox();
  await project.write(skills(["a"])).ok("install", "./skills/a");
  project.write({ ...skills(["a"], "Two.\n"), ".agents": null, ".claude": null, ".skillpm": null });
  await project.fails("digest-mismatch", "install");
});

test("--frozen fails whichever way the two files disagree", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a", "b"]));
  await project.ok("install", source.url, "-s", "a");
  const edits = [
    ["skillpm.json", ({ packages }) => (packages.b = { source: source.url })],
    ["skillpm.json", ({ packages }) => delete packages.a],
    ["skillpm.json", ({ packages }) => (packages.a.ref = "main")],
    ["skillpm-lock.json", ({ packages }) => (packages.a.source.url = "file:///elsewhere")],
  ];
  for (const [index, [file, edit]] of edits.entries()) {
    const copy = project.copy(`copy-${index}`);
    copy.editJson(file, edit);
    await copy.fails("lock-mismatch", "install", "--frozen");
    await copy.ok("install");
    await copy.ok("audit");
  }
});

test("line-end settings, attributes, locale and umask change neither digest nor lockfile", async () => {
  const { project, repo, folder, home, dropCache } = sandbox();
  const source = repo("up", {
    ...skills(["chata", "hrad", "ibis", "10", "9"], "$Format:%H$ $Id$\n"),
    "skills/hrad/Ch.md": "x\n",
    "skills/hrad/run.sh": executable("echo\n"),
  });
  source.gitWith(
    "",
    "update-index",
    "--add",
    "--cacheinfo",
    `100644,${source.gitWith("* text eol=crlf export-subst ident\n", "hash-object", "-w", "--stdin")},.gitattributes`,
  );
  source.git("commit", "-qm", "attributes");
  await project.ok("install", source.url, "--all");
  dropCache();
  home.git("config", "--global", "core.autocrlf", "true");
  const other = folder("other");
  const NODE_OPTIONS = "--import=data:text/javascript,process.umask(0o077)";
  await other.ok("install", source.url, "--all", { env: { LC_ALL: "cs_CZ.UTF-8", NODE_OPTIONS } });
  expect(other.snapshot()).toEqual(project.snapshot());
  expect(other.read(".agents/skills/hrad/SKILL.md")).toBe(skill("hrad", "$Format:%H$ $Id$\n"));
  const order = [...other.read("skillpm-lock.json").matchAll(/^ {4}"(\w+)": \{/gm)].map(([, name]) => name);
  expect(order).toEqual(["10", "9", "chata", "hrad", "ibis"]);
});

test.each([
  ["core.autocrlf=true", "line-endings .agents/skills/a/SKILL.md"],
  ["core.symlinks=false", "link-as-file .claude/skills/a"],
])("committed folders checked out with %s are diagnosed and repaired", async (setting, finding) => {
  const { repo } = sandbox();
  const team = repo("team");
  await team.ok("install", repo("up", skills(["a"])).url);
  team.commit();
  const mate = team.clone("mate", "-c", setting);
  expect(await mate.findings()).toEqual([finding]);
  expect((await mate.run("audit")).stdout).toMatch(
    new RegExp(`${setting.split("=")[0]}.*\`skillpm install\` repairs it`),
  );
  const lock = mate.read("skillpm-lock.json");
  expect((await mate.json("install")).saved).toEqual([]);
  expect(await mate.findings()).toEqual([]);
  expect(mate.read("skillpm-lock.json")).toBe(lock);
});

test("installing twice changes no file but the stat cache, not even its time", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a"]));
  await project.ok("install", source.url);
  const before = project.snapshot({ skip: [".skillpm/stats"], times: true });
  for (const words of [["install", source.url], ["install"], ["install", "--frozen"], ["update"]]) {
    expect((await project.json(...words)).outcome).toBe("unchanged");
  }
  // With no PATH there is no git to run.
  await project.ok("install", { env: { PATH: "" } });
  expect(project.snapshot({ skip: [".skillpm/stats"], times: true })).toEqual(before);
});

test("odd files arrive unchanged, from git, a folder and the store", async () => {
  const { project, repo, folder } = sandbox();
  const source = repo("up", {
    "a/SKILL.md": skill("a"),
    "a/__init__.py": "",
    "a/metadata.json": "{}\n",
    "a/.env.example": "X=\n",
    "a/__proto__": "p",
    "a/bin/run": executable("#!/bin/sh\n"),
    "a/bytes.bin": Buffer.from([0, 255, 13, 10, 128]),
    [`a/${"long ".repeat(30)}x/${"é".repeat(90)}.md`]: "long",
  });
  const published = snapshot(source.at("a"));
  const local = folder("local");
  await project.ok("install", source.url);
  await local.ok("install", "../up/a");
  expect(local.pins().a.digest).toBe(project.pins().a.digest);
  await local.ok("remove", "a");
  source.write({ a: null });
  await local.ok("rollback");
  for (const one of [project, local]) {
    expect(snapshot(one.at(".agents/skills/a"))).toEqual(published);
    expect(await one.findings()).toEqual([]);
  }
});

test("the digest is the documented one", async () => {
  const { project } = sandbox();
  project.write({
    "demo/SKILL.md": "---\nname: demo\ndescription: d\n---\nhi\n",
    "demo/scripts/run.sh": executable("echo hi\n"),
  });
  await project.ok("install", "./demo");
  expect(project.pins().demo.digest).toBe(
    "sha256:c7554d78a858626abeada355ef31521826496efa55d1305f2bc235f452012840",
  );
});

test("new content under an old version is a change", async () => {
  const { project, repo } = sandbox();
  const text = (body) => ({ "SKILL.md": `---\nname: a\ndescription: d\nversion: 1.0.0\n---\n${body}` });
  const source = repo("up", text("one"));
  await project.ok("install", source.url);
  source.commit(text("two"));
  expect((await project.json("update")).changes).toMatchObject([
    { action: "updated", from: { version: "1.0.0" }, to: { version: "1.0.0" } },
  ]);
  expect(project.read(".claude/skills/a/SKILL.md")).toMatch(/two$/);
});
