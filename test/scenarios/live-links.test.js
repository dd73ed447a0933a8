import fs from "node:fs";
import { expect, test } from "vitest";
import { inFolder } from "../support/archives.js";
import { link, needing, skill, skills } from "../support/files.js";
import { hooks, json, kit } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const inlineShell = "Today is !`date`.\n";
const source = "skills/ours/SKILL.md";
const inKit = (files) => inFolder("kit", files);

async function linked(...flags) {
  const box = sandbox();
  const me = box.repo("me", skills(["ours"]));
  await me.ok("init", "-a", "claude-code", "codex", ...flags);
  await me.ok("install", "./skills/ours", "--link");
  me.commit();
  return { ...box, me };
}

const seenBy = (project, name = "ours") =>
  [".claude", ".agents"].map((folder) => project.read(`${folder}/skills/${name}/SKILL.md`));

test.each(["--vendor", "--no-vendor"])(
  "an edit is seen at once, in every clone, and changes no other file (%s)",
  async (vendor) => {
    const { me } = await linked(vendor);
    expect(me.readJson("skillpm-lock.json")).toEqual({
      lockfileVersion: 2,
      packages: {
        ours: {
          request: { source: "./skills/ours", link: true },
          kind: "skill",
          source: { type: "folder", url: "./skills/ours", path: "." },
        },
      },
    });
    const clone = me.clone("clone");
    await clone.ok("install", "--frozen");
    for (const project of [me, clone]) {
      const edited = skill("ours", `Edited in ${project.path}.\n`);
      project.write({ [source]: edited, "skills/ours/more.md": "More.\n" });
      expect(seenBy(project)).toEqual([edited, edited]);
      await project.ok("audit", "--strict", "--online");
      expect((await project.json("status")).findings).toEqual([]);
      for (const words of [["install", "--frozen"], ["install"], ["update"]])
        expect((await project.json(...words)).plan).toEqual([]);
      expect(project.git("status", "--porcelain")).toBe(`M ${source}\n?? skills/ours/more.md`);
    }
  },
);

test("a power that an edit adds fails the audit until it is approved, and so does each edit after that", async () => {
  const { me } = await linked();
  me.write({ [source]: skill("ours", inlineShell) });
  expect(await me.findings()).toEqual(["unapproved-power skillpm.json"]);
  expect((await me.ok("status")).stdout).toContain("ours has inline-shell, not approved");
  await me.fails("approval-needed", "install", "--frozen");
  await me.ok("approve", "ours");
  expect(await me.findings()).toEqual([]);
  me.write({ [source]: skill("ours", "Today is !`other`.\n") });
  expect(await me.findings()).toEqual(["unapproved-power skillpm.json"]);
});

test("the audit reads a link's text, and holds it against the policy", async () => {
  const { me } = await linked();
  me.editJson("skillpm.json", (file) => (file.policy = { denyPowers: ["scripts"] }));
  me.write({ [source]: skill("ours", "Hidden\u202e text.\n"), "skills/ours/scripts/run.sh": "#!/bin/sh\n" });
  expect(await me.findings()).toEqual([`hidden-unicode ${source}`, "policy-power .agents/skills/ours"]);
});

test("removing, disabling and rolling back a link never touch its folder", async () => {
  const { me } = await linked();
  me.write({ [source]: skill("ours", "Edited.\n") });
  for (const words of [["disable", "ours"], ["rollback"], ["remove", "ours", "--force"], ["rollback"]]) {
    await me.ok(...words);
    expect(me.has(".claude/skills/ours")).toBe(words[0] === "rollback");
    expect(me.read(source)).toBe(skill("ours", "Edited.\n"));
  }
  me.write({ [source]: skill("ours", "Edited again.\n") });
  await me.ok("rollback");
  expect([me.has(".agents/skills/ours"), me.has(source)]).toEqual([false, true]);
});

test("a pinned folder becomes a link and a pin again", async () => {
  const { me } = await linked();
  await me.ok("install", "./skills/ours");
  expect([
    fs.lstatSync(me.at(".agents/skills/ours")).isDirectory(),
    me.readJson("skillpm-lock.json").lockfileVersion,
  ]).toEqual([true, 1]);
  await me.ok("install", "./skills/ours", "--link");
  expect(fs.readlinkSync(me.at(".agents/skills/ours"))).toBe("../../skills/ours");
});

test("where agents get copies, install refreshes them, and keeps an edit of a copy", async () => {
  const { me } = await linked("--copy");
  me.write({ [source]: skill("ours", "Edited.\n") });
  expect((await me.json("status")).findings.map(({ rule }) => rule)).toEqual(["earlier-pin"]);
  await me.ok("install", "--frozen");
  expect(seenBy(me)).toEqual([skill("ours", "Edited.\n"), skill("ours", "Edited.\n")]);
  me.write({
    [source]: skill("ours", "Again.\n"),
    ".claude/skills/ours/SKILL.md": skill("ours", "In the copy.\n"),
  });
  await me.fails("local-changes", "install");
});

test("a skill is linked where it lies", async () => {
  const box = sandbox();
  const me = box.repo("me", { ".claude/skills/ours/SKILL.md": skill("ours") });
  await me.ok("install", "./.claude/skills/ours", "--link", "-a", "claude-code", "codex");
  me.write({ ".claude/skills/ours/SKILL.md": skill("ours", "Edited.\n") });
  expect(seenBy(me)[1]).toContain("Edited.");
  await me.ok("audit", "--strict");
  await me.ok("remove", "ours");
  expect([me.has(".agents/skills/ours"), me.has(".claude/skills/ours/SKILL.md")]).toEqual([false, true]);
});

test.each([
  ["is gone", { "skills/ours": null }, "source-unavailable"],
  ["has lost its SKILL.md", { [source]: null }, "skill-not-found"],
  ["has another name", { [source]: skill("other") }, "name-conflict"],
  ["leads out of the repository", { "skills/ours": link("../../outside") }, "unsafe-path"],
])("a link whose folder %s is reported, and can be removed", async (_what, edit, code) => {
  const { me, folder, repo } = await linked();
  folder("outside", { "SKILL.md": skill("ours") });
  me.write(edit);
  expect(await me.findings()).toEqual(["link-broken .agents/skills/ours"]);
  await me.fails(code, "install");
  expect((await me.ok("install", repo("up", skills(["a"])).url)).stderr).toContain(
    "The link ours is left as it is.",
  );
  await me.ok("remove", "ours");
  expect(me.names(".agents/skills")).toEqual(["a"]);
});

test("a folder outside stands in for the team's pin, which comes back", async () => {
  const box = sandbox();
  const [me, up] = [box.repo("me"), box.repo("up", skills(["a"]))];
  await me.ok("init", "-a", "claude-code", "codex", "--no-vendor");
  await me.ok("install", up.url);
  me.commit();
  const before = me.snapshot();
  const work = box.folder("work", { "SKILL.md": skill("a", "Draft.\n") });
  expect((await me.ok("install", "../work", "--link")).stderr).toContain("so the link is personal");
  work.write({ "SKILL.md": skill("a", "Better.\n") });
  expect([seenBy(me, "a")[0], me.git("status", "--porcelain")]).toEqual([skill("a", "Better.\n"), ""]);
  expect((await me.json("list")).packages).toMatchObject([
    { link: true, personal: true, override: "replaced" },
  ]);
  await me.ok("audit", "--strict");
  await me.ok("gc", "--keep", "1");
  box.dropCache();
  await me.ok("remove", "a", "--personal", "--offline");
  expect([me.snapshot(), work.names(".")]).toEqual([before, ["SKILL.md"]]);
});

test("a committed package has no stand-in, and a personal link that breaks stops nothing", async () => {
  const { me, folder } = await linked("--vendor");
  folder("draft", { "SKILL.md": skill("ours") });
  await me.fails("team-owned", "install", "../draft", "--link");
  const own = folder("own", { "SKILL.md": skill("own") });
  await me.ok("install", own.path, "--link");
  fs.rmSync(own.path, { recursive: true });
  expect((await me.ok("install", "--frozen")).stderr).toContain("The link own is left as it is.");
  expect(me.git("status", "--porcelain")).toBe("");
});

test("a folder that git ignores is linked for one person", async () => {
  const { me } = await linked("--vendor");
  me.commit({ ".gitignore": "/drafts\n", "drafts/draft/SKILL.md": skill("draft") });
  await me.ok("install", "./drafts/draft", "--link");
  expect([me.has(".claude/skills/draft/SKILL.md"), me.git("status", "--porcelain")]).toEqual([true, ""]);
});

test("what cannot be linked is refused", async () => {
  const { me, repo } = await linked();
  await me.fails("usage", "install", repo("up", skills(["a"])).url, "--link");
  await me.fails("usage", "install", "./skills/ours", "--link", "--as", "other");
  await me.fails("usage", "install", "--link");
  await repo("whole", { "SKILL.md": skill("whole") }).fails("source-overlap", "install", ".", "--link");
});

test("a dependency that an edit adds is reported, and pinned by the command that the report names", async () => {
  const { me, repo } = await linked();
  me.write(needing("ours", { a: repo("up", skills(["a"])).url }));
  const { findings } = await me.json("status");
  expect(findings).toMatchObject([
    { rule: "lock-mismatch", message: expect.stringContaining("skillpm update ours") },
  ]);
  await me.ok("update", "ours");
  expect([Object.keys(me.pins()), await me.findings()]).toEqual([["a", "ours"], []]);
});

test("a linked extension is whole and live, and install renews the parts that are translated", async () => {
  const box = sandbox();
  const me = box.repo("me", inKit(kit()));
  await me.ok("install", "./kit", "-e", "kit", "--link", "--allow", "all", "-a", "claude-code", "cursor");
  await me.ok("audit", "--strict");
  me.write(inKit(kit("two")));
  expect(me.read(".claude/skills/kit/skills/lint/SKILL.md")).toContain("two");
  expect(await me.findings()).toContain("unapproved-power skillpm.json");
  await me.ok("install", "--allow", "all");
  expect(me.read(".cursor/mcp.json")).toContain("invalid/two");
  await me.ok("audit", "--strict");
  await me.ok("remove", "kit");
  expect(me.names(".").filter((name) => name.startsWith("."))).toEqual([".git", ".skillpm"]);
  expect(me.has("kit/hooks/greet")).toBe(true);
});

test("-g links any folder", async () => {
  const box = sandbox();
  const work = box.folder("work", { "SKILL.md": skill("a") });
  await box.project.ok("install", "-g", work.path, "--link", "-a", "claude-code");
  work.write({ "SKILL.md": skill("a", "Edited.\n") });
  expect(box.home.read(".claude/skills/a/SKILL.md")).toContain("Edited.");
  await box.project.ok("audit", "-g", "--strict");
});

test.each([["skill"], ["extension"]])("new offers the line that links the %s", async (kind) => {
  const { project } = sandbox();
  const { stdout } = await project.ok("new", "skills/notes", "--kind", kind, "-y");
  const words = /`skillpm (install .*)`/.exec(stdout)[1].split(" ");
  await project.ok(...words, "--allow", "all");
  expect((await project.json("list")).packages).toMatchObject([{ name: "notes", kind, link: true }]);
});

test("a rollback and a commit check the folder as it is when the link goes live", async () => {
  const { me } = await linked();
  await me.ok("remove", "ours");
  await me.ok("install", "./skills/ours", "--link", "--prepare");
  me.write({ [source]: skill("ours", inlineShell) });
  await me.fails("project-changed", "commit");
  await me.ok("abort");
  await me.fails("approval-needed", "rollback");
  me.editJson("skillpm.json", (file) => (file.policy = { denyPowers: ["inline-shell"] }));
  await me.fails("policy-violation", "rollback", "--allow", "all");
  await me.write({ [source]: skill("ours", "Harmless.\n") }).ok("rollback");
  expect([seenBy(me)[0], await me.findings()]).toEqual([skill("ours", "Harmless.\n"), []]);
});

test("an approval holds in every clone, whatever git ignores in the folder", async () => {
  const { me } = await linked();
  me.write({
    ".gitignore": ".env\n.venv\n",
    [source]: skill("ours", inlineShell),
    "skills/ours/.env": "KEY=1\n",
    "skills/ours/.venv/bin/python": link("/usr/bin/python3"),
  });
  await me.ok("approve", "ours");
  me.commit();
  for (const project of [me, me.clone("clone")]) {
    await project.ok("install", "--frozen");
    expect(await project.findings()).toEqual([]);
  }
});

test("a hook cannot hide in an ignored file, or in litter", async () => {
  const me = sandbox().repo("me", {
    ".gitignore": "hooks.json\n",
    "kit/.claude-plugin/plugin.json": json({ name: "kit" }),
    "kit/commands/go.md": "Go.\n",
  });
  await me.ok("install", "./kit", "-e", "kit", "--link", "-a", "claude-code");
  me.write({ "kit/hooks/hooks.json": json(hooks("true")) });
  expect(await me.findings()).toContain("link-broken .agents/extensions/kit");
  me.write({ "kit/hooks": null, "kit/node_modules/hooks.json": json(hooks("true")) });
  expect(await me.findings()).toEqual(["litter kit/node_modules"]);
});

test.each([
  [
    "copies of a skill",
    skills(["ours"]),
    ["./skills/ours", "--copy", "-a", "claude-code", "codex"],
    skills(["ours"], "Two.\n"),
  ],
  [
    "translations of an extension",
    inKit(kit()),
    ["./kit", "-e", "kit", "-a", "cursor", "codex"],
    inKit({ ...kit("two"), "hooks/hooks.json": kit()["hooks/hooks.json"] }),
  ],
])(
  "committed %s that are stale are renewed in a clone, and an edit of one is kept",
  async (_what, files, words, edits) => {
    const me = sandbox().repo("me", files);
    await me.ok("install", ...words, "--link", "--allow", "all");
    me.commit();
    me.commit(edits);
    const rules = (await me.json("status")).findings.map(({ rule }) => rule);
    expect(new Set(rules.filter((rule) => rule !== "unapproved-power"))).toEqual(new Set(["earlier-pin"]));
    const [clone, edited] = [me.clone("clone"), me.clone("edited")];
    for (const project of [me, clone]) await project.ok("install", "--allow", "all");
    expect(clone.snapshot()).toEqual(me.snapshot());
    const changed = me
      .git("diff", "--name-only")
      .split("\n")
      .find((path) => path.endsWith(".md"));
    edited.write({ [changed]: "Mine.\n" });
    expect(await edited.fails("local-changes", "install", "--frozen")).not.toContain("skillpm patch");
  },
);

test("the team's pin stands in for a stand-in that is broken", async () => {
  const box = sandbox();
  const me = box.repo("me");
  await me.ok("install", box.repo("up", skills(["a"])).url, "-a", "claude-code", "codex");
  const work = box.folder("work", { "SKILL.md": skill("a", "Draft.\n") });
  await me.ok("install", "../work", "--link");
  fs.renameSync(work.path, `${work.path}-moved`);
  expect((await me.ok("install", "--frozen")).stderr).toContain("skillpm remove --personal a");
  expect(seenBy(me, "a")[0]).toBe(skill("a"));
  fs.renameSync(`${work.path}-moved`, work.path);
  await me.ok("install");
  expect(seenBy(me, "a")[0]).toBe(skill("a", "Draft.\n"));
});

test("a clone within the repository is linked for one person", async () => {
  const { me, repo } = await linked();
  me.git("clone", "-q", repo("up", skills(["a"])).path, "nested");
  await me.ok("install", "./nested/skills/a", "--link");
  expect(Object.keys(me.readJson("skillpm.local.json").packages)).toEqual(["a"]);
});

test("a report gives a linked file by its path in the repository", async () => {
  const me = sandbox().repo("me", {
    ...skills(["ours"], "Hidden\u202e text.\n"),
    "apps/web/skillpm.json": "{}",
  });
  await me.ok("install", "../../skills/ours", "--link", { cwd: "apps/web" });
  const [result] = JSON.parse((await me.run("audit", "--format", "sarif", { cwd: "apps/web" })).stdout)
    .runs[0].results;
  expect(result.locations[0].physicalLocation.artifactLocation.uri).toBe(source);
});
