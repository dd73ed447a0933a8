import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { json } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const hooks = (event) => json({ hooks: { [event]: [{ hooks: [{ type: "command", command: "echo hi" }] }] } });

/** A team that commits its packages, and a bot that has since moved only the pins, twice. */
async function movedByBot() {
  const box = sandbox();
  const source = box.repo("up", {
    ...skills(["a"]),
    "kit/.claude-plugin/plugin.json": json({ name: "kit" }),
    "kit/skills/inner/SKILL.md": skill("inner"),
    "kit/commands/old.md": "Old.\n",
    "kit/hooks/hooks.json": hooks("Stop"),
  });
  const team = box.repo("team");
  await team.ok("init", "-a", "claude-code", "codex");
  await team.ok("install", source.url, "-s", "a", "-e", "kit", "--placement", "flat", "--allow", "all");
  team.commit();
  for (const body of ["Two.\n", "Three.\n"]) {
    source.commit({ ...skills(["a"], body), "kit/commands": null, "kit/hooks": null });
    await team.ok("update", "--lockfile-only");
    team.commit();
  }
  return { ...box, team };
}

test.each([[[]], [["-c", "core.autocrlf=true"]]])(
  "a clone knows an earlier pin's files (%j)",
  async (flags) => {
    const clone = (await movedByBot()).team.clone("clone", ...flags);
    const stale = ["earlier-pin .agents/skills/a", "earlier-pin .agents/extensions/kit"];
    expect(await clone.findings()).toEqual(stale);
    expect((await clone.json("status")).findings.map(({ rule, path }) => `${rule} ${path}`)).toEqual(stale);
    expect((await clone.json("install", "--frozen")).saved).toEqual([]);
    expect(clone.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "Three.\n"));
    expect(clone.has(".claude/commands/old.md")).toBe(false);
    expect(JSON.stringify(clone.snapshot())).not.toContain("settings.json");
    await clone.ok("audit", "--strict");
  },
);

test("an edit on top of an earlier pin is still the user's, committed or not", async () => {
  const { team } = await movedByBot();
  const clone = team.clone("clone").write({ ".agents/skills/a/SKILL.md": skill("a", "Mine.\n") });
  await clone.fails("local-changes", "install");
  clone.commit();
  await clone.fails("local-changes", "install");
});

test("an earlier pin's files are no local edits", async () => {
  const clone = (await movedByBot()).team.clone("clone");
  expect((await clone.json("diff", "--local")).packages).toEqual([]);
});

test("a shallow clone says what it lacks", async () => {
  const clone = (await movedByBot()).team.clone("clone", "--no-local", "--depth=1");
  const { code, stderr } = await clone.run("install");
  expect([code, stderr]).toEqual([1, expect.stringContaining("`git fetch --unshallow`")]);
  clone.git("fetch", "-q", "--unshallow");
  await clone.ok("install");
});

test("an uncommitted edit that gives an earlier pin's files is the user's, staged or not", async () => {
  const { team } = await movedByBot();
  const file = ".agents/skills/a/SKILL.md";
  const first = team.read(file);
  await team.ok("install");
  team.commit();
  team.write({ [file]: first });
  for (const stage of [false, true]) {
    if (stage) team.git("add", "-A");
    expect(await team.findings()).toEqual([`file-modified ${file}`]);
    expect((await team.json("diff", "--local")).packages.map(({ name }) => name)).toEqual(["a"]);
    await team.ok("install");
    expect(team.read(file)).toBe(first);
  }
});

test("litter does not turn an earlier pin's files into an edit", async () => {
  const clone = (await movedByBot()).team.clone("clone");
  clone.write({ ".agents/skills/a/__pycache__/x.pyc": "", ".agents/skills/a/.DS_Store": "" });
  await clone.ok("install", "--frozen");
  expect(clone.read(".agents/skills/a/SKILL.md")).toBe(skill("a", "Three.\n"));
});

test("info does not call an earlier pin's files modified", async () => {
  const { team } = await movedByBot();
  for (const one of [team, team.clone("clone")])
    expect((await one.json("info", "a")).differences).toEqual([
      ".agents/skills/a is still at an earlier pin",
    ]);
});
