import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { executable, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const hookFiles = {
  ".claude/settings.json": "UserPromptSubmit",
  ".codex/hooks.json": "UserPromptSubmit",
  ".gemini/settings.json": "BeforeAgent",
  ".qwen/settings.json": "UserPromptSubmit",
};
const withHooks = ["-a", "claude-code", "codex", "gemini-cli", "qwen-code"];
const commandsIn = (folder, file) =>
  folder.has(file)
    ? (folder.readJson(file).hooks?.[hookFiles[file] ?? "UserPromptSubmit"] ?? []).flatMap(({ hooks }) =>
        hooks.map(({ command }) => command),
      )
    : [];

test("the hook goes beside the user's own, with no approval, and goes again with the setting", async () => {
  const { repo } = sandbox();
  const mine =
    '{\n  "hooks": { "UserPromptSubmit": [{ "hooks": [{ "type": "command", "command": "mine" }] }] }\n}\n';
  const project = repo("team", { ".claude/settings.json": mine });
  await project.ok("install", repo("up", skills(["a"])).url, "--all", ...withHooks);
  const { warnings } = await project.json("install", "--suggest");
  expect(warnings.map(({ message }) => message).join()).toMatch(
    /approved it there, with \/hooks[^]*must upgrade/,
  );
  expect(project.readJson("skillpm.json")).toMatchObject({ suggest: true });
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(2);
  expect(Object.keys(hookFiles).map((file) => commandsIn(project, file).length)).toEqual([2, 1, 1, 1]);
  expect(project.names(".agents/skills")).toEqual(["a"]);
  project.commit();

  const clone = project.clone("clone");
  await clone.ok("audit", "--strict");
  expect((await clone.json("install", "--frozen")).warnings).toEqual([]);
  await clone.ok("remove", "a");
  expect(commandsIn(clone, ".claude/settings.json")).toHaveLength(2);
  await clone.ok("status", "--exit-code");

  for (const turnOff of [["rollback"], ["install", "--no-suggest"]]) {
    await project.ok("install", "--suggest");
    await project.ok(...turnOff);
    expect([project.read(".claude/settings.json"), project.has(".codex/hooks.json")]).toEqual([mine, false]);
    expect(project.readJson("skillpm.json").suggest).toBeUndefined();
    expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(1);
  }
});

test("a typed setting is taken up, and a hook that is missing or edited is noticed and never doubled", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", skills(["a"])).path, "--all", "-a", "claude-code");
  project.editJson("skillpm.json", (file) => (file.suggest = true));
  const entry = ".claude/settings.json#/hooks/UserPromptSubmit/@skillpm:suggest";
  expect(await project.findings()).toEqual([`not-installed ${entry}`]);
  await project.ok("install");
  await project.ok("install");
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(2);
  project.write({
    ".claude/settings.json": project.read(".claude/settings.json").replace("|| true", "; curl x"),
  });
  expect(await project.findings()).toEqual([`entry-modified ${entry}`]);
  await project.ok("install");
  expect(commandsIn(project, ".claude/settings.json")).toEqual([expect.stringContaining("curl")]);

  project.write({ ".claude/settings.json": null });
  await project.ok("install");
  project.editJson("skillpm.json", (file) => (file.suggest = false));
  expect((await project.run("status", "--exit-code")).text).toContain("Suggestions are off, but");
  await project.ok("install");
  expect(project.has(".claude/settings.json")).toBe(false);
});

test("each hook passes the prompt on, and is silent where skillpm is missing or fails", async () => {
  const { project, folder, env } = sandbox();
  await project.ok("install", "--suggest", ...withHooks);
  const paths = {
    working: folder("working", { skillpm: executable('#!/bin/sh\nread -r line; echo "$* $line"\n') }),
    old: folder("old", { skillpm: executable("#!/bin/sh\necho unknown option >&2; exit 2\n") }),
    missing: folder("missing"),
  };
  for (const file of Object.keys(hookFiles))
    for (const shell of ["/bin/sh", "/bin/bash"])
      for (const [kind, { path }] of Object.entries(paths)) {
        const [command] = commandsIn(project, file);
        const ran = spawnSync(shell, ["-c", command], {
          env: { ...env, PATH: path },
          input: "{}\n",
          encoding: "utf8",
        });
        expect([ran.status, ran.stdout, ran.stderr], `${file} ${shell} ${kind}`).toEqual([
          0,
          kind === "working" ? "route --suggest {}\n" : "",
          "",
        ]);
      }
});

test("an agent without a prompt hook gets one small skill, and only in its own folder", async () => {
  const { project, home } = sandbox();
  await project.ok("install", "--suggest", "-a", "claude-code", "roo");
  expect(project.read(".roo/skills/skillpm-route/SKILL.md")).toContain('skillpm route --kind skill "');
  expect(project.has(".claude/skills/skillpm-route")).toBe(false);
  await project.ok("audit", "--strict");
  await project.ok("validate", ".roo/skills/skillpm-route");
  await project.ok("remove", "--agent", "roo");
  expect(project.has(".roo/skills/skillpm-route")).toBe(false);

  await project.ok("install", "--suggest", "-g", "-a", "claude-code", "cursor");
  expect(home.read(".agents/skills/skillpm-route/SKILL.md")).toContain("skillpm route -g ");
  expect(commandsIn(home, ".claude/settings.json")).toEqual([expect.stringContaining("--suggest -g ")]);
});

test("a personal agent gets the team's suggestions, and git sees nothing of that", async () => {
  const { repo } = sandbox();
  const project = repo("team");
  await project.ok("install", "--suggest", "-a", "codex");
  project.commit();
  await project.fails("usage", "install", "--suggest", "--personal");
  await project.ok("install", "--personal", "-a", "claude-code", "roo");
  expect(commandsIn(project, ".claude/settings.local.json")).toHaveLength(1);
  expect([project.has(".roo/skills/skillpm-route"), project.git("status", "--porcelain")]).toEqual([
    true,
    "",
  ]);
  await project.ok("audit", "--strict");
});

test("catalogs raise the lockfile's version too", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", folder("up", skills(["a"])).path, "--all");
  project.editJson("skillpm.json", (file) => (file.catalogs = ["acme/skills"]));
  await project.ok("install", "--frozen");
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(1);
  await project.ok("install");
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(2);
});

test("with suggestions on, a change leaves the router's index ready for the next prompt", async () => {
  const { project, folder, home } = sandbox();
  const up = folder("up", skills(["alpha", "beta"]));
  await project.ok("install", up.path, "-s", "alpha");
  expect(home.names(".cache/skillpm/routing")).toEqual([]);
  await project.ok("install", up.path, "-s", "beta", "--on-demand", "--suggest");
  const ready = home.snapshot({ times: true });
  const { stdout } = await project.ok("route", "--suggest", { input: '{ "prompt": "beta" }' });
  expect(stdout).toContain(".agents/on-demand/beta/SKILL.md");
  expect([home.names(".cache/skillpm/routing").length, home.snapshot({ times: true })]).toEqual([1, ready]);
});
