import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { bind, laidOut, layouts, mount, overlay } from "../support/containers.js";
import { skill, skills } from "../support/files.js";
import { kit } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";
import { expectNoDebris } from "../support/state.js";

const killedAt = (match) => ({ faults: { match, action: "kill" } });
const beforeCommit = killedAt("^rename \\S+ \\S+/current.json");
const flat = ["-e", "*", "--placement", "flat", "--allow", "all"];

test.each(Object.keys(layouts).flatMap((layout) => ["flat", "native"].map((way) => [layout, way])))(
  "with %s, a %s extension and a skill end as they do on a plain disk",
  async (layout, placement) => {
    const { project, folder } = sandbox();
    const publish = (edition) => folder("up", { ...kit(edition), "a/SKILL.md": skill("a", edition) });
    publish("one");
    project.write({ ".mcp.json": '{ "mcpServers": { "mine": {} } }\n' });
    await project.ok("install", "../up", "-e", "kit", "--placement", placement, "--allow", "all");
    await project.ok("install", "../up/a");
    const both = [project.copy("plain"), laidOut(project, layout)];
    publish("two");
    folder("b", { "SKILL.md": skill("b") });
    for (const words of [
      ["update", "--allow", "all"],
      ["rollback"],
      ["install", "../b"],
      ["remove", "a"],
      ["rollback"],
    ]) {
      for (const one of both) await one.ok(...words);
      expect(both[1].snapshot(), words.join(" ")).toEqual(both[0].snapshot());
      await both[1].ok("audit");
      expectNoDebris(both[1]);
    }
    expect((await both[1].json("remove", "kit", "a", "b")).warnings).toEqual([]);
    expect(project.readJson(".mcp.json")).toEqual({ mcpServers: { mine: {} } });
    expect([project.names(".agents/skills"), project.names(".claude/skills")]).toEqual([[], []]);
  },
);

test("a mounted config file that skillpm had made is emptied, since it cannot be deleted", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", kit()).path, ...flat);
  for (const file of [".mcp.json", ".codex/config.toml"]) bind(project.at(file));
  await project.ok("remove", "kit");
  expect([project.read(".mcp.json"), project.read(".codex/config.toml")]).toEqual(["{}\n", ""]);
});

test("a mounted file that a kill left half written is mended", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", kit("a-long-edition")).path, ...flat);
  bind(project.at(".mcp.json"));
  const old = project.snapshot();
  folder("up", kit("short"));
  await project.run("update", "--allow", "all", killedAt("^ftruncate \\S+/.mcp.json"));
  expect(() => project.readJson(".mcp.json")).toThrow(SyntaxError);
  await project.ok("recover");
  expect(project.snapshot()).toEqual(old);
});

test("an edit of a mounted file after a kill is kept, even if its recovery is killed too", async () => {
  const { project, folder } = sandbox();
  project.write({ ".mcp.json": '{ "mcpServers": {} }\n' });
  bind(project.at(".mcp.json"));
  await project.run("install", folder("up", kit()).path, ...flat, beforeCommit);
  project.editJson(".mcp.json", (config) => (config.mine = 1));
  expect((await project.run("recover", killedAt("^ftruncate \\S+/.mcp.json"))).signal).toBe("SIGKILL");
  await project.ok("recover");
  expect(project.readJson(".mcp.json")).toEqual({ mcpServers: {}, mine: 1 });
});

test("a file that is written into a half-moved folder is kept, and so is the one it displaced", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("a", { "SKILL.md": skill("a"), "z/z.md": "z" }).path);
  overlay(project.path);
  await project.run("remove", "a", killedAt("^rename \\S+/z.md "));
  expect(project.names(".agents/skills/a")).toEqual(["z"]);
  project.write({ ".agents/skills/a/SKILL.md": "mine" });
  const [, savedAs] = /could not go back to \S+ is now in (\S+)\.$/m.exec(
    (await project.ok("recover")).stderr,
  );
  expect([".agents/skills/a", savedAs].map((path) => project.read(`${path}/SKILL.md`))).toEqual([
    "mine",
    skill("a"),
  ]);
});

test.each([".agents/skills/a", ".agents/skills/a/node_modules"])(
  "a mount at %s is never moved or emptied",
  async (point) => {
    const { project } = sandbox();
    await project.write(skills(["a"])).ok("install", "./skills/a");
    project.write({ ".agents/skills/a/node_modules/mine.js": "mine" });
    bind(project.at(point));
    expect(await project.fails("unsafe-path", "remove", "a", "--force")).toContain(
      `${point} is a mount point`,
    );
  },
);

test("the state folder may be a mount", async () => {
  const { project } = sandbox();
  fs.mkdirSync(project.at(".skillpm"));
  mount("-t", "tmpfs", "none", project.at(".skillpm"));
  project.write(skills(["a"]));
  for (const words of [["install", "./skills/a"], ["remove", "a"], ["rollback"]])
    expect((await project.json(...words)).warnings).toEqual([]);
  expect(project.names("")).toEqual([
    ".agents",
    ".claude",
    ".skillpm",
    "skillpm-lock.json",
    "skillpm.json",
    "skills",
  ]);
});

test("global changes work in a read-only home with writable mounts, once skillpm has a folder", async () => {
  const { project, home, folder } = sandbox();
  home.write({ ".claude/settings.json": "{}\n", ".claude.json": '{ "mine": 1 }\n', ".agents/keep": "" });
  const writable = [".claude", ".claude.json", ".agents"];
  for (const path of writable) bind(home.at(path));
  mount("--rbind", home.path, home.path);
  execFileSync("mount", ["-o", "remount,bind,ro", home.path]);
  const words = ["install", "-g", folder("up", kit()).path, "-a", "claude-code", ...flat];
  expect(await project.fails("io", ...words)).toMatch(/\.config.*read-only[^]*Set SKILLPM_HOME/);

  const old = home.snapshot();
  const options = { env: { SKILLPM_HOME: folder("state").path } };
  await project.ok(...words, options);
  folder("up", kit("two"));
  await project.ok("update", "-g", "--allow", "all", options);
  expect(home.readJson(".claude.json").mcpServers.docs.url).toMatch(/two$/);
  await project.ok("rollback", "-g", options);
  await project.ok("audit", "-g", options);
  await project.ok("remove", "-g", "kit", options);
  expect(home.snapshot()).toEqual(old);
});

const disks = {
  "a tmpfs": (path) => mount("-t", "tmpfs", "-o", "size=2m", "none", path),
  "ext4, where even a folder takes a block"(path) {
    execFileSync("mkfs.ext4", ["-q", "-m0", `${path}.img`, "4M"], { stdio: "ignore" });
    mount("-o", "loop", `${path}.img`, path);
  },
};

test.each(Object.keys(disks))(
  "on %s that is full, a change says so, and recovery and gc work",
  async (disk) => {
    const { project, folder } = sandbox();
    disks[disk](project.path);
    const publish = (number) =>
      folder("a", { "SKILL.md": skill("a"), "big.txt": String(number).repeat(200_000) });
    for (const number of [1, 2, 3]) await project.ok("install", publish(number).path);
    const old = project.snapshot();
    publish(4);
    await project.run("update", beforeCommit);
    const fill = () =>
      execFileSync(
        "sh",
        ["-c", "for size in 64k 1k 1k; do dd if=/dev/zero bs=$size >> fill; sync -f .; done"],
        {
          cwd: project.at(".skillpm"),
          stdio: "ignore",
        },
      );
    fill();
    await project.ok("recover");
    expect(project.snapshot()).toEqual(old);
    fill();
    expect(await project.fails("io", "update")).toMatch(/\/project\b.*the disk is full[^]*skillpm gc/);
    fill();
    const { removed, freedBytes } = await project.json("gc", "--keep", "1");
    expect([removed, freedBytes > 400_000]).toEqual([[0, 1, 2], true]);
    await project.ok("remove", "a");
  },
);

test("recovery waits for a volume that is not mounted", async () => {
  const { project, folder } = sandbox();
  const volume = folder("volume");
  fs.mkdirSync(project.at(".agents"));
  const mountVolume = () => mount("--bind", volume.path, project.at(".agents"));
  const unmount = mountVolume();
  await project.ok("install", folder("a", { "SKILL.md": skill("a") }).path);
  const old = volume.snapshot();
  folder("a", { "SKILL.md": skill("a", "Two.\n") });
  await project.run("update", beforeCommit);
  unmount();
  expect(await project.run("recover")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("mount the folders"),
  });
  mountVolume();
  await project.ok("recover");
  expect(volume.snapshot()).toEqual(old);
});

test.each(["relative", "absolute, as the first release wrote it"])(
  "recovery in a copy leaves the original's work folder alone, with a note that is %s",
  async (form) => {
    const { project, folder } = sandbox();
    await project.ok("install", folder("a", { "SKILL.md": skill("a") }).path);
    bind(project.at(".agents"));
    project.write({ ".agents/skills/a/mine.md": "mine" });
    folder("a", { "SKILL.md": skill("a", "Two.\n") });
    const old = project.snapshot();
    await project.run("update", "--force", beforeCommit);
    const note = ".skillpm/staging/outpost-0";
    if (form !== "relative") project.write({ [note]: project.at(project.read(note)) });
    const wreck = project.snapshot({ skip: [] });
    const copy = project.copy("copy");
    await copy.ok("recover");
    expect(project.snapshot({ skip: [] })).toEqual(wreck);
    expect(copy.read(".agents/skills/a/mine.md")).toBe("mine");
    await project.ok("recover");
    expect(project.snapshot()).toEqual(old);
  },
);
