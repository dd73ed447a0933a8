import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { link, sha256, skill, skills } from "../support/files.js";
import { hooks, json, plugin } from "../support/plugins.js";
import { sandbox, until } from "../support/sandbox.js";

const cache = ".skillpm/stats";
const stored = (project) => (project.has(cache) ? JSON.parse(project.read(cache).slice(64)) : {});

/** A project whose last install had nothing to do, and could note that. */
async function inSync(settings = {}) {
  const box = sandbox();
  const { project } = box;
  const up = box.folder("up", { ...skills(["a", "b", "off"]), "skills/a/notes/one.md": "One.\n" });
  const kit = box.folder("kit", plugin("kit", { "hooks/hooks.json": json(hooks("echo hi")) }));
  project.write({ "skillpm.json": json({ agents: ["codex", "claude-code"], ...settings }) });
  await project.ok("install", up.path, "--all");
  await project.ok("install", kit.path, "--placement", "flat", "--allow", "all");
  await project.ok("disable", "off");
  await until(async () => (await project.ok("install")) && stored(project).inSync);
  return box;
}

/** The installed files that a real process opens. */
async function openedBy({ project, folder }, ...words) {
  const log = folder(".", {
    opened: "",
    "spy.cjs": `const fs = require("node:fs"), { openSync } = fs, seen = [];
      fs.openSync = (path, ...rest) => (seen.push(path), openSync(path, ...rest));
      process.on("exit", () => fs.writeFileSync(__dirname + "/opened", seen.join("\\n")));`,
  });
  await project.ok(...words, { env: { NODE_OPTIONS: `--require ${log.at("spy.cjs")}` } });
  const paths = String(log.read("opened")).split("\n");
  return [...new Set(paths.flatMap((path) => /\/\.agents\/skills\/(.*)/.exec(path)?.[1] ?? []))].toSorted();
}

test("only what has changed is read again, and `audit` reads everything", async () => {
  const box = await inSync();
  expect(await openedBy(box, "install")).toEqual([]);
  expect(await openedBy(box, "update")).toEqual([]);
  box.project.write({ ".agents/skills/b/SKILL.md": skill("b") });
  expect(await openedBy(box, "install")).toEqual(["b/SKILL.md"]);
  expect(await openedBy(box, "audit")).toEqual(["a/SKILL.md", "a/notes/one.md", "b/SKILL.md"]);
});

const replaceInPlace = (file, from, to) =>
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(from, to));

test.each(
  Object.entries({
    "an edit that keeps the size and restores the mtime"(project) {
      const file = project.at(".agents/skills/a/notes/one.md");
      replaceInPlace(file, "One", "Two");
      fs.utimesSync(file, 1e9, 1e9);
    },
    "a new file in a subfolder": (project) =>
      fs.writeFileSync(project.at(".agents/skills/a/notes/two.md"), ""),
    "a deleted file": (project) => fs.rmSync(project.at(".agents/skills/a/notes/one.md")),
    "a new mode": (project) => fs.chmodSync(project.at(".agents/skills/a/SKILL.md"), 0o755),
    "a deleted package": (project) => project.write({ ".agents/skills/b": null }),
    "a redirected link": (project) => project.write({ ".claude/skills/a": link("../../.agents/skills/b") }),
    "a disabled package that is back": (project) =>
      project.write({ ".agents/skills/off/SKILL.md": skill("off") }),
    "a skills folder that is now a link": (project) =>
      project.write({ ".claude/skills": link("../.agents/skills") }),
    "an edited config entry": (project) =>
      replaceInPlace(project.at(".claude/settings.json"), "echo hi", "echo ho"),
    "an edited project file": (project) => project.editJson("skillpm.json", (file) => delete file.packages.b),
    "a deleted lockfile": (project) => project.write({ "skillpm-lock.json": null }),
    "a deleted .gitignore": (project) => project.write({ ".gitignore": null }),
    "a deleted archive": (project) =>
      fs.rmSync(project.at(".skillpm/store", project.names(".skillpm/store")[0])),
    "a deleted history": (project) => project.write({ ".skillpm/current.json": null }),
  }),
)("after %s, install does just what it does without the cache", async (_what, edit) => {
  const { project } = await inSync({ vendor: false });
  // With a whole second as its mtime, the file can be given exactly that mtime again.
  fs.utimesSync(project.at(".agents/skills/a/notes/one.md"), 1e9, 1e9);
  project.write({ [cache]: null });
  await until(async () => (await project.ok("install")) && stored(project).inSync);
  const quiet = await project.json("install");

  edit(project);
  const plain = project.copy("plain").write({ [cache]: null });
  const [cached, expected] = [await project.json("install"), await plain.json("install")];
  expect(cached).toEqual(expected);
  expect(cached).not.toEqual(quiet);
  expect(project.snapshot()).toEqual(plain.snapshot());
});

test("an install with nothing to do answers the same from its note, and not under an outer policy or a pending change", async () => {
  const { project, folder } = await inSync();
  const noted = await project.ok("install", "--json");
  expect(noted.text).toBe((await project.copy("plain").ok("install", "--json")).text);

  const policy = folder(".", { "policy.json": json({ sources: ["npm:*"] }) }).at("policy.json");
  const { warnings } = await project.json("install", "--policy", policy);
  expect(warnings.map(({ code }) => code)).toContain("policy-violation");
  await project.ok("remove", "a", "--prepare");
  await project.fails("change-pending", "install");
});

test.each(
  Object.entries({
    empty: () => "",
    "cut short": (text) => text.slice(0, -20),
    "changed so that it is still JSON": (text) =>
      text.replace(/"entries":\[.*\],"inSync"/, '"entries":[],"inSync"'),
    "from another build": (text) => sha256(`another ${sha256(text.slice(64))}`) + text.slice(64),
  }),
)("a cache that is %s hides no edit, and is written again", async (_what, damage) => {
  const { project } = await inSync();
  const [whole, file] = [project.read(cache), project.at(".agents/skills/b/SKILL.md")];
  expect(damage(whole)).not.toBe(whole);
  project.write({ [cache]: damage(whole) });
  replaceInPlace(file, "Body", "Mine");
  expect((await project.json("install")).warnings.map(({ code }) => code)).toEqual(["local-changes"]);
  expect(stored(project).entries.map(({ path }) => path)).toContain(".agents/skills/a");
});

test("a file that is not older than the command is not remembered, as another edit could leave the same stats", async () => {
  const { project } = await inSync();
  const tomorrow = Date.now() / 1000 + 86_400;
  fs.utimesSync(project.at(".agents/skills/b/SKILL.md"), tomorrow, tomorrow);
  await sleep(20);
  await project.write({ [cache]: null }).ok("install");
  const { entries, inSync: note } = stored(project);
  const folders = entries.map(({ path }) => path).filter((path) => /^\.agents\/skills\/[ab]$/.test(path));
  expect([folders, note]).toEqual([[".agents/skills/a"], undefined]);
});

test("git is asked whether it tracks the state folder once for each index", async () => {
  const { repo, folder } = sandbox();
  const project = repo("work", { "skillpm.json": json({ agents: ["codex"] }) });
  await project.ok("install", folder("up", skills(["a"])).path);
  // With no PATH there is no git to run.
  await until(
    async () => (await project.ok("list")) && (await project.run("list", { env: { PATH: "" } })).code === 0,
  );
  project.git("add", "-f", ".skillpm/current.json");
  await project.fails("state-committed", "list");
});

test("a project whose files are reached through a link follows that link when it is repointed", async () => {
  const { project, folder } = sandbox();
  const up = folder("up", skills(["a", "b"]));
  const ownFiles = ["skillpm.json", "skillpm-lock.json"];
  for (const name of ["a", "b"]) {
    await project.ok("install", up.path, "-s", name, "-a", "codex");
    for (const file of ownFiles) project.write({ [`up-to-${name}/${file}`]: project.read(file) });
  }
  project.write({
    now: link("up-to-b"),
    ...Object.fromEntries(ownFiles.map((file) => [file, link(`now/${file}`)])),
  });
  await until(async () => (await project.ok("install", "--frozen")) && stored(project).inSync);
  await project.write({ now: link("up-to-a") }).ok("install", "--frozen");
  expect(project.names(".agents/skills")).toEqual(["a"]);
});

test("an install with nothing else to do still tells git to ignore the state folder", async () => {
  const { project } = await inSync();
  await project.write({ ".skillpm/.gitignore": null }).ok("install");
  expect(project.read(".skillpm/.gitignore")).toBe("*\n");
});
