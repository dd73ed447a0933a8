import fs from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { executable, link, needing, skill, skills } from "../support/files.js";
import { plugin } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
const hidden = (project, file = ".claude/settings.json") =>
  project.has(file) ? project.readJson(file).skillOverrides : undefined;

async function installed(files, ...flags) {
  const box = sandbox();
  const [project, up] = [box.repo("team"), box.repo("up", files)];
  const result = await project.json("install", up.url, "--all", ...flags);
  return { ...box, project, up, result };
}

test("a skill on demand is locked, audited and unchanged, and each agent has its own switch", async () => {
  const files = {
    ...skills(["a", "b"]),
    "skills/a/run": executable("echo\n"),
    "skills/b/agents/openai.yaml": "# Ours\ninterface:\n  display_name: B\npolicy:\n  products: [codex]\n",
  };
  const { project, result } = await installed(files, "--on-demand");
  expect(result.warnings.find(({ code }) => code === "no-suggestions").message).toContain(
    "`skillpm install --suggest`",
  );
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(2);
  expect(project.names(".agents/skills")).toEqual([]);
  expect(project.read(".agents/on-demand/a/SKILL.md")).toBe(skill("a"));
  expect(project.has(".agents/on-demand/a/agents")).toBe(false);
  expect(fs.readlinkSync(project.at(".claude/skills/a"))).toBe("../../.agents/on-demand/a");
  expect(hidden(project)).toEqual({ a: "user-invocable-only", b: "user-invocable-only" });
  expect(project.read(".codex/skills/a/SKILL.md")).toBe(skill("a"));
  expect(fs.statSync(project.at(".codex/skills/a/run")).mode & 0o100).toBe(0o100);
  expect(project.read(".codex/skills/b/agents/openai.yaml")).toMatch(
    /^interface:\n {2}display_name: B\npolicy:\n[^]*codex\n {2}allow_implicit_invocation: false\n$/,
  );
  expect((await project.json("list")).packages[0]).toMatchObject({
    path: ".agents/on-demand/a",
    onDemand: true,
    enabled: true,
    installed: true,
  });
  expect((await project.json("info", "a")).paths).toContain(".codex/skills/a");
  await project.ok("audit", "--strict", "--online");
  expect(await project.json("install")).toMatchObject({ outcome: "unchanged", warnings: [] });

  project.write({
    ".agents/on-demand/a/SKILL.md": skill("a", "Edited.\n"),
    ".codex/skills/b/agents/openai.yaml": null,
    ".agents/on-demand/stray/SKILL.md": skill("stray"),
  });
  project.editJson(".claude/settings.json", ({ skillOverrides }) => delete skillOverrides.b);
  expect((await project.findings()).toSorted()).toEqual([
    "file-missing .codex/skills/b/agents/openai.yaml",
    "file-modified .agents/on-demand/a/SKILL.md",
    "not-installed .claude/settings.json#/skillOverrides/b",
    "unmanaged-skill .agents/on-demand/stray",
  ]);
});

test.each([[[]], [["-a", "claude-code"]], [["--copy"]], [["-a", "cursor", "opencode", "qwen-code", "roo"]]])(
  "enable puts skills on demand and back, offline, and leaves no trace: %j",
  async (flags) => {
    const { project, up, dropCache } = await installed(skills(["aws-s3", "aws-ec2", "pdf"]), ...flags);
    const [before, pins] = [project.snapshot(), project.pins()];
    up.write({ ".": null });
    dropCache();
    const { changes } = await project.json("enable", "AWS-*", "--on-demand");
    expect(changes.map(({ name }) => name)).toEqual(["aws-ec2", "aws-s3"]);
    expect(project.names(".agents/on-demand")).toEqual(["aws-ec2", "aws-s3"]);
    expect(project.pins()["aws-s3"]).toEqual({
      ...pins["aws-s3"],
      request: { ...pins["aws-s3"].request, onDemand: true },
    });
    await project.ok("audit", "--strict");
    const onDemand = project.snapshot();
    const withoutFolders = (all) => Object.entries(all).filter(([, what]) => what !== "folder");
    expect((await project.ok("list")).stdout).toMatch(/^aws-s3 .*\[on demand\]$/m);
    expect((await project.ok("enable", "aws-s3", "aws-ec2")).stdout).toContain("(back in the list)");
    expect(withoutFolders(project.snapshot())).toEqual(withoutFolders(before));
    await project.ok("rollback");
    expect(withoutFolders(project.snapshot())).toEqual(withoutFolders(onDemand));
  },
);

test("no agent can list a skill on demand from a folder that it shares with another", async () => {
  const text = "---\r\nname: a\r\ndescription: A.\r\ndisable-model-invocation: false\r\n---\r\nBody.\r\n";
  const files = { "skills/a/SKILL.md": text };
  const both = await installed(files, "--on-demand", "-a", "claude-code", "codex", "cursor", "gemini-cli");
  for (const folder of [".claude/skills", ".codex/skills"])
    expect(both.project.read(`${folder}/a/SKILL.md`)).toBe(text.replace("false", "true"));
  expect(both.project.has(".cursor")).toBe(false);
  expect(both.result.warnings.find(({ code }) => code === "agent-limits").message).toMatch(
    /name in gemini-cli,/,
  );

  const { project, repo } = sandbox();
  project.write({ ".agents/skills/.keep": "", ".claude/skills": link("../.agents/skills") });
  await project.ok("install", repo("up", files).url, "--all", "--on-demand", "-a", "claude-code", "codex");
  expect(project.has(".agents/skills/a/agents/openai.yaml")).toBe(true);
  expect([hidden(project), project.has(".codex")]).toEqual([{ a: "user-invocable-only" }, false]);
  await project.ok("install", "-a", "gemini-cli");
  expect([project.names(".agents/skills"), hidden(project)]).toEqual([[".keep"], undefined]);
  await project.ok("audit", "--strict");
});

test("it stays on demand through an update, a second install, a patch and a clone, and goes whole", async () => {
  const { project, up } = await installed(skills(["a"], "One.\n\n\n\n\nEnd.\n"), "--on-demand");
  project.write({ ".codex/skills/a/notes.md": "Ours.\n" });
  expect(await project.fails("local-changes", "enable", "a")).toContain(".codex/skills/a/notes.md");
  project.write({ ".codex/skills/a/SKILL.md": skill("a", "One.\n\n\n\n\nThe end.\n") });
  expect((await project.ok("diff", "--local")).stdout).toMatch(/-End\.\n\+The end\.[^]*\+Ours\./);
  expect(await project.fails("usage", "remove", "a", "--keep-files")).toContain("skillpm enable a");
  await project.ok("patch", "a");
  up.commit(skills(["a"], "Two.\n\n\n\n\nEnd.\n"));
  await project.ok("update");
  await project.ok("install", up.url, "-s", "a");
  for (const folder of [".agents/on-demand", ".claude/skills", ".codex/skills"])
    expect([project.read(`${folder}/a/SKILL.md`), project.read(`${folder}/a/notes.md`)]).toEqual([
      expect.stringContaining("Two."),
      "Ours.\n",
    ]);
  project.commit();
  up.write({ ".": null });
  const clone = project.clone("clone");
  await clone.ok("audit", "--strict");
  expect(codesOf(await clone.json("install", "--frozen"))).toEqual([]);
  expect(clone.git("status", "--porcelain")).toBe("");
  const other = project.clone("other");
  await other.ok("remove", "a");
  expect(Object.keys(other.snapshot()).filter((path) => /\/a\b|settings/.test(path))).toEqual([]);
});

test("a teammate whose folders git ignores follows a pull in both directions, and so does a typed setting", async () => {
  const { project } = await installed(skills(["a"]));
  project.editJson("skillpm.json", (file) => (file.vendor = false));
  await project.ok("install");
  project.commit();
  const clone = project.clone("clone");
  await clone.ok("install", "--frozen");
  for (const onDemand of [true, undefined]) {
    project.editJson("skillpm.json", ({ packages }) => (packages.a.onDemand = onDemand));
    await project.fails("lock-mismatch", "install", "--frozen");
    await project.ok("install", "--offline");
    project.commit();
    expect(project.git("ls-files")).not.toMatch(/skills|on-demand/);
    clone.git("pull", "-q");
    const { findings } = await clone.json("status");
    expect(findings.map(({ rule }) => rule)).toEqual(["earlier-pin"]);
    expect((await clone.json("diff", "--local")).packages).toEqual([]);
    await clone.ok("install", "--frozen");
    expect([
      clone.has(".agents/on-demand/a"),
      clone.has(".codex/skills/a"),
      !clone.has(".agents/skills/a"),
    ]).toEqual(Array(3).fill(onDemand === true));
    await clone.ok("audit", "--strict");
    expect(clone.git("status", "--porcelain")).toBe("");
  }
});

test("personal, global and linked skills can be on demand", async () => {
  const { project, home, repo } = await installed(skills(["ours"]));
  project.commit(skills(["live"]));
  const mine = repo("mine", skills(["a"]));
  await project.ok("install", mine.url, "--all", "--personal", "--on-demand");
  expect(hidden(project, ".claude/settings.local.json")).toEqual({ a: "user-invocable-only" });
  expect(project.git("status", "--porcelain")).toBe("");
  await project.fails("team-owned", "enable", "ours", "--personal", "--on-demand");
  await project.ok("enable", "*", "--personal");
  expect([project.has(".agents/skills/a"), project.git("status", "--porcelain")]).toEqual([true, ""]);

  await project.ok("install", "./skills/live", "--link", "--on-demand");
  project.write(skills(["live"], "Edited.\n"));
  expect(project.read(".claude/skills/live/SKILL.md")).toContain("Edited.");
  await project.ok("install");
  expect(project.read(".codex/skills/live/SKILL.md")).toContain("Edited.");
  await project.ok("audit", "--strict");

  const { warnings } = await project.json("install", mine.url, "--all", "-g", "--on-demand");
  expect(warnings.at(-1).message).toMatch(/skillpm install (-g --suggest|--suggest -g)/);
  expect([hidden(home), home.names(".codex/skills")]).toEqual([{ a: "user-invocable-only" }, ["a"]]);
  await project.ok("audit", "-g", "--strict");
});

test("what cannot be on demand is refused by name, and passed over by a glob", async () => {
  const { project, folder } = sandbox();
  folder("up", { ...needing("a", { dep: "../dep" }), ...skills(["dep", "off"]) });
  folder("kit", plugin("kit", skills(["inner"])));
  project.write({ ".agents/skills/own/SKILL.md": skill("own") });
  await project.ok("install", "../up", "-s", "a", "off");
  await project.ok("install", "./.agents/skills/own");
  expect(await project.fails("usage", "install", "../kit", "-e", "kit", "--on-demand")).toContain(
    "only skills",
  );
  await project.ok("install", "../kit", "-e", "kit");
  await project.ok("disable", "o?f");
  await project.fails("usage", "enable", "kit", "--on-demand");
  await project.fails("usage", "enable", "dep", "--on-demand");
  await project.fails("source-overlap", "enable", "own", "--on-demand");
  await project.fails("unknown-package", "enable", "z*", "--on-demand");
  expect(await project.fails("usage", "install", "--on-demand")).toContain("enable '*' --on-demand");
  const { changes } = await project.json("enable", "*", "--on-demand");
  expect(changes.map(({ name }) => name)).toEqual(["a"]);

  await project.ok("disable", "a");
  expect([project.has(".agents/on-demand/a"), project.has(".claude/skills/a"), hidden(project)]).toEqual([
    false,
    false,
    undefined,
  ]);
  await project.ok("audit", "--strict");
});

test("a ../ path that would fail is named, with the line that mends it", async () => {
  const files = { ...skills(["a"], "See ../b/notes.md.\n"), ...skills(["b", "c"]), "skills/b/notes.md": "" };
  const { project } = await installed(files);
  const parted = async (name) =>
    (await project.json("enable", name, "--on-demand")).warnings.find(({ code }) => code === "missing-files");
  expect(await parted("c")).toBeUndefined();
  expect((await parted("b")).message).toMatch(/a refers to \.\.\/b\/[^]*skillpm enable a --on-demand/);
  expect(await parted("a")).toBeUndefined();
  expect(project.has(".codex/skills/a/../b/notes.md")).toBe(true);
});

test("the user's own setting and a link out of the project are not written over", async () => {
  const { project, folder } = await installed(skills(["a"]));
  project.write({ ".claude/settings.json": '{ "skillOverrides": { "a": "off" } }' });
  await project.fails("local-changes", "enable", "a", "--on-demand");
  for (const path of [".agents/on-demand", ".codex/skills"]) {
    project.write({ ".claude/settings.json": null, [path]: link(folder("elsewhere").path) });
    await project.fails("untrusted", "enable", "a", "--on-demand");
    project.write({ [path]: link("../.git/hooks") });
    await project.fails("unsafe-path", "enable", "a", "--on-demand");
    project.write({ [path]: null });
  }
});

test.each(["codex", "qwen-code"])(
  "a copy for %s that a clean merge leaves at the earlier pin is nobody's edit",
  async (agent) => {
    const { project, up } = await installed(skills(["a"], `One.\n${"Same.\n".repeat(20)}`), "-a", agent);
    project.commit();
    project.git("checkout", "-qb", "other");
    await project.ok("enable", "a", "--on-demand");
    project.commit();
    project.git("checkout", "-q", "main");
    await project.ok("install");
    up.commit(skills(["a"], `Two.\n${"Same.\n".repeat(20)}`));
    await project.ok("update");
    project.commit();
    project.git("merge", "-q", "other");
    const copy = `${agent === "codex" ? ".codex" : ".qwen"}/skills/a`;
    for (const folder of [project.clone("clone"), project]) {
      expect((await folder.findings()).join()).toMatch(/^earlier-pin [^,]*$/);
      await folder.ok("patch", "a");
      expect(folder.has("skillpm-patches")).toBe(false);
      await folder.ok("install");
      expect(folder.read(`${copy}/SKILL.md`)).toContain("Two.");
      await folder.ok("audit", "--strict");
    }
    project.commit({ [`${copy}/notes.md`]: "Ours.\n" });
    expect(await project.findings()).toEqual([`file-extra ${copy}/notes.md`]);
  },
);

test("a skill on demand keeps its name from an extension's skill, whichever comes first", async () => {
  const { folder } = sandbox();
  const [up, kit] = [folder("up", skills(["a"])), folder("kit", plugin("kit", skills(["a"])))];
  const [first, second] = [folder("first"), folder("second")];
  await first.ok("install", kit.path, "-e", "kit", "-a", "opencode");
  await first.fails("name-conflict", "install", up.path, "--all", "--on-demand");
  await second.ok("install", up.path, "--all", "--on-demand", "-a", "opencode");
  await second.ok("install", kit.path, "-e", "kit");
  expect(second.names(".agents/skills")).toEqual(["kit-a"]);
});

test("a skill that cannot take a switch is left out of that folder, and odd settings are kept", async () => {
  const { project, result } = await installed(
    {
      ...skills(["blocked", "cased", "aliased"]),
      "skills/flow/SKILL.md": "---\n{name: flow, description: Flow.}\n---\n",
      "skills/blocked/agents": "A file.\n",
      "skills/cased/Agents/openai.yaml": "",
      "skills/aliased/agents/openai.yaml": "other: &p { products: [codex] }\npolicy: *p\n",
    },
    "--on-demand",
    "-a",
    "codex",
    "qwen-code",
  );
  expect(project.names(".codex/skills")).toEqual(["aliased", "flow"]);
  expect(project.names(".qwen/skills")).toEqual(["aliased", "blocked", "cased"]);
  expect(codesOf(result).filter((code) => code === "not-placed")).toHaveLength(3);
  expect(parse(project.read(".codex/skills/aliased/agents/openai.yaml"))).toEqual({
    other: { products: ["codex"] },
    policy: { products: ["codex"], allow_implicit_invocation: false },
  });
});

test("what stops working is said when that is news", async () => {
  const { project } = await installed(skills(["a"]), "--on-demand", "--suggest", "-a", "claude-code");
  project.commit();
  const said = async (...words) =>
    (await project.json("install", ...words)).warnings.map(({ message }) => message).join();
  expect(await said("--no-suggest")).toContain("will not find");
  expect(await said("-a", "windsurf")).toMatch(
    /^Skills on demand cannot be called by name in windsurf[^.]*\.$/,
  );
  expect(await said("--personal", "-a", "cursor")).toContain("may list skills on demand after all");
  expect(await said()).toBe("");
  await project.fails("team-owned", "enable", "a", "--personal");
});
