import fs from "node:fs";
import { expect, test } from "vitest";
import { codesOf, warningOf } from "../support/authoring.js";
import { executable, link, skill } from "../support/files.js";
import { machine } from "../support/platforms/systems.js";
import { kit, plugin } from "../support/plugins.js";

const agents = ["-a", "claude-code", "codex"];
const [composed, decomposed] = ["caf\u00e9", "cafe\u0301"];

const tool = (name, edition = "one") => ({
  [`skills/${name}/SKILL.md`]: skill(name, `${edition}\n`),
  [`skills/${name}/${edition}.sh`]: executable(`#!/bin/sh\necho ${edition}\n`),
});

/** With a rule, and a skill that refers to a file outside itself, so that a link and a copy of it differ. */
const extension = (edition) => ({
  ...kit(edition),
  "rules/style.md": `Be brief.\nThis is edition ${edition}.\n`,
  "shared/notes.md": "Notes.\n",
  [`skills/${edition}/SKILL.md`]: skill(edition, "Read ../../shared/notes.md\n"),
});

/** Git sources have one address on every machine, and each machine's git leads it to a clone that it can read. */
function upstream(files, machines) {
  const source = machine("linux").repo("upstream", files);
  const address = "https://git.example.invalid/acme/upstream.git";
  for (const { home } of machines) home.git("config", "--global", `url.${source.url}.insteadOf`, address);
  return { ...source, address };
}

const statusOf = (project) => project.git("status", "--porcelain");
const isExecutable = (project, path) => (fs.statSync(project.at(path)).mode & 0o100) !== 0;

async function expectSettled(project) {
  const { warnings } = await project.json("install", "--frozen");
  expect(await project.findings()).toEqual([]);
  expect(statusOf(project)).toBe("");
  return { warnings };
}

test.each(["--vendor", "--no-vendor"])(
  "with %s, a project from Linux that is changed on Windows is clean on all three systems",
  async (vendoring) => {
    const isVendored = vendoring === "--vendor";
    const [linux, windows, mac] = ["linux", "windows", "mac"].map(machine);
    const source = upstream({ ...tool("build"), ...tool("deploy"), ...tool("old") }, [linux, windows, mac]);
    const origin = linux.repo("origin", {
      "AGENTS.md": "# Ours\n\nBe kind.\n",
      [`local/${composed}/SKILL.md`]: skill("menu"),
      [`local/${composed}/${composed}.md`]: "Coffee.\n",
      [`local/${composed}/brew.sh`]: executable("#!/bin/sh\necho brew\n"),
      [`local/${composed}/same.md`]: link(`${composed}.md`),
      ...Object.fromEntries(
        Object.entries(extension("one")).map(([path, file]) => [`local/kit/${path}`, file]),
      ),
    });
    await origin.ok("init", vendoring, ...agents);
    await origin.ok("install", source.address, "-s", "build", "old");
    await origin.ok("install", `./local/${composed}`);
    await origin.ok("install", "./local/kit", "-e", "kit", "--allow", "all");
    origin.commit();
    const onMac = mac.clone(origin, "project");
    await expectSettled(onMac);

    const onWindows = windows.clone(origin, "project");
    expect(onWindows.read("AGENTS.md")).toContain("Be kind.\r\n");
    if (isVendored) expect(await onWindows.findings()).toEqual([]);
    const unreadable = warningOf(await expectSettled(onWindows), "vendor-unreadable");
    if (isVendored) expect(unreadable).toMatch(/`skillpm install --copy`[^]*\.claude\/skills\/build/);
    else
      expect([unreadable, onWindows.read(".claude/skills/build/SKILL.md")]).toEqual([
        "",
        skill("build", "one\n"),
      ]);
    expect((await onWindows.json("update")).outcome).toBe("unchanged");

    source.commit(tool("build", "two"));
    onWindows.write({
      [`local/${composed}/${composed}.md`]: "Coffee.\r\nTea.\r\n",
      [`local/${composed}/Thumbs.db`]: "\0",
      "local/kit/rules/style.md": "Be very brief.\r\nAlways.\r\n",
      "local/kit/skills/two/SKILL.md": skill("two").replaceAll("\n", "\r\n"),
      ".agents/skills/old/desktop.ini": "[.ShellClassInfo]\r\n",
      ".git/info/exclude": "Thumbs.db\n",
    });
    await onWindows.ok("install", source.address, "-s", "deploy");
    await onWindows.ok("update", "--allow", "all");
    await onWindows.ok("remove", "old");
    onWindows.commit();
    expect((await expectSettled(onWindows)).warnings).toEqual([]);
    for (const name of ["build", "deploy", "menu", "kit/skills/two"])
      expect(onWindows.read(`.claude/skills/${name}/SKILL.md`)).toContain("description: About");

    for (const project of [onMac, origin, linux.clone(onWindows, "fresh")]) {
      project.git("pull", "-q", "--ff-only", onWindows.path, "main");
      if (isVendored) expect(await project.findings()).toEqual([]);
      await expectSettled(project);
      for (const script of ["build/two.sh", "deploy/one.sh", "menu/brew.sh", "kit/hooks/greet"])
        expect([script, isExecutable(project, `.claude/skills/${script}`)]).toEqual([script, true]);
      expect(project.read(".agents/skills/menu/same.md")).toBe("Coffee.\nTea.\n");
      expect(project.names(".agents/skills")).not.toContain("old");
      expect((await project.json("update")).outcome).toBe("unchanged");
    }
  },
);

/** A project that commits its packages with links, and a checkout of it on Windows. */
async function withCommittedLinks(flags, files = {}) {
  const origin = machine("linux").repo("origin", { ...tool("a"), ...tool("b"), ...files });
  await origin.ok("init", ...flags, ...agents);
  await origin.ok("install", "./skills/a");
  origin.commit();
  return { origin, onWindows: machine("windows").clone(origin, "project") };
}

test("on Windows, a rollback brings back committed links and takes back what was staged", async () => {
  const { onWindows } = await withCommittedLinks(["--vendor"]);
  const added = await onWindows.json("install", "./skills/b");
  expect(codesOf(added)).toEqual(["vendor-copies", "vendor-modes"]);
  expect(onWindows.git("diff", "--cached", "--name-only").split("\n")).toEqual([
    ".agents/skills/b/one.sh",
    ".claude/skills/a",
    ".claude/skills/a/one.sh",
    ".claude/skills/b/one.sh",
  ]);
  await onWindows.ok("rollback");
  expect(statusOf(onWindows)).toBe("");
  await onWindows.ok("remove", "a");
  await onWindows.ok("rollback");
  expect([statusOf(onWindows), onWindows.read(".claude/skills/a")]).toEqual(["", "../../.agents/skills/a"]);
});

test("the command that the warning names makes committed links readable on Windows, and suits Linux", async () => {
  const { origin, onWindows } = await withCommittedLinks(["--vendor"]);
  expect(warningOf(await onWindows.json("audit", "--strict"), "vendor-unreadable")).toContain(
    "install --copy",
  );
  await onWindows.ok("install", "--copy");
  expect(onWindows.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "one\n"));
  onWindows.commit();
  origin.git("pull", "-q", onWindows.path, "main");
  expect(await origin.findings()).toEqual([]);
  await expectSettled(origin);
});

test("a project that commits its packages without saying so stays clean too", async () => {
  const { origin, onWindows } = await withCommittedLinks([]);
  await expectSettled(onWindows);
  await onWindows.ok("install", "./skills/b");
  onWindows.commit();
  origin.git("pull", "-q", onWindows.path, "main");
  expect(await origin.findings()).toEqual([]);
  await expectSettled(origin);
});

test("a team that insists on links gets them from Windows", async () => {
  const settings = {
    "skillpm.json": '{ "vendor": true, "copy": false, "agents": ["claude-code", "codex"] }',
  };
  const onWindows = machine("windows").repo("project", { ...tool("a"), ...settings });
  await onWindows.ok("install", "./skills/a");
  onWindows.commit();
  const onLinux = machine("linux").clone(onWindows, "project");
  expect(fs.readlinkSync(onLinux.at(".claude/skills/a"))).toBe("../../.agents/skills/a");
  await expectSettled(onLinux);
});

test("a skills folder that is a committed link stays as it is on Windows", async () => {
  const { origin, onWindows } = await withCommittedLinks(["--vendor"], {
    ".claude/skills": link("../.agents/skills"),
  });
  expect(warningOf(await expectSettled(onWindows), "vendor-unreadable")).toMatch(
    /Delete the link[^]*\.claude\/skills$/,
  );
  await onWindows.ok("install", "./skills/b");
  onWindows.commit();
  origin.git("pull", "-q", onWindows.path, "main");
  await expectSettled(origin);
});

test("a rule is not written into a file of instructions that is a committed link", async () => {
  const origin = machine("linux").repo("origin", {
    "CLAUDE.md": "Be kind.\n",
    "AGENTS.md": link("CLAUDE.md"),
  });
  const windows = machine("windows");
  const style = windows.folder("style", plugin("style", { "rules/style.md": "Be brief.\n" }));
  const onWindows = windows.clone(origin, "project");
  const result = await onWindows.json("install", style.path, "-a", "codex");
  expect(warningOf(result, "vendor-unreadable")).toMatch(/Delete the link[^]*AGENTS\.md$/);
  expect(onWindows.read("AGENTS.md")).toBe("CLAUDE.md");
  expect(onWindows.read("CLAUDE.md")).toContain("Be brief.");
});

test("without git on Windows, update takes no line end or mode of the checkout for a change", async () => {
  const { onWindows } = await withCommittedLinks(["--vendor"]);
  const withoutGit = { env: { PATH: "C:\\node" } };
  const pins = onWindows.pins();
  await onWindows.ok("update", withoutGit);
  expect([onWindows.pins(), statusOf(onWindows)]).toEqual([pins, ""]);
});

test("Windows packs what Linux packs, and a signature from either holds on the other", async () => {
  const [linux, windows] = ["linux", "windows"].map(machine);
  const origin = linux.repo("notes", {
    "SKILL.md": skill("notes"),
    "run.sh": executable("#!/bin/sh\necho run\n"),
    "same.sh": link("run.sh"),
    "package.json": '{\n  "name": "notes",\n  "version": "1.0.0"\n}\n',
  });
  const onWindows = windows.clone(origin, "notes").write({ "Thumbs.db": "\0" });
  const digestsOf = () =>
    Promise.all([origin, onWindows].map(async (one) => (await one.json("pack", "--dry-run")).digest));
  const [unsigned, other] = await digestsOf();
  expect([unsigned, other]).toEqual([expect.stringMatching(/^sha256:/), unsigned]);
  await onWindows.ok("keygen");
  await onWindows.write({ "Thumbs.db": null }).ok("sign");
  onWindows.commit();
  origin.git("pull", "-q", onWindows.path, "main");
  expect((await origin.json("pack", "--dry-run")).hasSignature).toBe(true);
  expect(new Set(await digestsOf()).size).toBe(1);
});

test("a folder that a Mac spells with decomposed accents has the digest that it has on Linux", async () => {
  const files = (name) => ({
    [`${name}/SKILL.md`]: skill("menu"),
    [`${name}/${name}/${name}.md`]: "Coffee.\n",
  });
  const onMac = machine("mac").project.write({ ...files(decomposed), [`${decomposed}/._SKILL.md`]: "\0" });
  const onLinux = machine("linux").project.write(files(composed));
  await onMac.ok("install", `./${decomposed}`, ...agents);
  await onLinux.ok("install", `./${composed}`, ...agents);
  expect(onMac.pins().menu.digest).toBe(onLinux.pins().menu.digest);
  for (const name of ["skillpm.json", "skillpm-lock.json"]) onLinux.write({ [name]: onMac.read(name) });
  await onLinux.wipe().ok("install", "--frozen");
  await onLinux.ok("audit", "--strict", "--online");
});

test("a project below the root of its repository stays clean when Windows disables and enables a package", async () => {
  const below = { cwd: composed };
  const origin = machine("linux").repo("origin", {
    ...tool("a"),
    ...tool("b"),
    [`${composed}/README.md`]: "",
  });
  await origin.ok("init", "--vendor", ...agents, below);
  await origin.ok("install", "../skills", "--all", below);
  origin.commit();
  const onWindows = machine("windows").clone(origin, "project");
  for (const command of ["disable", "enable"]) {
    await onWindows.ok(command, "b", below);
    onWindows.commit();
    origin.git("pull", "-q", onWindows.path, "main");
    await origin.ok("audit", "--strict", below);
    await origin.ok("install", "--frozen", below);
    expect(statusOf(origin)).toBe("");
  }
  expect(onWindows.read(`${composed}/.claude/skills/b/SKILL.md`)).toBe(skill("b", "one\n"));
});
