import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { executable, skill, skills } from "../support/files.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

/** A team whose branch `next` has an extension and a skill that `main` lacks, with the folders ignored. */
async function teamWithKit() {
  const box = sandbox();
  const source = box.repo("up", {
    ...plugin("kit", {
      "hooks/hooks.json": json(hooks('"${CLAUDE_PLUGIN_ROOT}/hook.sh"')),
      "hook.sh": executable("#!/bin/sh\necho ran\n"),
      "commands/go.md": "Go.\n",
    }),
  });
  const team = box.repo("team");
  await team.ok("init", "--no-vendor", "-a", "claude-code", "codex", "opencode");
  team.commit();
  team.git("switch", "-qc", "next");
  await team.ok("install", box.repo("more", skills(["a"])).url);
  const first = await team.ok("install", source.url, "-e", "kit", "--placement", "flat", "--allow", "hooks");
  team.commit();
  return { ...box, team, first };
}

test("a committed hook whose script is not there yet says what to run, and the install says only what is news", async () => {
  const { team, first, env } = await teamWithKit();
  const clone = team.clone("clone");
  const [
    [
      {
        hooks: [{ command }],
      },
    ],
  ] = Object.values(clone.readJson(".claude/settings.json").hooks);
  const run = () =>
    spawnSync("sh", ["-c", command], { env: { ...env, CLAUDE_PROJECT_DIR: clone.path }, encoding: "utf8" });
  expect(run().stderr).toContain("kit is not installed. Run: skillpm install\n");
  const { stdout, stderr } = await clone.ok("install");
  expect(run()).toMatchObject({ status: 0, stdout: "ran\n", stderr: "" });
  expect(clone.git("status", "--porcelain")).toBe("");
  expect(stdout).toContain("These run with nobody asking:\n  kit has a hook");
  expect(first.stderr).toContain("opencode does not get");
  expect(stderr).not.toContain("does not get");
  clone.editJson("skillpm.json", ({ agents }) => agents.push("gemini-cli"));
  expect((await clone.ok("install")).stderr).toContain("gemini-cli does not get");
});

test("what another branch installed stays out of git, and status names all of it", async () => {
  const { team } = await teamWithKit();
  team.git("switch", "-q", "main");
  expect(team.git("status", "--porcelain")).toBe("");
  const { stdout } = await team.ok("status");
  expect(stdout).toMatch(/left-over.*kit is not in .*\.claude\/commands\/go\.md/);
  expect(stdout).toContain(".agents/skills/a is not in");
  await team.ok("install");
  expect((await team.json("status")).findings).toEqual([]);
  team.write({ ".agents/skills/a/SKILL.md": skill("a", "Mine.\n") });
  expect(team.git("status", "--porcelain")).toContain(".agents/");
});

test("trust holds in every work tree of a repository, and not in a folder that only claims to be one", async () => {
  const { repo, folder } = sandbox();
  const settings = json({ agents: ["codex"], consumers: { server: { start: ["true"] } } });
  const team = repo("team", { "skillpm.json": settings });
  const [one, two] = ["one", "two"].map(
    (name) => team.git("worktree", "add", "-q", `../${name}`) || folder(name),
  );
  const pretender = folder("pretender", { "skillpm.json": settings, ".git": one.read(".git") });
  const trusted = async () => {
    const answers = [];
    for (const each of [team, one, two, pretender])
      answers.push((await each.json("status")).untrusted.length === 0);
    return answers;
  };
  await one.ok("trust");
  expect(await trusted()).toEqual([true, true, true, false]);
  await two.ok("trust", "--revoke");
  expect(await trusted()).toEqual([false, false, false, false]);
});

test("the first package says that vendor is unset, and init names the key", async () => {
  const team = sandbox().repo("team", skills(["a", "b"]));
  expect((await team.ok("install", "./skills/a")).stderr).toContain('Set "vendor" in skillpm.json');
  expect((await team.ok("install", "./skills/b")).stderr).toBe("");
  expect(await team.fails("project-changed", "init", "--no-vendor", "-a", "codex")).toContain(
    'Set "vendor": false in it, then run `skillpm install --agent codex`.',
  );
});

test("remove points to a global package of that name", async () => {
  const { project, folder } = sandbox();
  await project.ok("install", "-g", folder("up", skills(["a"])).path, "-a", "codex");
  expect(await project.fails("unknown-package", "remove", "a")).toContain("`skillpm remove -g a`");
  expect(await project.fails("unknown-package", "remove", "b")).not.toContain("-g");
});

test("what one work tree has installed hides nothing in another", async () => {
  const { team, folder } = await teamWithKit();
  team.git("worktree", "add", "-q", "../second");
  const second = folder("second");
  await second.ok("install");
  expect((await second.json("remove", "a", "--keep-files")).warnings).toEqual([]);
  expect(second.git("status", "--porcelain", "-uall")).toContain("?? .agents/skills/a/SKILL.md");

  await team.ok("remove", "a");
  team.write({ ".git/info/exclude": "/.agents/extensions\n" });
  expect((await team.ok("remove", "kit", "--keep-files")).stderr).toMatch(
    /Git still ignores these kept files.*\n +\.agents\/extensions\/kit\n/,
  );
});

test("status says how to be rid of what is no longer pinned", async () => {
  const { team } = await teamWithKit();
  const messages = async () => (await team.json("status")).findings.map(({ message }) => message).join("\n");
  team.git("switch", "-q", "main");
  team.write({ ".agents/skills/a/SKILL.md": skill("a", "Mine.\n") });
  expect(await messages()).toContain(
    "a has your edits, which `skillpm install --force` saves before it removes it",
  );
  team.write({ "skillpm.json": null, "skillpm-lock.json": null });
  expect(await messages()).toContain("there is no skillpm.json here");
  expect(await messages()).not.toContain("skillpm install");
  team.git("checkout", ".");
  await team.ok("install", "--force");
  expect(await messages()).toBe("");
});
