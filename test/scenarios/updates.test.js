import { describe, expect, test } from "vitest";
import { needing, requiring, skill, skills } from "../support/files.js";
import { under } from "../support/patches.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const body = (project, name) => project.read(`.agents/skills/${name}/SKILL.md`);
const reasons = ({ skipped }) => Object.fromEntries(skipped.map(({ name, code }) => [name, code]));
const changed = ({ changes }) => changes.map(({ name, action }) => `${action} ${name}`);

test("--skip-blocked moves all that can move in one generation, and says why each of the others stays", async () => {
  const { project, repo, folder } = sandbox();
  const names = ["clash", "edited", "free", "gone", "needy", "parent", "scripted", "shell"];
  const up = repo("up", skills(names, "One.\n"));
  const lost = folder("lost", skills(["orphan"]));
  await project.ok("install", up.url, "../lost", "--all", "-a", "codex");
  project.write({ ".agents/skills/clash/SKILL.md": skill("clash", "Ours.\n") });
  await project.ok("patch", "clash");
  project.write({ ".agents/skills/edited/notes.md": "Mine.\n" });
  project.editJson("skillpm.json", (file) => (file.policy = { denyPowers: ["scripts"] }));
  lost.write({ ".": null });
  up.commit({
    ...skills(names, "Two.\n"),
    ...skills(["shell", "child"], "!`date`\n"),
    ...needing("parent", { child: up.url }),
    ...requiring("needy", { programs: ["no-such-program"] }),
    "skills/scripted/run.sh": "#!/bin/sh\n",
    "skills/gone": null,
  });
  const [before, files] = [project.pins(), project.snapshot()];
  expect(await project.fails("update-blocked", "update")).toContain("--skip-blocked");
  const expected = {
    clash: "patch-conflict",
    edited: "local-changes",
    gone: "skill-not-found",
    needy: "requirement-unproven",
    orphan: "source-unavailable",
    parent: "approval-needed",
    scripted: "policy-violation",
    shell: "approval-needed",
  };
  expect(reasons(await project.json("update", "--skip-blocked", "--dry-run"))).toEqual(expected);
  expect(project.snapshot()).toEqual(files);

  const result = await project.json("update", "--skip-blocked");
  expect([result.generation, changed(result), reasons(result)]).toEqual([3, ["updated free"], expected]);
  expect({ ...project.pins(), free: before.free }).toEqual(before);
  expect([body(project, "free"), body(project, "shell")]).toEqual([
    skill("free", "Two.\n"),
    skill("shell", "One.\n"),
  ]);
  // The conflict is still there to be resolved, and the next update takes the resolution.
  const [copy] = /\.skillpm\/\S+SKILL\.md/.exec(result.skipped[0].message);
  expect(project.read(copy)).toContain("<<<<<<<");
  project.write({ [copy]: skill("clash", "Both.\n") });
  const { stdout } = await project.ok("update", "--skip-blocked", "clash", "gone", "shell");
  expect(stdout.replaceAll(up.url, "UP").replace(/\b[0-9a-f]{7}\b/g, "ID")).toMatchInlineSnapshot(`
    "~ clash  ID -> ID  UP  [patched]
    Generation 4 is active for codex.
    ! gone stays [skill-not-found]: gone is gone from skills/gone in UP.
      It stays installed; to let it go, run: skillpm remove gone
    ! shell stays [approval-needed]: These would run with nobody asking, and are not approved:
      shell
        inline-shell: SKILL.md: date
      What changes in shell: ID -> ID
        adds inline shell: SKILL.md: date
        files: 1 modified
          modified, runs with nobody asking: SKILL.md
      A bot can give --propose instead. If you have read them, add: --allow inline-shell
    "
  `);
  expect([body(project, "clash"), project.has(copy)]).toEqual([skill("clash", "Both.\n"), false]);
});

const kit = (name, ...commands) =>
  under(
    name,
    plugin(name, {
      "hooks/hooks.json": json(hooks(...commands)),
      "commands/go.md": `Go, ${name}.\n`,
      ...skills([`${name}-help`], `${commands.join()}\n`),
    }),
  );

/** A committed project with two plugins and a skill, of which one plugin and the skill have changed upstream. */
async function team(vendor) {
  const box = sandbox();
  const up = box.repo("up", {
    ...kit("kit", "echo old", "echo dropped"),
    ...kit("other", "echo other"),
    ...skills(["pdf"]),
  });
  const me = box.repo("team");
  await me.ok("init", vendor ? "--vendor" : "--no-vendor", "-a", "claude-code", "cursor");
  await me.ok(
    "install",
    up.url,
    "-e",
    "kit",
    "other",
    "-s",
    "pdf",
    "--placement",
    "flat",
    "--allow",
    "hooks",
  );
  me.commit();
  up.commit({ ...kit("kit", "echo new"), ...skills(["pdf"], "Two.\n") });
  return { me, bot: me.clone("bot") };
}

describe.each([
  ["committed", true],
  ["ignored", false],
])("with the agents' folders %s", (_how, vendor) => {
  const settings = ".claude/settings.json";

  test("a bot proposes what needs an approval, the gate fails for that alone, and one approve finishes it", async () => {
    const { me, bot } = await team(vendor);
    expect(await bot.fails("approval-needed", "update", "--files-only")).toContain("--propose");
    const result = await bot.json("update", "--skip-blocked", "--propose", "--files-only");
    expect([result.proposed, result.skipped]).toEqual([["kit"], []]);
    expect(bot.read("skillpm.json")).toBe(me.read("skillpm.json"));
    expect(bot.read(settings)).not.toMatch(/echo (old|new|dropped)/);
    bot.commit();

    const gate = bot.clone("gate");
    expect((await gate.ok("install", "--frozen", "--files-only")).stderr).toContain("skillpm approve kit");
    expect([await gate.findings("--strict"), gate.git("status", "--porcelain")]).toEqual([
      ["unapproved-power skillpm.json"],
      "",
    ]);

    me.git("pull", "-q", bot.path, "main");
    const fresh = bot.clone("fresh", "--no-local", "--depth", "1");
    const trees = [];
    for (const reviewer of [fresh, me]) {
      expect((await reviewer.ok("approve", "kit")).stdout).toContain("echo new");
      expect(
        reviewer
          .read(settings)
          .match(/echo \w+/g)
          .toSorted(),
      ).toEqual(["echo new", "echo other"]);
      expect((await reviewer.ok("diff", "--base", "HEAD")).stdout).toContain("was only proposed");
      reviewer.commit();
      trees.push(reviewer.git("rev-parse", "HEAD^{tree}"));
    }
    expect(trees[0]).toBe(trees[1]);
    const after = fresh.clone("after");
    await after.ok("install", "--frozen", "--files-only");
    expect([await after.findings("--strict"), after.git("status", "--porcelain")]).toEqual([[], ""]);
  });

  test("after --lockfile-only, a fresh clone replaces the old files, and the hook that upstream dropped", async () => {
    const { bot } = await team(vendor);
    await bot.ok("update", "--lockfile-only");
    bot.commit();
    const fresh = bot.clone("fresh");
    expect((await fresh.run("status")).text).not.toContain("unmanaged");
    await fresh.ok("approve", "kit");
    expect((await fresh.json("install")).saved).toEqual([]);
    expect(
      fresh
        .read(settings)
        .match(/echo \w+/g)
        .toSorted(),
    ).toEqual(["echo new", "echo other"]);
    expect(await fresh.findings("--strict")).toEqual([]);
    if (!vendor) return;
    // A shallow clone cannot tell the old files from edits, but they still say which entries are theirs.
    const shallow = bot.clone("shallow", "--no-local", "--depth", "1");
    await shallow.ok("install", "--force", "--allow", "hooks");
    expect(shallow.read(settings)).toBe(fresh.read(settings));
    expect(await shallow.findings("--strict")).toEqual([]);
  });
});

test("--latest moves past a tag or a range, in the entry's own form, unless the new release is blocked", async () => {
  const { project, repo } = sandbox();
  const names = ["branch", "caret", "inline", "risky", "tag", "tilde"];
  const up = repo("up").release("v1.0.0", skills(names, "One.\n"));
  const entry = (name, ref) => ({ source: up.url, ref, path: `skills/${name}` });
  const packages = {
    branch: entry("branch", "main"),
    caret: entry("caret", "semver:>=1 <2"),
    inline: { source: `${up.url}#v1.0.0`, path: "skills/inline" },
    risky: entry("risky", "v1.0.0"),
    tag: entry("tag", "v1.0.0"),
    tilde: entry("tilde", "semver:~1.0"),
  };
  await project.write({ "skillpm.json": json({ agents: ["codex"], packages }) }).ok("install");
  up.release("v2.1.0", { ...skills(names, "Two.\n"), ...skills(["risky"], "!`date`\n") }).release(
    "v3.0.0-rc.1",
  );
  await project.fails("approval-needed", "update", "--latest");
  expect(changed(await project.json("update", "tag", "--latest"))).toEqual(["updated tag"]);
  expect(reasons(await project.json("update", "--latest", "--skip-blocked"))).toEqual({
    risky: "approval-needed",
  });
  expect(project.readJson("skillpm.json").packages).toEqual({
    ...packages,
    caret: entry("caret", "semver:^2.1.0"),
    inline: entry("inline", "v2.1.0"),
    tag: entry("tag", "v2.1.0"),
    tilde: entry("tilde", "semver:~2.1.0"),
  });
  expect(names.filter((name) => body(project, name).includes("One."))).toEqual(["risky"]);
  expect(await project.findings()).toEqual([]);
});

test("naming a package mends a pin whose commit was edited, and diff names only flags that it has", async () => {
  const { project, repo } = sandbox();
  const up = repo("up", skills(["a", "gone"]));
  await project.ok("install", up.url, "--all", "-a", "codex");
  const newest = up.commit({ ...skills(["a"], "Two.\n"), "skills/gone": null });
  expect(await project.fails("update-blocked", "diff")).toMatch(/To read the rest, add: --exclude gone$/);
  project.editJson("skillpm-lock.json", ({ packages }) => (packages.a.source.commit = newest));
  expect(changed(await project.json("update", "a"))).toEqual(["updated a"]);
  expect(body(project, "a")).toContain("Two.");
});

test("update and remove take a source, or a folder of one", async () => {
  const { project, repo, folder } = sandbox();
  const up = repo("up", { ...skills(["a", "b"]), ...under("more", skills(["c"])) });
  const local = folder("local", skills(["d"]));
  await project.ok("install", up.url, "-s", "a", "b", "more/skills/c", "-a", "codex");
  await project.ok("install", "../local");
  up.commit({ ...skills(["a", "b"], "Two.\n"), ...under("more", skills(["c"], "Two.\n")) });
  local.write(skills(["d"], "Two.\n"));
  expect(changed(await project.json("update", `${up.url}#path:more`, "--dry-run"))).toEqual(["updated c"]);
  expect(changed(await project.json("update", `${up.url}/`, "--exclude", "b"))).toEqual([
    "updated a",
    "updated c",
  ]);
  expect(await project.fails("unknown-package", "remove", "acme/skills")).toContain("acme/skills");
  local.write({ ".": null });
  expect(changed(await project.json("remove", local.path, "a"))).toEqual(["removed a", "removed d"]);
  expect(changed(await project.json("remove", up.url))).toEqual(["removed b", "removed c"]);
});

test("rollback takes back one package with its approval, patch and dependencies, and walks back when repeated", async () => {
  const { project, repo, dropCache } = sandbox();
  const lines = (last) => `!\`date\`\n\nA.\n\nB.\n\nC.\n\n${last}\n`;
  const up = repo("up", { ...skills(["a"], lines("One.")), ...skills(["b", "dep"], "One.\n") });
  await project.ok("install", up.url, "-s", "a", "b", "-a", "codex", "--allow", "all");
  project.write({ ".agents/skills/a/SKILL.md": skill("a", lines("One.").replace("A.", "Ours.")) });
  await project.ok("patch", "a", "--allow", "all");
  const first = [project.pins().a, project.read("skillpm.json"), project.read("skillpm-patches/a.patch")];
  up.commit({ ...needing("a", { dep: up.url }, lines("Two.")), ...skills(["b"], "Two.\n") });
  await project.ok("update", "--allow", "all");
  up.commit({ ...skills(["a"], lines("Three.")), ...skills(["b"], "Three.\n") });
  await project.ok("update", "--allow", "all");
  up.write({ ".": null });
  dropCache();

  project.write({ ".agents/skills/b/notes.md": "Mine.\n" });
  expect(changed(await project.json("rollback", "a"))).toEqual(["updated a"]);
  expect([body(project, "a"), body(project, "b")].map((text) => text.trim().split("\n").at(-1))).toEqual([
    "Two.",
    "Three.",
  ]);
  expect(changed(await project.json("rollback", "a"))).toEqual(["updated a", "removed dep"]);
  expect([project.pins().a, project.read("skillpm.json"), project.read("skillpm-patches/a.patch")]).toEqual(
    first,
  );
  await project.fails("local-changes", "rollback", "b");
  await project.fails("usage", "rollback", "nothing");
  await project.fails("unknown-generation", "rollback", "99", "b");
  project.write({ ".agents/skills/b/notes.md": null });
  expect(changed(await project.json("rollback", "3", "a", "b"))).toEqual([
    "updated a",
    "updated b",
    "added dep",
  ]);
  expect(await project.fails("version-conflict", "rollback", "dep")).toContain("needed by a");
  await project.ok("remove", "b");
  expect(changed(await project.json("rollback", "b"))).toEqual(["added b"]);
  expect(await project.findings()).toEqual([]);
  expect(changed(await project.json("rollback"))).toEqual(["removed b"]);
});
