import { expect, test } from "vitest";
import { skills } from "../support/files.js";
import { hooks, json, kit, plugin, remoteServer, userFiles } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

/** Two checkouts that have a skill and an extension installed. */
async function team(vendor, placement = "flat") {
  const box = sandbox();
  const them = box.repo("them");
  await them.ok("init", "-a", "claude-code", "codex", vendor);
  await them.ok("install", box.repo("up", skills(["a", "b"])).url, "-s", "a");
  await them.ok(
    "install",
    box.repo("kit", kit()).url,
    "-e",
    "kit",
    "--placement",
    placement,
    "--allow",
    "all",
  );
  them.commit();
  const me = them.clone("me");
  await me.ok("install");
  return { ...box, them, me };
}

test.each([
  ["--vendor", "flat"],
  ["--vendor", "native"],
  ["--no-vendor", "flat"],
])("what a teammate hands over stays mine too (%s, %s)", async (vendor, placement) => {
  const { them, me } = await team(vendor, placement);
  await them.ok("remove", "a", "kit", "--keep-files");
  them.commit({ ".agents/skills/a/notes.md": "Ours now.\n" });
  me.git("pull", "-q");
  expect((await me.ok("install", "--frozen")).stderr).toContain(
    "a is no longer pinned, but git has its files",
  );
  expect([userFiles(me), me.git("status", "--porcelain")]).toEqual([userFiles(them), ""]);
  expect((await me.ok("install", "--force")).stderr).toBe("");
  expect(userFiles(me)).toEqual(userFiles(them));
});

test.each(["--vendor", "--no-vendor"])(
  "a plain removal and another branch take my copy (%s)",
  async (vendor) => {
    const { them, me } = await team(vendor);
    const installed = userFiles(me);
    me.git("branch", "before");
    await them.ok("remove", "a", "kit");
    them.commit();
    me.git("pull", "-q");
    await me.ok("install", "--frozen");
    expect([me.names(".agents/skills"), me.names(".agents/extensions"), me.names(".claude/skills")]).toEqual([
      [],
      [],
      [],
    ]);
    me.git("checkout", "-q", "before");
    await me.ok("install", "--frozen");
    expect(userFiles(me)).toEqual(installed);
  },
);

test("going back to an earlier lockfile removes committed files", async () => {
  const { me } = await team("--vendor");
  await me.ok("install", "../up", "-s", "b");
  me.commit();
  me.git("checkout", "HEAD~", "--", "skillpm.json", "skillpm-lock.json");
  await me.ok("install");
  expect(me.has(".agents/skills/b")).toBe(false);
});

test("entries that were never committed go, though their file is committed", async () => {
  const { repo } = sandbox();
  const me = repo("me", { ".mcp.json": '{ "mcpServers": {} }\n' });
  await me.ok("init", "-a", "claude-code", "--no-vendor");
  me.commit();
  await me.ok("install", repo("kit", kit()).url, "-e", "kit", "--placement", "flat", "--allow", "all");
  me.git("checkout", "skillpm.json");
  await me.write({ "skillpm-lock.json": null }).ok("install");
  expect(me.read(".mcp.json")).toBe('{ "mcpServers": {} }\n');
});

test("a hand-over stays while its merge is still uncommitted", async () => {
  const { them, me } = await team("--no-vendor");
  await them.ok("remove", "a", "--keep-files");
  them.commit();
  me.commit({ "notes.md": "Mine.\n" });
  me.git("pull", "-q", "--no-rebase", "--no-commit");
  await me.ok("install");
  expect([me.has(".agents/skills/a/SKILL.md"), me.has(".claude/skills/a")]).toEqual([true, true]);
});

test("a package that takes the place of a removed one is not mistaken for a hand-over", async () => {
  const { repo } = sandbox();
  const them = repo("them");
  await them.ok("init", "-a", "claude-code", "--vendor");
  async function add(name) {
    const files = { ".mcp.json": json(remoteServer("docs", name)), "hooks/hooks.json": json(hooks("make")) };
    await them.ok("install", repo(name, plugin(name, files)).url, "--placement", "flat", "--allow", "all");
    them.commit();
  }
  await add("old");
  const me = them.clone("me");
  await me.ok("install");
  await them.ok("remove", "old");
  await add("new");
  me.git("pull", "-q");
  expect((await me.ok("install", "--frozen")).stderr).not.toContain("no longer pinned");
  expect(userFiles(me)).toEqual(userFiles(them));
});

test.each(["a squash that is not committed", "a repository that is out of reach"])(
  "what was handed over stays after %s",
  async (way) => {
    const { them, me } = await team("--vendor");
    await them.ok("remove", "a", "--keep-files");
    them.commit();
    me.git("pull", "-q", "--squash");
    if (way.includes("reach")) me.write({ ".git": "gitdir: /nowhere/worktrees/me\n" });
    await me.ok("install", "--frozen");
    expect(userFiles(me)).toEqual(userFiles(them));
  },
);
