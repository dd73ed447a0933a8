import { expect, test } from "vitest";
import { executable, skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const everything = { skip: [], times: true };

test("outdated tells an update from a version beyond the range, and never guesses", async () => {
  const { project, repo } = sandbox();
  const source = repo("up").release("v1.0.0", skills(["a", "b"]));
  const other = repo("other", skills(["c"]));
  await project.ok("install", `${source.url}#semver:^1`, other.url, "--all");
  expect((await project.ok("outdated", "--exit-code")).stdout).toBe("Everything is up to date.\n");
  source.release("v1.1.0", skills(["a"], "Two.\n"));
  const before = project.snapshot(everything);
  const report = async () =>
    (await project.json("outdated")).packages.map(({ name, wanted, latest }) => [
      name,
      wanted?.version,
      latest,
    ]);
  expect(await report()).toEqual([["a", "1.1.0", null]]);
  source.release("v2.0.0").release("v3.0.0-rc.1");
  expect(await report()).toEqual([
    ["a", "1.1.0", "2.0.0"],
    ["b", undefined, "2.0.0"],
  ]);
  expect((await project.run("outdated", "--exit-code")).code).toBe(1);
  await project.ok("outdated", "b", "--exit-code");
  other.write({ ".git": null });
  const { code, stdout } = await project.run("outdated");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^a .*1\.1\.0[^]*Could not check c\./m)]);
  expect(project.snapshot(everything)).toEqual(before);
});

test("diff shows what an update would change, even in a fresh clone", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", {
    ...skills(["a", "b"], "One.\n"),
    "skills/a/old": "old\n",
    "skills/a/run": "x",
    "skills/a/image": "\0",
  });
  await project.ok("install", source.url, "--all");
  source.commit({
    ...skills(["a"], "\tTwo.\n"),
    "skills/a/old": null,
    "skills/a/new": "new",
    "skills/a/run": executable("x"),
    "skills/a/image": "\0\0",
  });
  const before = project.snapshot(everything);
  const { packages } = await project.json("diff");
  expect(packages.map(({ name }) => name)).toEqual(["a"]);
  expect(
    packages[0].files.map(({ path, action, newMode, patch }) => [path, action, newMode, patch && "text"]),
  ).toEqual([
    ["SKILL.md", "modified", "644", "text"],
    ["image", "modified", "644", null],
    ["new", "added", "644", "text"],
    ["old", "removed", null, "text"],
    ["run", "modified", "755", ""],
  ]);
  expect((await project.ok("diff")).stdout).toMatch(
    /^a\/run: modified, mode 644 to 755\n[^]*^-One\.\n\+\tTwo\.\n/m,
  );
  expect((await project.copy("clone").wipe().json("diff", "a")).packages).toEqual(packages);
  expect((await project.json("diff", "b")).packages).toEqual([]);
  expect(project.snapshot(everything)).toEqual(before);

  // The patches are ones that git applies.
  const copy = repo("applied", { "SKILL.md": skill("a", "One.\n"), old: "old\n" });
  for (const { patch } of packages[0].files) if (patch) copy.gitWith(patch, "apply", "-");
  expect([copy.read("SKILL.md"), copy.read("new"), copy.has("old")]).toEqual([
    skill("a", "\tTwo.\n"),
    "new",
    false,
  ]);
});

test("diff --local shows your own edits, with no source", async () => {
  const { project, repo, dropCache } = sandbox();
  const source = repo("up", skills(["a", "b"], "One.\n"));
  await project.ok("install", source.url, "--all");
  source.write({ ".git": null });
  dropCache();
  expect((await project.ok("diff", "--local")).stdout).toBe("No package has local edits.\n");
  project.write({
    ".agents/skills/a/SKILL.md": skill("a", "Mine.\n"),
    ".agents/skills/a/notes.md": "Notes.\n",
  });
  expect((await project.ok("diff", "--local")).stdout).toMatch(
    /^a: your edits in \.agents\/skills\/a\n[^]*\n-One\.\n\+Mine\.\n[^]*\+Notes\.\n$/,
  );
});

test("a package's text cannot leave its block in a diff", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a"], "```\n::error::x\n"));
  await project.ok("install", source.url);
  source.commit({ ...skills(["a"], "```\n::error::x\n\x1b[2J\r````\n"), "skills/a/`@team [x](y).md": "" });
  const { stdout } = await project.ok("diff", "--format", "markdown");
  expect(stdout).toMatch(/^`{5}diff\n[^]*\n`{5}$/m);
  expect(stdout).toContain("`` a/`@team [x](y).md ``: added");
  for (const text of [stdout, (await project.ok("diff")).stdout])
    expect(text).not.toMatch(/[^\P{Cc}\n]|^\s*::/mu);
});

test("--lockfile-only writes the pins, and runs and activates nothing", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a"]));
  await project.ok("install", source.url);
  project.editJson("skillpm.json", (settings) => (settings.consumers = { never: { start: ["false"] } }));
  source.commit(skills(["a"], "Two.\n"));
  const bot = project.copy("bot").wipe();
  const skip = { skip: [".skillpm", "skillpm-lock.json"] };
  for (const clone of [project, bot]) {
    const before = clone.snapshot(skip);
    expect(await clone.json("update", "--lockfile-only")).toMatchObject({
      outcome: "locked",
      changes: [{ name: "a", action: "updated" }],
    });
    expect(clone.snapshot(skip)).toEqual(before);
  }
  expect(bot.pins()).toEqual(project.pins());
  expect((await project.json("status")).generation).toBe(1);
  for (const clone of [project, bot]) {
    await clone.ok("install", "--frozen", "--files-only");
    expect(clone.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "Two.\n"));
  }
});

/** Merges two branches that each ran one command, and resolves skillpm.json as a person would. */
async function merged(style, ours, theirs) {
  const { repo } = sandbox();
  const [source, team] = [repo("up", skills(["a", "b", "c"])), repo("team")];
  await team.ok("init", "--no-vendor");
  await team.ok("install", source.url, "-s", "a");
  team.commit();
  const packages = {};
  for (const [branch, work] of Object.entries({ theirs, ours })) {
    team.git("switch", "-qc", branch, "main");
    await team.ok("install");
    await team.ok(...work(source));
    team.commit();
    Object.assign(packages, team.readJson("skillpm.json").packages);
  }
  const settings = { ...team.readJson("skillpm.json"), packages };
  expect(() => team.git("-c", `merge.conflictStyle=${style}`, "merge", "theirs")).toThrow("Command failed");
  team.git("checkout", "--ours", ".gitignore");
  return { source, team: team.write({ "skillpm.json": JSON.stringify(settings) }) };
}

test.each(["merge", "diff3", "zdiff3"])("install merges a lockfile with a %s conflict", async (style) => {
  const adding = (name) => (source) => ["install", source.url, "-s", name];
  const { source, team } = await merged(style, adding("b"), adding("c"));
  const commit = source.git("rev-parse", "HEAD");
  source.commit(skills(["b", "c"], "Two.\n"));
  for (const words of [["install", "--frozen"], ["audit"]])
    expect(await team.fails("invalid-file", ...words)).toContain("conflict marker");
  await team.ok("install");
  expect(Object.values(team.pins()).map((pin) => pin.source.commit)).toEqual([commit, commit, commit]);
  await team.ok("audit", "--strict");
});

test("a package that the two sides pin differently is named", async () => {
  const updating = (body) => (source) => source.commit(skills(["a"], body)) && ["update"];
  const { team } = await merged("merge", updating("Ours.\n"), updating("Theirs.\n"));
  expect(await team.fails("lock-conflict", "install")).toMatch(/differently:\n {2}a\n/);
  team.git("checkout", "--theirs", "skillpm-lock.json");
  await team.ok("install");
  expect(team.read(".claude/skills/a/SKILL.md")).toBe(skill("a", "Theirs.\n"));
});
