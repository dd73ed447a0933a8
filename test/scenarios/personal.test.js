import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { needing, skill, skills } from "../support/files.js";
import { hooks, json, kit, plugin, remoteServer } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const vendors = ["--vendor", "--no-vendor", "--unset"];
const inlineShell = "Today is !`date`.\n";

/** A team that has the skills a and b, a clone of it, and a source with more. */
async function team(vendor = "--no-vendor", agents = ["claude-code", "codex"]) {
  const box = sandbox();
  const up = box.repo("up", skills(["a", "b", "mine"]));
  const them = box.repo("them");
  await them.ok("init", "-a", ...agents, ...(vendor === "--unset" ? [] : [vendor]));
  await them.ok("install", up.url, "-s", "a", "b");
  them.commit();
  const me = them.clone("me");
  await me.ok("install", "--frozen");
  return { ...box, up, them, me };
}

async function expectClean(project) {
  expect(project.git("status", "--porcelain", "-uall")).toBe("");
  expect((await project.json("install", "--frozen")).outcome).toBe("unchanged");
  await project.ok("audit", "--strict");
  await project.ok("status", "--exit-code");
}

const excluded = (project) =>
  project
    .read(".git/info/exclude")
    .replace(/^# skillpm: begin installed [^]*?^# skillpm: end installed .*/gm, "")
    .match(/^\/.*/gm) ?? [];
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

describe.each(vendors)("with %s", (vendor) => {
  test("a personal skill comes, is updated and goes, and git sees none of it", async () => {
    const { up, me } = await team(vendor);
    const before = [me.snapshot(), me.read(".git/info/exclude")];
    await me.ok("install", up.url, "-s", "mine", "--personal");
    expect(me.read(".claude/skills/mine/SKILL.md")).toBe(skill("mine"));
    await expectClean(me);

    up.commit(skills(["a", "mine"], "New.\n"));
    expect((await me.json("update", "--personal")).changes.map(({ name }) => name)).toEqual(["mine"]);
    await me.ok("disable", "mine", "--personal");
    expect(me.has(".agents/skills/mine")).toBe(false);
    await me.ok("enable", "mine", "--personal");
    expect(me.read(".claude/skills/mine/SKILL.md")).toBe(skill("mine", "New.\n"));
    await expectClean(me);

    await me.ok("remove", "mine", "--personal");
    expect([me.snapshot(), me.read(".git/info/exclude")]).toEqual(before);
    await me.ok("rollback");
    expect(me.read(".claude/skills/mine/SKILL.md")).toBe(skill("mine", "New.\n"));
    await expectClean(me);
  });

  test("an agent of one's own gets every package, and the team's real folder stays", async () => {
    const { me } = await team(vendor, ["claude-code"]);
    const before = me.snapshot();
    await me.ok("install", "--personal", "-a", "codex");
    expect(fs.readlinkSync(me.at(".agents/skills/a"))).toBe("../../.claude/skills/a");
    await expectClean(me);
    await me.ok("remove", "--personal", "-a", "codex");
    expect(me.snapshot()).toEqual(before);
  });

  test("the team's package of the same name wins, and the personal one returns on a branch without it", async () => {
    const { repo, them, me, up } = await team(vendor);
    const other = repo("other", { ...skills(["mine"], "Mine.\n"), "skills/mine/only-mine.md": "x\n" });
    await me.ok("install", other.url, "--personal");
    me.git("branch", "earlier");
    await them.ok("install", up.url, "-s", "mine");
    them.commit();
    me.git("pull", "-q");
    expect(codesOf(await me.json("install", "--frozen"))).toEqual(["personal-shadowed"]);
    expect([me.names(".claude/skills/mine/"), me.read(".claude/skills/mine/SKILL.md")]).toEqual([
      ["SKILL.md"],
      skill("mine"),
    ]);
    expect(excluded(me)).toEqual(["/skillpm.local-lock.json", "/skillpm.local.json"]);
    expect(codesOf(await me.json("install"))).toEqual([]);
    expect(codesOf(await me.json("status"))).toEqual(["personal-shadowed"]);
    await expectClean(me);

    me.git("switch", "-q", "earlier");
    await me.ok("install", "--frozen", "--offline");
    expect(me.read(".claude/skills/mine/SKILL.md")).toBe(skill("mine", "Mine.\n"));
    await expectClean(me);
  });

  test("the team's files come out of a change as they do without the personal layer", async () => {
    const { up, them, me, repo } = await team(vendor, ["claude-code"]);
    const kitRepo = repo("kit", kit());
    for (const project of [them, me])
      await project.ok("install", kitRepo.url, "-e", "kit", "--placement", "flat", "--allow", "all");
    await me.ok("install", repo("own", skills(["own"])).url, "--personal", "-a", "codex", "cursor");
    await me.ok("disable", "b", "--personal");
    up.commit({ ...skills(["a"], "New.\n"), ...skills(["b"], inlineShell) });
    kitRepo.commit(kit("two"));
    await me.fails("approval-needed", "update", "b");
    const trees = [];
    for (const project of [them, me]) {
      await project.ok("update", "--allow", "all");
      project.commit();
      trees.push(project.git("ls-tree", "-r", "HEAD"));
    }
    expect(trees[1]).toBe(trees[0]);
    await expectClean(me);
  });
});

test("a team's skill that git ignores is taken away for one person, and brought back", async () => {
  const { me } = await team();
  const before = me.snapshot();
  expect((await me.json("disable", "a", "--personal")).changes).toMatchObject([
    { name: "a", action: "disabled" },
  ]);
  expect([me.names(".claude/skills"), me.names(".agents/skills")]).toEqual([["b"], ["b"]]);
  await expectClean(me);
  await me.ok("enable", "a", "--personal");
  expect(me.snapshot()).toEqual(before);
});

test.each(["--vendor", "--unset"])(
  "a committed skill is turned off in the agent's local settings (%s)",
  async (vendor) => {
    const { me } = await team(vendor);
    const mine = '{\n  "model": "opus"\n}\n';
    me.write({ ".claude/settings.local.json": mine });
    const result = await me.json("disable", "a", "--personal");
    expect(result.changes).toMatchObject([{ name: "a", action: "disabled" }]);
    expect(result.warnings).toMatchObject([
      { code: "not-disabled", message: expect.stringContaining("codex cannot") },
    ]);
    expect(me.readJson(".claude/settings.local.json")).toEqual({
      model: "opus",
      skillOverrides: { a: "off" },
    });
    expect((await me.json("list")).packages[0]).toMatchObject({ name: "a", enabled: false, override: "off" });
    await expectClean(me);
    await me.ok("enable", "a", "--personal");
    expect(me.read(".claude/settings.local.json")).toBe(mine);
  },
);

test("where no agent can leave a committed skill out, the refusal says why", async () => {
  const { me } = await team("--vendor", ["codex"]);
  expect(await me.fails("team-owned", "disable", "a", "--personal")).toContain(
    "The team commits the files of a",
  );
  expect(excluded(me)).toEqual([]);
});

test("a skill that the team has disabled can be on for one person, who approves it", async () => {
  const { up, them, me } = await team("--vendor");
  await them.ok("disable", "a");
  up.commit(skills(["a"], inlineShell));
  await them.ok("update");
  them.commit();
  me.git("pull", "-q");
  await me.fails("approval-needed", "enable", "a", "--personal");
  await me.ok("enable", "a", "--personal", "--allow", "inline-shell");
  expect(me.read(".claude/skills/a/SKILL.md")).toContain(inlineShell);
  await expectClean(me);
});

test("list, info and status say what is personal, and the bill of materials leaves it out", async () => {
  const { up, me } = await team();
  await me.ok("install", up.url, "-s", "mine", "--personal", "-a", "windsurf");
  await me.ok("disable", "b", "--personal");
  const { stdout } = await me.ok("list");
  expect(stdout.split("\n").map((line) => /\((.*)\)$/.exec(line)?.[1])).toEqual([
    undefined,
    "off for you",
    "personal",
    undefined,
  ]);
  expect((await me.ok("info", "mine")).stdout).toMatch(/whose +personal\n/);
  expect((await me.ok("status")).stdout).toContain("Personal: mine, the agent windsurf, the team's b off\n");
  expect(JSON.parse((await me.ok("sbom")).stdout).components.map(({ name }) => name)).toEqual(["a", "b"]);
});

test("a command finds the layer by the names, and says what one layer cannot do to the other", async () => {
  const { up, me } = await team();
  await me.ok("install", up.url, "-s", "mine", "--personal");
  expect(await me.fails("name-conflict", "install", up.url, "-s", "a", "--personal")).toContain("--as");
  expect(await me.fails("team-owned", "remove", "a", "--personal")).toContain("disable --personal a");
  await me.fails("team-owned", "update", "a", "--personal");
  await me.fails("usage", "remove", "a", "mine");
  await me.fails("usage", "install", "--personal", "--copy");
  await me.fails("usage", "install", "--personal", "-g");
  await me.fails("unknown-agent", "remove", "--personal", "-a", "codex");
  up.commit(skills(["a", "mine"], "New.\n"));
  expect((await me.run("outdated", "--personal", "--json")).stdout).toMatch(
    /^(?![^]*"name": ?"a")[^]*"name": ?"mine"/,
  );
  await me.ok("update", "mine");
  await me.ok("remove", "mine");
  expect(me.has("skillpm.local.json")).toBe(false);
  await expectClean(me);
});

test("the team's policy holds, and a personal file cannot loosen it", async () => {
  const { them, me, repo, up } = await team();
  them.editJson("skillpm.json", (file) => (file.policy = { denyPowers: ["inline-shell"] }));
  await me.ok("install", repo("shell", skills(["shell"], inlineShell)).url, "--personal", "--allow", "all");
  them.commit();
  me.git("pull", "-q");
  expect(await me.findings()).toEqual(["policy-power .agents/skills/shell"]);
  await me.ok("remove", "shell");
  up.commit(skills(["mine"], inlineShell));
  await me.fails("policy-violation", "install", up.url, "-s", "mine", "--personal", "--allow", "all");
  me.write({ "skillpm.local.json": json({ policy: {} }) });
  expect(await me.fails("invalid-file", "install")).toContain(
    "skillpm.local.json: policy is not a known field",
  );
});

test.each(["skillpm.local.json", "skillpm.local-lock.json"])(
  "a %s that git tracks is refused",
  async (file) => {
    const { them, me } = await team();
    them.commit({ [file]: "{}" });
    me.git("pull", "-q");
    for (const command of ["install", "audit", "list", "status"])
      expect(await me.fails("state-committed", command)).toContain(`git rm --cached ${file}`);
  },
);

test("a plain install takes up a personal file that was written, edited or deleted by hand", async () => {
  const { up, me } = await team();
  const before = me.snapshot();
  for (const _time of [1, 2]) await me.ok("install");
  me.write({ "skillpm.local.json": `\ufeff${json({ packages: { mine: { source: up.url } } })}\r\n` });
  expect(await me.fails("lock-mismatch", "install", "--frozen")).toContain("not in skillpm.local-lock.json");
  await me.ok("install");
  expect(me.has(".claude/skills/mine/SKILL.md")).toBe(true);
  await expectClean(me);
  await me.write({ "skillpm.local.json": null }).ok("install");
  expect([me.snapshot(), excluded(me)]).toEqual([before, []]);
});

test("a personal skill that was updated while the team's hid it comes back without its source", async () => {
  const { me, up, folder } = await team();
  const own = folder("own", { "mine/SKILL.md": skill("mine", "One.\n") });
  await me.ok("install", own.at("mine"), "--personal");
  await me.ok("install", up.url, "-s", "mine");
  own.write({ "mine/SKILL.md": skill("mine", "Two.\n") });
  await me.ok("update", "--personal");
  own.write({ mine: null });
  await me.ok("remove", "mine");
  expect(me.read(".claude/skills/mine/SKILL.md")).toBe(skill("mine", "Two.\n"));
});

test("a personal package keeps its dependency when the team drops it", async () => {
  const { up, them, me, repo } = await team();
  await me.ok("install", repo("needy", needing("needy", { a: `${up.url}#path:skills/a` })).url, "--personal");
  await expectClean(me);
  expect(await me.fails("package-needed", "disable", "a", "--personal")).toContain(
    "disable --personal needy a",
  );
  await them.ok("remove", "a");
  them.commit();
  me.git("pull", "-q");
  await me.ok("install", "--frozen");
  expect((await me.json("list")).packages[0]).toMatchObject({ name: "a", personal: true, installed: true });
  await expectClean(me);
});

test("each work tree and each project in it has its own block of the exclude file", async () => {
  const { up, me, folder } = await team();
  await me.ok("install", up.url, "-s", "mine", "--personal");
  const tree = folder("tree");
  me.git("worktree", "add", "-q", tree.path);
  const inner = folder("tree/a [b]");
  await inner
    .write({ "skillpm.local.json": json({ agents: ["codex"] }) })
    .ok("install", up.url, "-s", "b", "--personal");
  await tree.ok("install", up.url, "-s", "mine", "--as", "yours", "--personal");
  await me.ok("remove", "mine");
  expect([me.git("status", "--porcelain"), tree.git("status", "--porcelain")]).toEqual(["", ""]);
  expect([inner.has(".agents/skills/b"), inner.has("skillpm.json")]).toEqual([true, false]);
  me.git("worktree", "remove", "--force", tree.path);
  await me.ok("disable", "a");
  expect(excluded(me)).toEqual([]);
});

test("a repository that does not use skillpm can have personal skills", async () => {
  const box = sandbox();
  const me = box.repo("me", { "README.md": "Hello.\n" });
  await me.ok("install", box.repo("up", skills(["mine"])).url, "--personal");
  expect(me.has(".claude/skills/mine/SKILL.md")).toBe(true);
  await expectClean(me);
});

test("a personal extension's hooks go to the local settings, and nothing into a committed file", async () => {
  const { them, me, repo } = await team();
  them.commit({ ".claude/settings.json": "{}\n", ".mcp.json": "{}\n" });
  me.git("pull", "-q");
  const before = me.snapshot();
  const words = ["-e", "kit", "--placement", "flat", "--allow", "all", "--personal"];
  expect((await me.ok("install", repo("kit", kit()).url, ...words)).stderr).toContain(
    "nothing is put in .mcp.json for you",
  );
  expect(Object.keys(me.readJson(".claude/settings.local.json").hooks)).toEqual(["SessionStart"]);
  expect(me.read(".codex/config.toml")).toContain("mcp_servers.docs");
  expect(Object.keys(me.readJson("skillpm.local.json").approvals)).toEqual(["kit"]);
  await expectClean(me);
  await me.ok("remove", "kit");
  expect(me.snapshot()).toEqual(before);
});

test("a server is left out where the hook that guards it has no personal place", async () => {
  const { them, me, repo } = await team("--no-vendor", ["codex"]);
  them.commit({ ".codex/hooks.json": "{}" });
  me.git("pull", "-q");
  const guard = {
    hooks: { PreToolUse: [{ matcher: "mcp__docs__.*", hooks: [{ type: "command", command: "false" }] }] },
  };
  const files = plugin("guarded", {
    "hooks/hooks.json": json(guard),
    ".mcp.json": json(remoteServer("docs")),
  });
  const result = await me.run(
    "install",
    repo("guarded", files).url,
    "-e",
    "guarded",
    "--allow",
    "all",
    "--personal",
  );
  expect([result.code, result.stderr]).toEqual([
    0,
    expect.stringContaining("the MCP server docs is left out"),
  ]);
  expect(me.has(".codex/config.toml")).toBe(false);
});

test("a personal extension gives way when the team's takes one of its names", async () => {
  const { them, me, repo } = await team();
  const withCommand = (name) => repo(name, plugin(name, { "commands/ship.md": `Ship by ${name}.\n` })).url;
  const words = ["-e", "*", "--placement", "flat"];
  await me.ok("install", withCommand("yours"), ...words, "--personal");
  const theirs = withCommand("theirs");
  for (const project of [them, me]) await project.ok("install", theirs, ...words);
  expect(me.read("skillpm-lock.json")).toBe(them.read("skillpm-lock.json"));
  expect(me.read(".claude/commands/ship.md")).toContain("Ship by theirs.");
  expect(me.names(".claude/commands")).toHaveLength(2);
});

test("a team's extension whose hooks are committed keeps its scripts, and a whole plugin is turned off", async () => {
  const { them, me, repo } = await team();
  const files = plugin("hooked", { "hooks/hooks.json": json(hooks("true")), ...skills(["s"]) });
  await them.ok("install", repo("hooked", files).url, "-e", "hooked", "--allow", "all");
  them.commit();
  me.git("pull", "-q");
  await me.ok("install");
  await me.fails("team-owned", "disable", "hooked:hooks", "--personal");
  await me.ok("disable", "hooked", "--personal");
  expect(me.readJson(".claude/settings.local.json")).toEqual({
    enabledPlugins: { "hooked@skills-dir": false },
  });
  await expectClean(me);
});

test("a dry run and a prepared change tell git nothing until the commit", async () => {
  const { up, me } = await team();
  for (const flag of ["--dry-run", "--prepare"]) {
    await me.ok("install", up.url, "-s", "mine", "--personal", flag);
    expect([excluded(me), me.has("skillpm.local.json")]).toEqual([[], false]);
  }
  expect((await me.json("commit")).changes).toMatchObject([{ name: "mine", action: "added" }]);
  await expectClean(me);
});

test("a .gitignore that outranks the exclude file is reported", async () => {
  const { up, them, me } = await team("--vendor", ["codex"]);
  them.commit({ ".gitignore": "!/.agents/skills/*\n" });
  me.git("pull", "-q");
  expect(codesOf(await me.json("install", up.url, "-s", "mine", "--personal"))).toEqual(["personal-visible"]);
});

test("a file of the user's that git shows as new gets nothing personal, so no pull can write over it", async () => {
  const { me, repo } = await team();
  const mine = { "AGENTS.md": "My draft.\n", ".mcp.json": json(remoteServer("mine")) };
  me.write(mine);
  const files = { ...kit(), "rules/tone.md": "Be brief.\n" };
  const words = ["-e", "kit", "--placement", "flat", "--allow", "all", "--personal"];
  expect((await me.ok("install", repo("kit", files).url, ...words)).stderr).toContain(
    "nothing is put in AGENTS.md",
  );
  expect([me.read("AGENTS.md"), me.read(".mcp.json")]).toEqual(Object.values(mine));
  expect(me.git("status", "--porcelain")).toBe("?? .mcp.json\n?? AGENTS.md");
  expect((await me.json("install")).outcome).toBe("unchanged");
});

test("route leaves out a committed skill that is off", async () => {
  const { me, repo } = await team("--vendor");
  await me.ok("install", repo("more", skills(["invoices"])).url);
  const routes = async () => (await me.run("route", "invoices")).stdout.includes("skill `invoices`");
  expect(await routes()).toBe(true);
  await me.ok("disable", "invoices", "--personal");
  expect(await routes()).toBe(false);
});

test("a branch without the team's files leaves the personal ones as they are", async () => {
  const { up, me } = await team("--no-vendor", ["claude-code"]);
  await me.ok("install", up.url, "-s", "mine", "--personal");
  const before = me.read("skillpm.local.json");
  me.git("switch", "-q", "--detach", "HEAD^");
  await me.ok("install");
  expect([me.names(".claude/skills"), me.read("skillpm.local.json")]).toEqual([["mine"], before]);
});

test("no message offers a patch that would be refused", async () => {
  const { up, them, me } = await team();
  await me.ok("install", up.url, "-s", "mine", "--personal");
  me.write({ ".agents/skills/mine/notes.md": "", ".agents/skills/a/notes.md": "" });
  for (const words of [["status"], ["audit"], ["install"], ["install", "--frozen"]])
    expect((await me.run(...words)).text.match(/skillpm patch [^`]*/g), words[0]).toEqual([
      "skillpm patch a",
    ]);
  await them.ok("remove", "a");
  them.commit();
  me.git("pull", "-q");
  expect(await me.fails("local-changes", "install")).not.toContain("skillpm patch");
});
