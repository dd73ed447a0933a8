// The team's repository stands for a stranger here: whatever it commits, the clone checks out.
import { expect, test } from "vitest";
import { inFolder, tgz } from "../../support/archives.js";
import { teamWithClone, updated } from "../../support/autosync.js";
import { executable, needing, requiring, skill, skills } from "../../support/files.js";
import { kit, plugin } from "../../support/plugins.js";
import { serve } from "../../support/web.js";

const leftFor = (what) => `skillpm: Run \`skillpm install\` for ${what}.\n`;
const archiveOf = (name, body) => tgz(inFolder(name, { "SKILL.md": skill(name, body) }));

test("a new source is not contacted, the rest is taken, and only an install of it accepts it", async () => {
  const { team, mine, git, pull, bump, edition, dropCache } = await teamWithClone();
  const site = await serve({ "/xlsx.tgz": archiveOf("xlsx") });
  await team.ok("install", `${site.origin}/xlsx.tgz`);
  await bump("two");
  dropCache();
  const asked = site.requests.length;
  expect(await pull()).toBe("skillpm: updated pdf. Run `skillpm install` for xlsx (new source).\n");
  expect([edition(), edition(mine, "xlsx"), mine.git("status", "--porcelain")]).toEqual([
    "two",
    undefined,
    "",
  ]);
  expect((await mine.run("status", "--exit-code")).code).toBe(1);

  await mine.ok("autosync", "off");
  await mine.ok("autosync", "on");
  await mine.ok("disable", "pdf");
  expect(await git(mine, "checkout", "-q", ".")).toContain("xlsx (new source)");
  expect(site.requests).toHaveLength(asked);

  await mine.ok("install");
  expect(await git(mine, "checkout", "-q", "HEAD~")).toBe("skillpm: updated pdf; removed xlsx.\n");
  expect(await git(mine, "checkout", "-q", "main")).toBe("skillpm: updated pdf; added xlsx.\n");
});

test("a known name from another source stays as it was, and so does what needs it", async () => {
  const { team, mine, lib, git, repo, pull, edition } = await teamWithClone();
  const fork = repo("fork", skills(["pdf"], "forked\n"));
  await team.ok("remove", "pdf");
  lib.commit(needing("report", { pdf: fork.url }));
  await team.ok("install", lib.url, "-s", "report");
  team.commit();
  expect(await pull()).toBe(leftFor("pdf (new source); report (needs pdf)"));
  expect([edition(), edition(mine, "report")]).toEqual(["one", undefined]);
  await git(mine, "checkout", "-q", "HEAD~");
  await mine.ok("audit", "--strict");
  await mine.ok("status", "--exit-code");
});

const withField = (field) => ({
  "skills/pdf/SKILL.md": `---\nname: pdf\ndescription: d\n${field}\n---\ntwo\n`,
});

test.each([
  ["inline-shell", skills(["pdf"], "!`date`\n")],
  ["scripts", { "skills/pdf/run.sh": "date\n" }],
  ["allowed-tools", withField("allowed-tools: Bash")],
  ["requirements", requiring("pdf", { programs: ["git"] })],
])("new %s wait, though the branch approves them and its lockfile denies them", async (what, files) => {
  const { team, pull, bump, edition } = await teamWithClone();
  await bump("two", files, "--allow", "all");
  team.editJson("skillpm-lock.json", ({ packages }) => delete packages.pdf.powers);
  team.commit();
  expect(await pull()).toBe(leftFor(`pdf (new ${what})`));
  expect(edition()).toBe("one");
});

test("a package keeps the scripts and tools that it had, and gains no more tools", async () => {
  const { mine, pull, bump } = await teamWithClone();
  await bump("two", { ...withField("allowed-tools: Read"), "skills/pdf/run.sh": "one\n" });
  await pull();
  await mine.ok("install");
  await bump("two", { ...withField("allowed-tools: Read"), "skills/pdf/run.sh": "two\n" });
  expect(await pull()).toBe(updated);
  await bump("two", withField("allowed-tools: Read Bash"));
  expect(await pull()).toBe(leftFor("pdf (new allowed-tools)"));
});

test("hooks and servers are taken only for the bytes and parts that were installed here", async () => {
  const files = { ".gitignore": "settings.json\nhooks.json\nconfig.toml\n.mcp.json\n" };
  const { team, mine, git, repo, pull } = await teamWithClone({ files });
  const source = repo("kit", kit());
  await team.ok(
    "install",
    source.url,
    "-e",
    "kit",
    "--placement",
    "flat",
    "--exclude",
    "hooks",
    "--allow",
    "all",
  );
  team.commit();
  expect(await pull()).toBe(leftFor("kit (new source)"));
  expect(mine.git("status", "--porcelain")).toBe("");
  await mine.ok("install");
  await team.ok("enable", "kit:hooks", "--allow", "all");
  team.commit();
  expect(await pull()).toBe(leftFor("kit (new hooks, mcp)"));
  expect(mine.has(".claude/settings.json")).toBe(false);
  await mine.ok("install");

  source.commit(kit("two"));
  await team.ok("update", "--allow", "all");
  team.commit();
  expect(await pull()).toBe(leftFor("kit (new hooks, mcp)"));
  await mine.ok("install");
  expect(await git(mine, "checkout", "-q", "HEAD~")).toBe("skillpm: updated kit.\n");
  await mine.ok("audit", "--strict");
});

test("under another policy nothing is taken, even if that one was accepted once", async () => {
  const { team, mine, git, pull, bump, edition } = await teamWithClone();
  const banned = team.pins().pdf.digest;
  await bump("two");
  team.editJson("skillpm.json", (settings) => (settings.policy = { denyDigests: [banned] }));
  team.commit();
  expect(await pull()).toBe(leftFor("pdf (another policy)"));
  await mine.ok("install");
  expect(await git(mine, "checkout", "-q", "HEAD~2")).toBe(leftFor("pdf (another policy)"));
  expect(edition()).toBe("two");
});

test("a branch's .npmrc cannot send a download elsewhere", async () => {
  const { team, mine, pull, dropCache } = await teamWithClone();
  const pages = { "/xlsx.tgz": archiveOf("xlsx", "one\n") };
  const [site, proxy] = [await serve(pages), await serve()];
  await team.ok("install", `${site.origin}/xlsx.tgz`);
  team.commit();
  await pull();
  await mine.ok("install");
  pages["/xlsx.tgz"] = archiveOf("xlsx", "two\n");
  await team.ok("update");
  team.commit({ ".npmrc": `proxy=${proxy.origin}\n` });
  dropCache();
  expect(await pull()).toBe(leftFor("xlsx (new source)"));
  expect(proxy.requests).toEqual([]);
});

test("no consumer runs, though the project is trusted to run it", async () => {
  const { team, mine, pull, bump, edition } = await teamWithClone();
  team.write({ "start.sh": "true\n" });
  team.editJson("skillpm.json", (settings) => (settings.consumers = { app: { start: ["sh", "start.sh"] } }));
  team.commit();
  expect(await pull()).toBe("");
  await mine.ok("trust");
  await bump("two", {}, "--trust");
  team.commit({ "start.sh": "touch ran\n" });
  expect(await pull()).toBe(leftFor("pdf (consumers must start)"));
  expect([mine.has("ran"), edition()]).toEqual([false, "one"]);
  await mine.ok("install");
  expect([mine.has("ran"), edition()]).toEqual([true, "two"]);
});

test("no program of the branch runs, even from a folder on the PATH", async () => {
  const { team, mine, root, folder, git, bump } = await teamWithClone();
  const trap = executable(`#!/bin/sh\n: > '${root}/ran'\n`);
  for (const name of ["git", "node", "skillpm", "sh"])
    team.write({ [name]: trap, [`bin/${name}`]: trap, [`node_modules/.bin/${name}`]: trap });
  await bump("two");
  mine.git("fetch", "-q");
  // Git puts its own folder first on a hook's PATH, which would hide a trap that is named git.
  const GIT_EXEC_PATH = folder("empty").path;
  const line = `PATH='.::node_modules/.bin:${mine.at("bin")}':$PATH`;
  mine.write({
    ".git/hooks/post-merge": executable(mine.read(".git/hooks/post-merge").replace("\n", `\n${line}\n`)),
  });
  expect(await git(mine, "merge", "-q", "origin/main", { env: { GIT_EXEC_PATH } })).toBe(updated);
  expect(folder(".").has("ran")).toBe(false);
});

test("a state folder that comes with the branch is refused, also when git takes paths literally", async () => {
  const { team, mine, git, bump, edition } = await teamWithClone();
  await bump("two");
  team.git("add", "-f", ".skillpm");
  team.commit();
  expect(await git(mine, "--literal-pathspecs", "pull", "-q")).toContain("not synced [state-committed]");
  expect(edition()).toBe("one");
});

test("a new link is not made, and a power that a branch slips into a linked folder is reported", async () => {
  const { team, mine, pull, edition } = await teamWithClone({ files: skills(["ours"], "one\n") });
  await team.ok("install", "./skills/ours", "--link");
  team.commit();
  expect([await pull(), edition(mine, "ours")]).toEqual([leftFor("ours (new source)"), undefined]);
  await mine.ok("install");
  team.commit(skills(["ours"], "two\n"));
  expect(await pull()).not.toContain("Run");
  team.commit(skills(["ours"], "!`date`\n"));
  expect(await pull()).toBe(leftFor("ours (new inline-shell)"));
});

test("the source of an extension that is off for one person is not contacted either", async () => {
  const { team, mine, repo, pull, dropCache } = await teamWithClone();
  const parts = (edition) => plugin("kit", skills(["lint"], edition));
  await team.ok("install", repo("kit", parts("one")).url, "-e", "kit");
  team.commit();
  await pull();
  await mine.ok("install");
  await mine.ok("disable", "--personal", "kit");
  const site = await serve({ "/kit.tgz": tgz(inFolder("kit", parts("two"))) });
  await team.ok("remove", "kit");
  await team.ok("install", `${site.origin}/kit.tgz`, "-e", "kit");
  team.commit();
  dropCache();
  const asked = site.requests.length;
  expect([await pull(), site.requests.length]).toEqual(["", asked]);
});

test("a first patch waits, a later one is taken, and none brings a power", async () => {
  const { team, mine, pull, edition, dropCache } = await teamWithClone();
  const patchTo = async (body) => {
    team.write({ ".agents/skills/pdf/SKILL.md": skill("pdf", `${body}\n`) });
    await team.ok("patch", "pdf", "--allow", "all");
    team.commit();
    dropCache();
    return [await pull(), edition()];
  };
  expect(await patchTo("ours")).toEqual([leftFor("pdf (new patch)"), "one"]);
  expect((await mine.run("status", "--exit-code")).code).toBe(1);
  await mine.ok("install");
  expect(await patchTo("ours again")).toEqual([
    expect.stringMatching(/^skillpm: \w+ pdf\.\n$/),
    "ours again",
  ]);
  expect(await patchTo("!`date`")).toEqual([leftFor("pdf (new inline-shell)"), "ours again"]);
  expect(mine.git("status", "--porcelain")).toBe("");
});

test("a patch that a branch drops does not bring back the power that it took out", async () => {
  const { team, mine, pull, bump, edition } = await teamWithClone();
  await bump("!`date`", {}, "--allow", "all");
  team.write({ ".agents/skills/pdf/SKILL.md": skill("pdf", "tame\n") });
  await team.ok("patch", "pdf");
  team.commit();
  await pull();
  await mine.ok("install");
  await team.ok("patch", "pdf", "--drop", "--allow", "all");
  team.commit();
  expect([await pull(), edition()]).toEqual([leftFor("pdf (new inline-shell)"), "tame"]);
});
