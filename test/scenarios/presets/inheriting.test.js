import { expect, test } from "vitest";
import { inFolder, tgz } from "../../support/archives.js";
import { skill, skills } from "../../support/files.js";
import { serveGit } from "../../support/git-server.js";
import { kit } from "../../support/plugins.js";
import { presetFile, withPreset } from "../../support/presets.js";
import { sandbox } from "../../support/sandbox.js";
import { serve, siteOf } from "../../support/web.js";

test("init --extends installs what a preset gives, and a teammate gets it without the preset's source", async () => {
  const { repo, preset, standards, release, giving, dropCache } = withPreset();
  const team = repo("team");
  const { change, created } = await team.json("init", "--extends", preset, "--no-vendor");
  expect([created, change.presets[0].to.version]).toEqual([true, "1.0.0"]);
  expect(team.readJson("skillpm.json")).toEqual({ extends: [preset], vendor: false });
  expect(team.names(".claude/skills")).toEqual(["a", "b"]);
  expect(team.readJson("skillpm-lock.json").presets[preset].source.commit).toBe(
    standards.git("rev-parse", "HEAD"),
  );
  expect(await team.findings("--online")).toEqual([]);
  team.commit();

  release("v1.1.0", { packages: giving("c") });
  expect((await team.json("install")).outcome).toBe("unchanged");
  standards.write({ ".git": null });
  dropCache();
  const mate = team.clone("mate");
  await mate.ok("install", "--frozen");
  expect(mate.names(".claude/skills")).toEqual(["a", "b"]);
  expect(mate.git("status", "--porcelain")).toBe("");
});

test("a project adds, amends, replaces and disables, and info says where each came from", async () => {
  const { project, preset, up, repo } = withPreset();
  await project.ok("init", "--extends", preset);
  await project.ok("install", up.url, "-s", "c", "-a", "codex");
  await project.ok("disable", "a");
  const fork = repo("fork", skills(["b"], "Ours.\n"));
  project.editJson("skillpm.json", ({ packages }) => (packages.b = { source: fork.url, path: "skills/b" }));
  await project.ok("install");
  expect(project.readJson("skillpm.json")).toMatchObject({
    agents: ["codex"],
    packages: { a: { disabled: true } },
  });
  expect(project.readJson("skillpm.json").packages.a.source).toBeUndefined();
  expect(project.names(".claude/skills")).toEqual(["b", "c"]);
  expect(project.read(".agents/skills/b/SKILL.md")).toBe(skill("b", "Ours.\n"));
  const listed = await project.json("list");
  expect(listed.packages.map((one) => one.preset?.entry)).toEqual(["amended", "replaced", undefined]);
  expect(listed.presets).toMatchObject([{ name: preset, version: "1.0.0" }]);

  await project.ok("enable", "a");
  expect(Object.keys(project.readJson("skillpm.json").packages)).toEqual(["c", "b"]);
  expect((await project.ok("info", "a")).stdout).toContain(`skillpm.json > ${preset} > a`);
  expect(await project.fails("package-needed", "remove", "a")).toContain("skillpm disable a");
  expect(await project.fails("unknown-package", "remove", preset)).toContain('out of "extends"');
  expect(await project.fails("usage", "remove", "-a", "claude-code")).toContain(
    "gives the agent claude-code",
  );

  project.editJson("skillpm.json", (file) => delete file.extends);
  expect(await project.fails("lock-mismatch", "install", "--frozen")).toContain("but not in skillpm.json");
  await project.ok("install");
  expect(project.readJson("skillpm-lock.json")).toMatchObject({ lockfileVersion: 1 });
  expect(Object.keys(project.pins())).toEqual(["b", "c"]);
});

test("presets of any kind extend each other, a later one wins, and a cycle is an error", async () => {
  const { project, preset, giving, up, standards, release } = withPreset();
  const web = await serve({
    "/web.tgz": tgz(inFolder("web", presetFile({ agents: ["codex"], catalogs: ["acme/more"] }))),
  });
  project.write({
    "presets/team/skillpm.json": `\ufeff${JSON.stringify({
      extends: [preset],
      packages: { ...giving("c"), a: { disabled: true }, own: { source: "../../skills/own" } },
    })}\r\n`,
    ...skills(["own"]),
  });
  await project.ok("init", "--extends", `${web.origin}/web.tgz`, "./presets/team/skillpm.json");
  expect(project.names(".claude/skills")).toEqual(["b", "c", "own"]);
  expect((await project.json("status")).agents.map((one) => one.id ?? one)).toEqual(["codex", "claude-code"]);
  expect((await project.json("info", "b")).preset).toMatchObject({
    name: preset,
    via: [expect.stringContaining("team")],
  });
  expect(await project.findings("--online")).toEqual([]);

  up.commit(presetFile({ extends: [preset] }));
  release("v1.1.0", { extends: [up.url] });
  expect(await project.fails("update-blocked", "update")).toContain(`cycle: skillpm.json > `);
  expect(
    await project.fails("invalid-source", "init", "--extends", `${standards.url}#main::path:none`),
  ).toContain("none");
});

test("a site's preset is the one entry of its index, and a second spelling of it undoes no amendment", async () => {
  const { project } = sandbox();
  const site = siteOf({ a: skill("a"), b: skill("b"), c: skill("c") }, "/skills");
  const { origin, pages } = await serve(site);
  const holding = (...names) => {
    const packages = Object.fromEntries(
      names.map((name) => [name, { source: `well-known:${origin}/skills` }]),
    );
    return tgz(presetFile({ agents: ["claude-code"], packages }));
  };
  Object.assign(pages, siteOf({ base: holding("a", "b") }));
  project.write({
    ...inFolder(
      "left",
      presetFile({ extends: [`well-known:${origin}`], packages: { a: { disabled: true } } }),
    ),
    ...inFolder("right", presetFile({ extends: [origin] })),
  });
  await project.ok("init", "--extends", "./left", "./right");
  expect([project.names(".claude/skills"), await project.findings("--online")]).toEqual([["b"], []]);
  Object.assign(pages, siteOf({ base: holding("a", "c") }));
  await project.ok("update");
  expect(project.names(".claude/skills")).toEqual(["c"]);
  Object.assign(pages, siteOf({ base: holding("a", "c"), other: holding("d") }));
  expect(await project.fails("update-blocked", "update")).toContain("exactly one entry");
});

test("a password in an entry of extends, or in a preset's policy, is refused and not shown", async () => {
  const { project, folder } = sandbox();
  const address = "https://user:canary@git.example.invalid/acme/standards";
  folder("base", presetFile({ policy: { sources: [address] } }));
  expect(await project.fails("invalid-file", "init", "--extends", "../base")).not.toContain("canary");
  project.write(presetFile({ extends: [address] }));
  for (const command of ["audit", "status"])
    expect(await project.fails("invalid-source", command)).not.toContain("canary");
});

test("a preset's approvals, consumers and providers are not taken over", async () => {
  const { project, repo, folder, root } = sandbox();
  const plugin = repo("kit", kit());
  const ran = `${root}/ran`;
  const author = folder("author");
  await author.ok("install", plugin.url, "-e", "kit", "-a", "claude-code", "--allow", "all");
  const standards = repo(
    "standards",
    presetFile({
      ...author.readJson("skillpm.json"),
      vendor: true,
      consumers: { host: { start: ["touch", ran] } },
    }),
  );
  expect(await project.fails("approval-needed", "init", "--extends", standards.url, "-y")).toContain("kit");
  const { warnings } = await project.json("init", "--extends", standards.url, "--allow", "all", "--trust");
  expect(warnings.find(({ code }) => code === "preset-ignored").message).toContain("approvals and consumers");
  expect(Object.keys(project.readJson("skillpm.json"))).toEqual(["extends", "approvals"]);
  expect(folder(".").has("ran")).toBe(false);
});

test("a preset from the network names nothing on this machine, even through an edited lockfile", async () => {
  const box = withPreset();
  const { project, up, standards } = box;
  const { origin } = await serveGit(box);
  for (const settings of [
    { packages: { a: { source: up.url } } },
    { packages: { a: { source: "../up/skills/a" } } },
    { packages: { a: { source: up.path } } },
    { extends: [up.url] },
    { catalogs: ["~/skills"] },
  ]) {
    standards.commit(presetFile(settings));
    const message = await project.fails("invalid-source", "init", "--extends", `${origin}/standards/.git`);
    expect(message).toContain("is a local path, which a preset from");
  }
  for (const a of [{ link: true }, { path: "private" }]) {
    standards.commit(presetFile({ extends: [], packages: { a } }));
    const message = await project.fails("invalid-source", "init", "--extends", `${origin}/standards/.git`);
    expect(message).toContain("Only a preset in a folder");
  }
  standards.commit(presetFile({ packages: { a: { source: `${origin}/up/.git`, path: "skills/a" } } }));
  await project.ok("init", "--extends", `${origin}/standards/.git`, "-a", "codex");
  project.editJson(
    "skillpm-lock.json",
    ({ presets }) => (Object.values(presets)[0].settings.packages.a.source = up.url),
  );
  expect(await project.fails("invalid-file", "install")).toContain("is not the digest of its settings");
});
