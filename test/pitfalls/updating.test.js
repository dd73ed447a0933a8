import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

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
