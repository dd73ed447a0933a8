// What happens around a change: while it asks, while it starts a server, and in a copy of what it left.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { link, skill, skills } from "../../support/files.js";
import { startOnTerminal } from "../../support/main.js";
import { hooks, json, kit, plugin } from "../../support/plugins.js";
import { sandbox, until } from "../../support/sandbox.js";
import { expectNoDebris } from "../../support/state.js";

const beforeCommit = { match: "^rename \\S+ \\S+/current.json", action: "kill" };
const flat = ["-e", "*", "--placement", "flat", "--allow", "all"];
const savedIn = (text) => /is now in (\S+)\.$/m.exec(text)[1];

describe("a change that fails leaves nothing of itself", () => {
  const withServer = (script) => ({
    ".mcp.json": json({ mcpServers: { m: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/s.cjs"] } } }),
    "s.cjs": `require("fs").writeFileSync(__dirname + "/server.log", "boom"); ${script}`,
  });

  test.each([
    ["flat", "process.exit(1)"],
    ["native", "process.exit(1)"],
    ["flat", 'process.kill(process.ppid, "SIGKILL")'],
  ])("if a %s extension's server writes a log beside itself, and runs %s", async (placement, script) => {
    const { project, folder } = sandbox();
    folder("up", plugin("p", skills(["s"])));
    await project.ok("install", "../up", "-e", "p", "--placement", placement);
    const old = project.snapshot();
    folder("up", { ...skills(["s"], "Two.\n"), ...withServer(script) });
    const run = await project.start("update", "--allow", "all", "--trust").done;
    const { stderr } = run.signal ? await project.ok("recover") : run;
    expect([run.code, project.snapshot()]).toEqual([script.includes("kill") ? null : 1, old]);
    expect(project.read(`${savedIn(stderr)}/server.log`)).toBe("boom");
    expectNoDebris(project);
  });

  test.each([
    ["install", "../up/b", "echo log > .agents/skills/b/log"],
    ["remove", "a", "mkdir .agents/skills/a; echo log > .agents/skills/a/log"],
    ["install", "../up/b", "echo >> skillpm-lock.json"],
  ])("if during %s %s a consumer runs %s", async (command, word, script) => {
    const { project, folder } = sandbox();
    folder("up", { "a/SKILL.md": skill("a"), "b/SKILL.md": skill("b"), "c/SKILL.md": skill("c") });
    await project.ok("install", "../up/a", "../up/c");
    project.editJson("skillpm.json", (file) => {
      file.consumers = { c: { start: ["sh", "-c", `${script}; exit 1`] } };
    });
    await project.fails("consumer-failed", command, word, "--trust");
    expect(project.names(".skillpm/saved")).toHaveLength(1);
    expectNoDebris(project);
  });
});

test("a server or a consumer that fails does not show the token that it was given", async () => {
  const { project, folder } = sandbox();
  const argv = ["sh", "-c", 'echo "refused $2" >&2; exit 1', "sh", "--token", "hunter2hunter2"];
  const [command, ...args] = argv;
  folder("p", plugin("p", { ".mcp.json": json({ mcpServers: { m: { command, args } } }) }));
  const ofServer = await project.fails("consumer-failed", "install", "../p", ...flat, "--trust");
  project.write({ ...skills(["a"]), "skillpm.json": json({ consumers: { c: { start: argv } } }) });
  const ofConsumer = await project.fails("consumer-failed", "install", "./skills/a", "--trust");
  for (const said of [ofServer, ofConsumer])
    expect([said.includes("refused ***"), said.includes("hunter2")]).toEqual([true, false]);
});

test("an undo after an edit brings back a hook that another package has too", async () => {
  const { project, folder } = sandbox();
  for (const name of ["p", "q"]) {
    folder(name, plugin(name, { "hooks/hooks.json": json(hooks("echo same")) }));
    await project.ok("install", `../${name}`, "-a", "claude-code", ...flat);
  }
  await project.run("remove", "p", { faults: beforeCommit });
  project.editJson(".claude/settings.json", (settings) => (settings.mine = 1));
  await project.ok("recover");
  expect(project.readJson(".claude/settings.json")).toEqual({ ...hooks("echo same", "echo same"), mine: 1 });
});

test.each([
  ["Approve them", ["install", "../p", "-e", "p", "--trust"]],
  ["Trust", ["install", "../p", "-e", "p", "--allow", "all"]],
  ["Trust", ["commit"]],
])("bytes that are edited while %s is asked do not go live (%j)", async (question, words) => {
  const { project, folder, env } = sandbox();
  folder(
    "p",
    plugin("p", { "hooks/hooks.json": json(hooks("sh ${CLAUDE_PLUGIN_ROOT}/h.sh")), "h.sh": "true" }),
  );
  project.write({ "skillpm.json": json({ consumers: { c: { start: ["true"] } } }) });
  if (words[0] === "commit") await project.ok("install", "../p", "-e", "p", "--allow", "all", "--prepare");
  const old = project.snapshot();
  const { screen, type, done } = startOnTerminal(words, { env, cwd: project.path });
  await until(() => screen().includes(question));
  const staged = Object.keys(project.snapshot({ skip: [] })).filter((path) => path.endsWith("/h.sh"));
  fs.writeFileSync(project.at(staged[0]), "echo other");
  type("y");
  expect([await done, project.snapshot()]).toEqual([1, old]);
  expect(screen()).toContain("changed");
});

describe("a copy never changes the original", () => {
  test("of a home folder", async () => {
    const { project, home, folder } = sandbox();
    folder("up", kit());
    const work = { CLAUDE_CONFIG_DIR: home.at("work") };
    await project.ok("install", "-g", "../up", "-a", "claude-code", ...flat, { env: work });
    await project.ok("install", "-g");
    const copy = home.copy("other-home");
    const [original, inCopy] = [home.snapshot(), { env: { HOME: copy.path } }];
    folder("up", kit("two"));
    await project.ok("update", "-g", "--allow", "all", inCopy);
    expect(copy.read("work/skills/lint/SKILL.md")).toBe(skill("lint", "two\n"));
    for (const words of [["rollback"], ["audit"], ["remove", "kit"]])
      await project.ok(...words, "-g", inCopy);
    expect([copy.has(".claude/skills/lint"), copy.has("work/skills/lint")]).toEqual([false, false]);
    expect(home.snapshot()).toEqual(original);
  });

  test.each(["interrupted", "prepared"])("of a home folder with a change that is %s", async (state) => {
    const { project, home, folder } = sandbox();
    await project.ok("install", "-g", folder("a", { "SKILL.md": skill("a") }).path);
    folder("a", { "SKILL.md": skill("a", "Two.\n") });
    await project.run("update", "-g", state === "prepared" ? "--prepare" : { faults: beforeCommit });
    const [original, inCopy] = [home.snapshot(), { env: { HOME: home.copy("other-home").path } }];
    if (state === "prepared") {
      expect(await project.fails("project-changed", "commit", "-g", inCopy)).toContain("this is a copy");
      await project.ok("abort", "-g", inCopy);
    } else await project.ok("recover", "-g", inCopy);
    await project.ok("update", "-g", inCopy);
    await project.ok("audit", "-g", inCopy);
    expect(home.snapshot()).toEqual(original);
    await project.ok(state === "prepared" ? "commit" : "recover", "-g");
    await project.ok("audit", "-g");
  });

  test.each(["as it is", "as the first release wrote it"])(
    "of a home folder, %s, and the copy is put right",
    async (form) => {
      const { project, home, folder } = sandbox();
      await project.ok("install", "-g", folder("a", { "SKILL.md": skill("a") }).path);
      home.write({ ".agents/skills/a/mine.md": "mine" });
      folder("a", { "SKILL.md": skill("a", "Two.\n") });
      await project.run("update", "-g", "--force", { faults: beforeCommit });
      const state = ".config/skillpm/.skillpm";
      if (form !== "as it is") {
        home.write({ [`${state}/staging/origin`]: null });
        for (const file of ["journal.json", "generations/1.json"])
          home.editJson(`${state}/${file}`, (stored) => delete stored.home);
      }
      const [original, copy] = [home.snapshot(), home.copy("other-home")];
      await project.ok("recover", "-g", { env: { HOME: copy.path } });
      expect(["mine.md", "SKILL.md"].map((name) => copy.read(`.agents/skills/a/${name}`))).toEqual([
        "mine",
        skill("a"),
      ]);
      await project.ok("remove", "-g", "a", "--force", { env: { HOME: copy.path } });
      expect([copy.has(".agents/skills/a"), home.snapshot()]).toEqual([false, original]);
    },
  );

  test("of a project whose agents' folder is a link to elsewhere, though a moved one recovers that too", async () => {
    const { project, folder } = sandbox();
    const shared = folder("shared");
    project.write({ ".agents": link(shared.path), ...skills(["a"]) });
    await project.run("install", "./skills/a", "--trust", { faults: beforeCommit });
    expect((await project.copy("copy").ok("recover", "--trust")).stderr).toContain("This is a copy");
    expect(shared.has("skills/a")).toBe(true);
    const moved = project.copy("moved");
    fs.rmSync(project.path, { recursive: true });
    await moved.ok("recover", "--trust");
    expect(shared.names("")).toEqual([]);
  });
});

test.each([
  ["-g", ".claude/settings.json"],
  ["-g", ".claude"],
  ["--trust", ".claude/settings.json"],
  ["--trust", ".mcp.json"],
  ["--trust", ".agents"],
])("with %s, %s can be moved into dotfiles and linked back", async (flag, path) => {
  const { project, home, folder } = sandbox();
  const settings = path === ".claude" ? '{ "mine": 1 }' : "{}";
  const place = (flag === "-g" ? home : project).write({
    ".claude/settings.json": settings,
    ".mcp.json": "{}",
  });
  await project.ok("install", flag, folder("up", kit()).path, "-a", "claude-code", "codex", ...flat);
  const dotfiles = folder("dotfiles/deep");
  fs.renameSync(place.at(path), dotfiles.at("moved"));
  place.write({ [path]: link(dotfiles.at("moved")) });
  const editions = () =>
    place
      .read(".claude/settings.json")
      .match(/greet\S* \w+/g)
      ?.map((text) => text.split(" ")[1]);

  folder("up", kit("two"));
  await project.ok("update", flag, "--allow", "all");
  expect([editions(), place.read(".claude/skills/lint/SKILL.md")]).toEqual([["two"], skill("lint", "two\n")]);
  await project.ok("rollback", flag);
  expect(editions()).toEqual(["one"]);
  await project.ok("audit", ...(flag === "-g" ? [flag] : []));
  await project.ok("remove", flag, "kit");
  expect([editions(), place.readJson(".mcp.json"), place.has(".agents/skills/lint")]).toEqual([
    undefined,
    {},
    false,
  ]);
  expect(fs.readlinkSync(place.at(path))).toBe(dotfiles.at("moved"));
});

test.each([
  ["EXDEV", "different mounts", "mounted as"],
  ["EROFS", "read-only", "Mount it writable"],
  ["EMFILE", "too many files", "ulimit -n"],
  ["EIO", "disk reported", "connected and sound"],
  ["ESTALE", "injected", "network share"],
])("%s names the path, the cause and a next step", async (action, cause, step) => {
  const { project } = sandbox();
  project.write(skills(["a"]));
  const faults = { match: "^rename \\S+ \\S+/current.json", action };
  const [message, hint] = (await project.fails("io", "install", "./skills/a", { faults })).split("\n");
  expect(message).toMatch(
    new RegExp(`^Could not move ${project.path}/\\S+: .*${cause}.* \\(${action}\\)\\.$`),
  );
  expect(hint).toContain(step);
});

test.each([".claude", ".claude/settings.json"])(
  "%s can also be linked between a crash and recovery",
  async (path) => {
    const { project, folder } = sandbox();
    project.write({ ".claude/settings.json": '{ "mine": 1 }' });
    await project.run("install", folder("up", kit()).path, "-a", "claude-code", ...flat, {
      faults: beforeCommit,
    });
    fs.renameSync(project.at(path), folder("dotfiles").at("moved"));
    await project.write({ [path]: link(folder("dotfiles").at("moved")) }).ok("recover", "--trust");
    expect([project.read(".claude/settings.json"), project.has(".claude/skills")]).toEqual([
      '{ "mine": 1 }',
      false,
    ]);
    expectNoDebris(project);
  },
);

test("copies of a config file are as closed to other users as its folder is", async () => {
  const { project, folder } = sandbox();
  project.write({ ".claude/settings.json": '{ "env": { "TOKEN": "mine" } }' });
  fs.chmodSync(project.at(".claude"), 0o700);
  await project.ok("install", folder("up", kit()).path, "-a", "claude-code", ...flat, "--prepare");
  for (const part of ["new", "old"])
    expect(fs.statSync(project.at(".skillpm/staging", part)).mode & 0o77).toBe(0);
});
