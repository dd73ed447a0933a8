// A team's week in two clones and a worktree. After the setup, only git's hooks run skillpm for a pull or a switch.
import { expect, test } from "vitest";
import { skill, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

/** What an agent reads in a skills folder, as name and body. */
const bodiesIn = (project, folder) =>
  Object.fromEntries(
    project
      .names(folder)
      .map((name) => [name, project.read(`${folder}/${name}/SKILL.md`).split("---\n")[2].trim()]),
  );

test.each(["--no-vendor", "--vendor"])(
  "a week of pulls and switches leaves the agents right (%s)",
  async (vendor) => {
    const box = sandbox();
    const up = box.repo("up", skills(["a", "b", "c", "mine"], "One.\n"));
    const first = box.repo("first", skills(["ours"], "Draft.\n"));
    await first.ok("init", "-a", "claude-code", vendor);
    await first.ok("install", up.url, "-s", "a", "b");
    await first.ok("install", "./skills/ours", "--link");
    first.commit();
    const hub = first.clone("hub", "--bare");
    const [ann, bob] = [hub.clone("ann"), hub.clone("bob")];
    for (const clone of [ann, bob]) {
      await clone.ok("install", "--frozen");
      await clone.ok("autosync", "on");
    }
    await bob.ok("install", box.repo("bobs", skills(["mine"], "Bob's.\n")).url, "--personal", "-a", "codex");

    async function expectRight(project, team, own) {
      const seen = { ...own, ...team };
      expect([bodiesIn(project, ".claude/skills"), bodiesIn(project, ".agents/skills")]).toEqual([
        seen,
        own ? seen : {},
      ]);
      expect(project.git("status", "--porcelain", "-uall")).toBe("");
      await project.ok("status", "--exit-code");
      await project.ok("audit", "--strict");
    }
    const push = (project, ...words) => {
      project.commit();
      project.git("push", "-q", ...words);
    };
    const own = { mine: "Bob's." };
    const monday = { a: "One.", b: "One.", ours: "Draft." };
    await expectRight(bob, monday, own);
    bob.git("branch", "monday");

    // Ann updates one skill, adds another and edits the linked one.
    up.commit(skills(["a"], "Two.\n"));
    await ann.ok("update");
    await ann.ok("install", up.url, "-s", "c");
    push(ann.write(skills(["ours"], "Final.\n")));
    const tuesday = { a: "Two.", b: "One.", c: "One.", ours: "Final." };
    bob.git("pull", "-q");
    await expectRight(bob, tuesday, own);

    // Bob patches a skill on a branch, and looks at Monday's state in a worktree.
    bob.git("switch", "-qc", "patch-b");
    await bob.write({ ".claude/skills/b/SKILL.md": skill("b", "Patched.\n") }).ok("patch", "b");
    bob.commit();
    await expectRight(bob, { ...tuesday, b: "Patched." }, own);
    const tree = box.folder("tree");
    bob.git("worktree", "add", "-q", tree.path, "monday");
    await expectRight(tree, monday);
    bob.git("switch", "-q", "main");
    await expectRight(bob, tuesday, own);

    // Ann drops a skill, and adds one that has the name of Bob's own. He rebases his branch on that.
    await ann.ok("remove", "a");
    await ann.ok("install", up.url, "-s", "mine");
    push(ann);
    const thursday = { b: "One.", c: "One.", mine: "One.", ours: "Final." };
    bob.git("pull", "-q");
    await expectRight(bob, thursday, own);
    bob.git("switch", "-q", "patch-b");
    await expectRight(bob, { ...tuesday, b: "Patched." }, own);
    bob.git("rebase", "-q", "main");
    const friday = { ...thursday, b: "Patched." };
    await expectRight(bob, friday, own);
    bob.git("push", "-q", "origin", "HEAD:main");

    // A patch is new text from the repository, which Ann's clone has not accepted.
    ann.git("pull", "-q");
    expect((await ann.run("status", "--exit-code")).code).toBe(vendor === "--vendor" ? 0 : 1);
    await ann.ok("install");
    await expectRight(ann, friday);
    tree.git("merge", "-q", "origin/main");
    await expectRight(tree, friday);
    expect(hub.git("log", "--all", "--name-only", "--format=")).not.toMatch(/local|\.agents/);
  },
);
