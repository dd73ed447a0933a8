import fs from "node:fs";
import { expect, test } from "vitest";
import { teamWithClone, updated } from "../../support/autosync.js";
import { executable, skills } from "../../support/files.js";
import { kit } from "../../support/plugins.js";
import { answer, serve } from "../../support/web.js";

test("a pull, a merge and a checkout are followed by an install, with one line only if it changed something", async () => {
  const { team, mine, lib, git, pull, bump, edition } = await teamWithClone();
  mine.git("branch", "old");
  await bump("two");
  expect(await pull("--ff-only")).toBe(updated);
  expect(edition()).toBe("two");

  team.commit({ "notes.txt": "more" });
  expect(await pull()).toBe("");

  mine.commit({ "mine.txt": "" });
  await team.ok("install", lib.url, "-s", "docx");
  await bump("three");
  expect(await pull("--no-rebase")).toBe("skillpm: added docx; updated pdf.\n");
  expect(await git(mine, "switch", "-q", "old")).toBe("skillpm: removed docx; updated pdf.\n");
  expect([edition(), edition(mine, "docx"), mine.git("status", "--porcelain")]).toEqual([
    "one",
    undefined,
    "",
  ]);
  await mine.ok("audit", "--strict");
});

test("a rebase is followed by one install, however many of its commits change the lockfile", async () => {
  const { team, mine, lib, git, pull, bump, edition } = await teamWithClone();
  await bump("two");
  mine.git("fetch", "-q");
  expect(await git(mine, "rebase", "-q", "origin/main"), "with nothing to apply").toBe(updated);

  mine.commit({ "mine.txt": "" });
  await bump("three");
  expect(await pull("--rebase")).toBe(updated);

  for (const text of ["four", "five"]) {
    lib.commit(skills(["pdf"], `${text}\n`));
    await mine.ok("update");
    mine.commit();
  }
  team.commit({ "notes.txt": "more" });
  const { generation } = await mine.json("status");
  expect(await pull("--rebase")).toBe("");
  expect([edition(), (await mine.json("status")).generation]).toEqual(["five", generation]);
});

test.each([
  ["merge", "--no-rebase", ["commit", "-q", "--no-edit"]],
  ["rebase", "--rebase", ["rebase", "--continue"]],
  ["squash", "--squash --no-rebase", ["commit", "-q", "--no-edit"]],
])("a %s that stops at a conflict is followed once it is finished", async (_, how, finish) => {
  const { team, mine, git, pull, bump, edition } = await teamWithClone();
  mine.commit({ "notes.txt": "mine" });
  team.write({ "notes.txt": "theirs" });
  await bump("two");
  expect(await pull(...how.split(" "), { code: 1 })).not.toContain("skillpm");
  if (how.startsWith("--squash")) expect(mine.read(".skillpm/autosync")).toBe("awaiting-commit\n");
  expect((await mine.json("autosync", "run")).outcome).toBe("deferred");
  expect(edition()).toBe("one");
  mine.write({ "notes.txt": "both" }).git("add", "-A");
  expect(await git(mine, ...finish)).toContain(updated);
});

test("a new worktree gets its packages, and what is accepted in one work tree holds in all", async () => {
  const { mine, git, folder, repo, edition } = await teamWithClone();
  expect(await git(mine, "worktree", "add", "-q", "../second")).toBe("skillpm: added pdf.\n");
  const second = folder("second");
  expect([edition(second), second.git("status", "--porcelain")]).toEqual(["one", ""]);
  await second.ok("install", repo("other", skills(["xlsx"])).url);
  second.commit();
  expect(await git(mine, "merge", "-q", "second")).toBe("skillpm: added xlsx.\n");
});

test("projects in subfolders are synced, each by its own switch, whatever git puts in the environment", async () => {
  const { team, mine, lib, git, folder, bump, edition } = await teamWithClone({ at: "my app" });
  team.write({ "web/notes.txt": "" });
  await team.ok("init", "--no-vendor", "-a", "claude-code", "-C", "web");
  await team.ok("install", lib.url, "-s", "docx", "-C", "web");
  await bump("two");
  const env = { GIT_DIR: mine.at(".git"), GIT_WORK_TREE: mine.path, GIT_INDEX_FILE: mine.at(".git/index") };
  expect(await git(folder("my clone/my app"), "--literal-pathspecs", "pull", "-q", { env })).toBe(updated);
  expect([edition(), mine.has("web/.claude")]).toEqual(["two", false]);

  expect((await mine.ok("autosync", "on", "-C", "web")).stderr).toContain(
    "Run `skillpm install -C web` once.",
  );
  await mine.ok("autosync", "off", "-C", "my app");
  await bump("three");
  expect(await git(mine, "pull", "-q")).toBe(
    "skillpm: Run `skillpm install -C ./web` for docx (nothing accepted yet).\n",
  );
  expect(edition()).toBe("two");
});

test("a branch without the project is passed in silence", async () => {
  const { mine, git, edition } = await teamWithClone();
  expect(await git(mine, "checkout", "-q", "HEAD~")).toBe("");
  mine.write({ ".claude": null });
  expect(await git(mine, "checkout", "-q", "main")).toBe("skillpm: placed pdf.\n");
  expect(edition()).toBe("one");
});

test("committed packages need no word, and leave git status clean", async () => {
  const { mine, pull, bump, edition } = await teamWithClone({ vendor: true });
  await bump("two");
  expect(await pull()).toBe("");
  expect([edition(), mine.git("status", "--porcelain")]).toEqual(["two", ""]);
});

test("an edited package is left, and the others are synced", async () => {
  const { team, mine, lib, pull, bump, edition } = await teamWithClone();
  fs.appendFileSync(mine.at(".agents/skills/pdf/SKILL.md"), "my edit\n");
  await team.ok("install", lib.url, "-s", "docx");
  team.commit();
  expect(await pull()).toBe("skillpm: added docx.\n");
  await bump("two");
  expect(await pull()).toBe("skillpm: Run `skillpm install` for pdf (your edits).\n");
  await team.ok("remove", "pdf");
  team.commit();
  expect(await pull()).toBe("skillpm: Run `skillpm install` for pdf (your edits).\n");
  expect(edition()).toBe("my edit");
  const { findings } = await mine.json("status");
  expect(findings.map(({ rule }) => rule)).not.toContain("left-over");
  for (const { message } of findings) expect(message).toContain("install --force");
});

test.each(["--rebase", "--no-rebase"])("a package in an autostash is not removed by pull %s", async (how) => {
  const { team, mine, lib, pull, edition } = await teamWithClone();
  mine.commit({ "mine.txt": "" });
  await mine.ok("install", lib.url, "-s", "docx");
  team.commit({ "notes.txt": "more" });
  expect(await pull(how, "--autostash")).toContain("not synced [project-changed]");
  expect(edition(mine, "docx")).toBe("one");
});

test("a failure is one line, git succeeds, and the next hook tries again", async () => {
  const { mine, lib, git, pull, bump, edition, dropCache } = await teamWithClone();
  await bump("two");
  dropCache();
  fs.renameSync(lib.path, `${lib.path}-away`);
  expect(await pull()).toMatch(/^skillpm: not synced \[source-unavailable\]: .* Run `skillpm install`\.\n$/);
  expect(await git(mine, "checkout", "-q", "-b", "topic")).toContain("not synced");
  expect(edition()).toBe("one");
  fs.renameSync(`${lib.path}-away`, lib.path);
  expect(await git(mine, "checkout", "-q", "main")).toBe(updated);
});

test("status --exit-code is 1 while the disk is behind the files, and not for an edit", async () => {
  const { team, mine, repo, pull, bump } = await teamWithClone({ on: false });
  const code = async () => (await mine.run("status", "--exit-code")).code;
  const isBehindUntilInstall = async () => {
    team.commit();
    await pull();
    expect([await code(), (await mine.json("status")).behind]).toEqual([1, true]);
    await mine.ok("install", "--frozen", "--files-only");
    expect(await code()).toBe(0);
  };
  await bump("two");
  await isBehindUntilInstall();
  await team.ok("install", repo("kit", kit()).url, "-e", "kit", "--placement", "flat", "--allow", "all");
  await isBehindUntilInstall();
  await team.ok("disable", "kit:subagent:critic");
  await isBehindUntilInstall();
  await team.ok("remove", "kit");
  await isBehindUntilInstall();
  team.editJson("skillpm.json", (settings) => (settings.agents = ["codex"]));
  await team.ok("install");
  await isBehindUntilInstall();
  fs.appendFileSync(mine.at(".agents/skills/pdf/SKILL.md"), "my edit\n");
  expect(await code()).toBe(0);
});

test("a personal layer is kept, and git status stays clean", async () => {
  const { mine, repo, pull, bump, edition } = await teamWithClone();
  await mine.ok("install", repo("own", skills(["xlsx"], "mine\n")).url, "--personal", "-a", "windsurf");
  await bump("two");
  expect(await pull()).toBe(updated);
  expect([edition(mine, "xlsx"), mine.git("status", "--porcelain")]).toEqual(["mine", ""]);
  expect(mine.read(".windsurf/skills/pdf/SKILL.md")).toContain("two");
  await mine.ok("status", "--exit-code");
});

test("the copy of a linked folder follows a pull that leaves the lockfile as it is", async () => {
  const { team, mine, pull, edition } = await teamWithClone({ files: skills(["ours"], "one\n") });
  await team.ok("install", "./skills/ours", "--link", "--copy");
  team.commit();
  await pull();
  await mine.ok("install");
  team.commit({ "notes.txt": "more" });
  expect(await pull()).toBe("");
  team.commit(skills(["ours"], "two\n"));
  expect(await pull()).toBe("skillpm: updated ours.\n");
  expect(edition(mine, "ours")).toBe("two");
});

test("a source that wants a password is not a reason to ask for one", async () => {
  const { mine, lib, home, pull, bump, dropCache } = await teamWithClone();
  await bump("two");
  dropCache();
  const site = await serve({ "/lib/info/refs": answer(401, { "www-authenticate": "Basic" }) });
  mine.git("config", "--global", `url.${site.origin}/lib.insteadOf`, lib.url);
  home.write({ ask: executable(`#!/bin/sh\n: > '${home.at("asked")}'\n`) });
  expect(await pull({ env: { GIT_ASKPASS: home.at("ask") } })).toContain("not synced [source-unavailable]");
  expect([site.requests.length > 0, home.has("asked")]).toEqual([true, false]);
});

test("a prepared change is left pending", async () => {
  const { mine, lib, pull, bump, edition } = await teamWithClone();
  await mine.ok("install", lib.url, "-s", "docx", "--prepare");
  await bump("two");
  expect(await pull()).toContain("not synced [change-pending]");
  expect([(await mine.json("status")).state, edition()]).toEqual(["prepared", "one"]);
});

test("a branch that moves only the pin of committed files leaves them, so git can switch back", async () => {
  const { team, mine, git, bump, edition } = await teamWithClone({ vendor: true });
  team.git("switch", "-qc", "bot");
  await bump("two", {}, "--lockfile-only");
  mine.git("fetch", "-q");
  expect(await git(mine, "switch", "-q", "bot")).toBe(
    "skillpm: Run `skillpm install` for pdf (changes tracked files).\n",
  );
  expect([edition(), mine.git("status", "--porcelain")]).toEqual(["one", ""]);
  expect(await git(mine, "switch", "-q", "main")).toBe("");
});

test("a sync leaves the tracked .gitignore as the branch has it", async () => {
  const { team, mine, lib, pull } = await teamWithClone();
  await team.ok("install", lib.url, "-s", "docx");
  team.git("checkout", ".gitignore");
  team.git("commit", "-qam", "Add docx");
  expect(await pull()).toBe("skillpm: added docx.\n");
  expect(mine.git("status", "--porcelain")).toBe("");
});

test("packages that git deletes, since a commit stops tracking them, are placed again", async () => {
  const { team, mine, pull, edition } = await teamWithClone({ vendor: true });
  team.commit({ "notes.txt": "more" });
  await pull();
  mine.write({ ".agents/skills/pdf/.DS_Store": "" });
  team.git("rm", "-rq", "--cached", ".agents");
  team.git("commit", "-qm", "Stop committing");
  expect(await pull()).toBe("skillpm: placed pdf.\n");
  expect(edition()).toBe("one");
});

test("an edited component and a folder in the way each hold only their own package", async () => {
  const { team, mine, lib, repo, pull, bump } = await teamWithClone();
  await team.ok("install", repo("kit", kit()).url, "-e", "kit", "--placement", "flat", "--allow", "all");
  team.commit();
  await pull();
  await mine.ok("install", "--frozen", "--files-only");
  mine.write({ ".claude/agents/critic.md": "Mine.\n", ".agents/skills/docx/SKILL.md": "Mine.\n" });
  await team.ok("install", lib.url, "-s", "docx");
  await bump("two");
  expect(await pull()).toBe(
    "skillpm: updated pdf. Run `skillpm install` for docx (a folder is in the way).\n",
  );
  await team.ok("remove", "kit");
  team.commit();
  expect(await pull()).toContain("kit (your edits)");
  expect(mine.read(".claude/agents/critic.md")).toBe("Mine.\n");
});

test("off names the projects that are still on, and forgets those whose folder is gone", async () => {
  const { mine } = await teamWithClone({ at: "app" });
  expect((await mine.ok("autosync", "off")).stderr).toContain(mine.at("app"));
  expect(mine.has(".git/hooks/post-merge")).toBe(true);
  mine.git("mv", "app", "web");
  expect((await mine.ok("autosync", "off", "-C", "web")).stderr).toBe("");
  expect([mine.has(".git/hooks/post-merge"), mine.has(".git/skillpm")]).toEqual([false, false]);
});

test("the line for a source that does not match its pin names the file", async () => {
  const { team, mine, pull } = await teamWithClone({ files: skills(["ours"], "one\n") });
  await team.ok("install", "./skills/ours");
  team.commit();
  await pull();
  await mine.ok("install");
  await team.write(skills(["ours"], "two\n")).ok("update", "ours");
  team.commit(skills(["ours"], "three\n"));
  expect(await pull()).toMatch(/not synced \[digest-mismatch\].*SKILL\.md/);
});
