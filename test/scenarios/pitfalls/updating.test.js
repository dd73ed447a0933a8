import { expect, test } from "vitest";
import { skill, skills } from "../../support/files.js";
import { sandbox } from "../../support/sandbox.js";

test("an update moves only what was named, and keeps agents and link mode", async () => {
  const { project, repo, home } = sandbox();
  const source = repo("up", skills(["a", "b", "same", "sibling"]));
  await project.ok("install", source.url, "-s", "a,b,same", "-a", "windsurf", "roo", "--copy");
  const [settings, { b, same }] = [project.read("skillpm.json"), project.pins()];
  source.commit(skills(["a", "b", "new"], "Two.\n"));
  home.write({ ".claude/settings.json": "{}" });
  expect((await project.ok("install", source.url, "-s", "a")).stderr).toContain("a stays at its pin");
  await project.ok("update", "a");
  expect(project.pins().b).toEqual(b);
  expect((await project.json("update")).changes.map(({ name }) => name)).toEqual(["b"]);
  expect([project.read("skillpm.json"), project.pins().same]).toEqual([settings, same]);
  expect(project.names(".roo/skills")).toEqual(["a", "b", "same"]);
  expect([project.snapshot()[".roo/skills/a"], project.read(".roo/skills/a/SKILL.md")]).toEqual([
    "folder",
    skill("a", "Two.\n"),
  ]);
  expect(project.has(".claude")).toBe(false);
});

test("every blocker is listed, nothing moves, and the --exclude line gets past them", async () => {
  const { project, repo } = sandbox();
  const [away, source] = [
    repo("away", skills(["far"])),
    repo("up", skills(["fine", "gone", "moved", "spoilt"])),
  ];
  await project.ok("install", away.url, source.url, "--all");
  away.write({ ".git": null });
  source.commit({
    ...skills(["fine"], "Two.\n"),
    "skills/gone": null,
    "skills/moved": null,
    "new/moved/SKILL.md": skill("moved"),
    "skills/spoilt/CON": "",
  });
  const message = await project.fails("update-blocked", "update");
  for (const text of [
    "Could not check far",
    "gone is gone from skills/gone",
    "moved has moved",
    "spoilt is refused",
  ])
    expect(message).toContain(text);
  const { changes } = await project.json("update", .../--exclude .*/.exec(message)[0].split(" "));
  expect(changes.map(({ name }) => name)).toEqual(["fine"]);
  await project.ok(.../skillpm (install .*)/.exec(message)[1].split(" "));
  expect(project.pins().moved.source.path).toBe("new/moved");
  expect(project.names(".claude/skills")).toEqual(["far", "fine", "gone", "moved", "spoilt"]);
});

test("an unknown skill, package or flag changes nothing", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["pdf", "a"]));
  await project.ok("install", source.url, "-s", "a");
  expect(await project.fails("skill-not-found", "install", source.url, "--skill", "pdf", "nosuch")).toContain(
    '"nosuch"',
  );
  await project.fails("skill-not-found", "install", source.url, "--all", "--exclude", "nosuch");
  await project.fails("unknown-package", "remove", "a", "nosuch");
  await project.fails("unknown-package", "update", "constructor");
  await project.fails("usage", "remove", "a", "--nosuch");
});

test("a subfolder is in the same project, up to a git root, unless init says otherwise", async () => {
  const { project, repo } = sandbox();
  await project.write({ ...skills(["a", "b"]), "deep/down/x": "" }).ok("install", "./skills/a");
  await project.ok("install", "../../skills/b", { cwd: "deep/down" });
  expect(project.pins().b.request).toEqual({ source: "./skills/b" });
  expect((await project.json("list", "-C", "deep")).packages).toHaveLength(2);

  const inner = repo("project/inner", { "sub/x": "" });
  expect((await inner.json("status", { cwd: "sub" })).root).toBe(inner.path);
  await project.ok("init", { cwd: "deep" });
  expect((await project.json("status", { cwd: "deep/down" })).root).toBe(project.at("deep"));
});

test("a clone with committed folders rolls back from an update to what was cloned", async () => {
  const { repo, dropCache } = sandbox();
  const [source, team] = [repo("up", skills(["a"])), repo("team")];
  await team.ok("install", source.url);
  team.commit();
  source.commit(skills(["a"], "Two.\n"));
  const mate = team.clone("mate");
  await mate.ok("update");
  dropCache();
  source.write({ ".git": null });
  await mate.ok("rollback");
  expect(mate.git("status", "--porcelain")).toBe("");
});

test("a rollback never drops what a pull brought, unless a generation is named", async () => {
  const { repo } = sandbox();
  const [source, team] = [
    repo("up", skills(["a", "b", "c"])),
    repo("team", { "skillpm.json": '{ "vendor": false }' }),
  ];
  await team.ok("install", source.url, "-s", "a");
  team.commit();
  const mate = team.clone("mate");
  await mate.ok("install");
  await team.ok("install", source.url, "-s", "b");
  team.commit();
  mate.git("pull", "-q");
  await mate.fails("project-changed", "rollback");
  await mate.ok("install", source.url, "-s", "c");
  await mate.ok("rollback");
  expect(Object.keys(mate.pins())).toEqual(["a", "b"]);
  expect(await mate.fails("project-changed", "rollback")).toContain("skillpm rollback 1");
  await mate.ok("rollback", "1");
  expect(mate.names(".claude/skills")).toEqual(["a"]);
});

test("update moves a pin whose commit is gone, though its bytes are the same", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("up", skills(["a"]));
  await project.ok("install", source.url);
  source.git("commit", "-q", "--amend", "-m", "reworded");
  source.git("reflog", "expire", "--expire=now", "--all");
  source.git("gc", "-q", "--prune=now");
  const clone = project.copy("clone").wipe();
  expect((await project.run("outdated", "--exit-code")).code).toBe(1);
  dropCache();
  expect(await clone.fails("ref-not-found", "install", "--frozen")).toMatch(/^a: /);
  await clone.ok("update");
  expect(clone.pins().a.source.commit).toBe(source.git("rev-parse", "HEAD"));
});

test("adding a source's other skills leaves the first at its tag", async () => {
  const { project, repo } = sandbox();
  const source = repo("up").release("v1.0.0", skills(["a"]));
  source.commit(skills(["a", "b"], "Two.\n"));
  await project.ok("install", `${source.url}#v1.0.0`);
  const { a } = project.pins();
  expect((await project.ok("install", source.url, "--all")).stderr).toContain("to leave v1.0.0");
  expect(project.pins()).toMatchObject({ a, b: { kind: "skill" } });
});

test("a pin that a pull has moved is not taken for an edit", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a"]));
  await project.ok("install", source.url);
  source.commit(skills(["a"], "Two.\n"));
  await project.ok("update", "--lockfile-only");
  expect((await project.json("status")).findings.map(({ rule }) => rule)).toEqual(["earlier-pin"]);
  expect((await project.json("diff", "--local")).packages).toEqual([]);
  project.write({ ".agents/skills/a/mine.md": "mine" });
  expect((await project.json("diff", "--local")).packages[0].files.map(({ path }) => path)).toEqual([
    "mine.md",
  ]);
});

test("a rename upstream is reported, and a skill that is its own source cannot be disabled", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a"]));
  await project.ok("install", source.url);
  source.commit({ "skills/a/SKILL.md": skill("other") });
  expect((await project.ok("outdated")).stderr).toContain('a is now called "other"');
  await project.write({ ".agents/skills/h/SKILL.md": skill("h") }).ok("install", "./.agents/skills/h");
  await project.fails("source-overlap", "disable", "h");
});
