import { expect, test } from "vitest";
import { inFolder } from "../../support/archives.js";
import { link, sha256, skill, skills } from "../../support/files.js";
import { startRegistry } from "../../support/registry.js";
import { sandbox } from "../../support/sandbox.js";
import { serve, siteOf } from "../../support/web.js";

const contentHash = (files, locale = "en") =>
  sha256(
    Object.entries(files)
      .toSorted(([left], [right]) => left.localeCompare(right, locale))
      .flat()
      .join(""),
  );
const lockOf = (entries, version = 1) => JSON.stringify({ version, skills: entries });
const fromGit = ({ url }, name, computedHash, more) => ({
  source: url,
  sourceUrl: url,
  sourceType: "git",
  skillPath: `skills/${name}/SKILL.md`,
  computedHash,
  ...more,
});
/** A skill as the other tool lays it out. */
const laidOut = (name, files) => ({
  ...inFolder(`.agents/skills/${name}`, files),
  [`.claude/skills/${name}`]: link(`../../.agents/skills/${name}`),
});
const only = (name, body) => ({ "SKILL.md": skill(name, body) });

test("import pins the commit that the team has, adopts its folders, and rolls back exactly", async () => {
  const { project, repo } = sandbox();
  const demo = { "SKILL.md": "---\nname: demo\ndescription: d\n---\nhi\n", "scripts/run.sh": "echo hi\n" };
  const source = repo("up");
  const first = source.commit({
    ...inFolder("skills/demo", { ...demo, "metadata.json": "{}\n" }),
    ...skills(["a", "edited"]),
  });
  const second = source.commit(skills(["a"], "Two.\n"));
  for (let count = 0; count < 20; count++) source.commit(skills(["a", "demo"], `Later ${count}.\n`));
  const tip = source.git("rev-parse", "HEAD");
  project.write({
    "skills-lock.json": lockOf({
      demo: fromGit(source, "demo", "de7763a796e98981f27032b756d981c5d3d70a73b3e0828f58a53587dd68cc83"),
      a: fromGit(source, "a", contentHash(only("a", "Two.\n")), { ref: "main" }),
      edited: fromGit(source, "edited", contentHash(only("edited")), { skillPath: undefined }),
    }),
    ...laidOut("demo", demo),
    ...laidOut("a", only("a", "Two.\n")),
    ...laidOut("edited", only("edited", "Mine.\n")),
    ".roo/skills/a": link("../../.agents/skills/a"),
  });
  const before = project.snapshot();
  const untouched = () =>
    Object.entries(project.snapshot({ times: true })).filter(([path]) =>
      /skills\/a\b|skills-lock/.test(path),
    );
  const adopted = untouched();
  expect((await project.ok("import")).stderr).toContain("edited has local changes");
  expect(Object.values(project.pins()).map((pin) => pin.source.commit)).toEqual([second, first, tip]);
  expect(project.readJson("skillpm.json").agents).toEqual(["claude-code", "codex", "roo"]);
  expect(untouched()).toEqual(adopted);
  expect(await project.findings()).toEqual(["file-modified .agents/skills/edited/SKILL.md"]);
  expect((await project.json("import")).outcome).toBe("unchanged");
  await project.copy("mate").wipe().write({ ".roo": null }).ok("install", "--frozen");
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);

  await project.ok("import");
  await project.ok("update");
  expect(project.read(".roo/skills/a/SKILL.md")).toBe(skill("a", "Later 19.\n"));
  await project.ok("rollback", "0");
  expect(project.snapshot()).toEqual(before);
});

test("a hash from another locale, or from a checkout with CRLF, is matched", async () => {
  const { project, repo } = sandbox();
  const czech = { ...only("a"), "chart.md": "c", "data.md": "d" };
  const converted = { "SKILL.md": skill("b").replaceAll("\n", "\r\n") };
  const source = repo("up", { ...inFolder("skills/a", czech), ...skills(["b"]) });
  expect(contentHash(czech, "cs")).not.toBe(contentHash(czech));
  source.commit({ skills: null, "SKILL.md": skill("other") });
  const entries = {
    a: fromGit(source, "a", contentHash(czech, "cs")),
    b: fromGit(source, "b", contentHash(converted)),
  };
  project.write({
    "skills-lock.json": lockOf(entries),
    ...inFolder(".agents/skills/b", converted),
    ...inFolder(".claude/skills/b", converted),
  });
  const before = project.snapshot();
  await project.ok("import");
  await project.ok("audit", "--strict");
  expect(project.readJson("skillpm.json").copy).toBe(true);
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);
});

test("what cannot be matched is reported, and never moved to the latest", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a", "rewritten"]));
  expect(await project.fails("source-unavailable", "import")).toContain("skills-lock.json");
  await project.write({ "skills-lock.json": "{" }).fails("invalid-file", "import");
  await project.write({ "skills-lock.json": lockOf({}, 2) }).fails("newer-format", "import");
  const hash = contentHash(only("a"));
  const entries = {
    a: fromGit(source, "a", hash),
    rewritten: fromGit(source, "rewritten", hash),
    gone: fromGit({ url: `${source.url}-gone` }, "gone", hash),
    odd: { source: "x", sourceType: "carrier-pigeon", computedHash: hash },
    option: fromGit(source, "a", hash, { ref: "--upload-pack=x" }),
  };
  project.write({
    "skills-lock.json": lockOf(entries),
    ...laidOut("rewritten", only("rewritten", "Old.\n")),
  });
  const line = /add: (.*)$/.exec(await project.fails("import-blocked", "import"))[1];
  expect(line).toBe("--exclude gone odd option rewritten");
  await project.ok("import", ...line.split(" "));
  expect([Object.keys(project.pins()), project.read(".claude/skills/rewritten/SKILL.md")]).toEqual([
    ["a"],
    skill("rewritten", "Old.\n"),
  ]);
});

test("skills from folders, npm and sites are imported too", async () => {
  const box = sandbox();
  const { publish } = await startRegistry(box);
  for (const version of ["1.0.0", "1.1.0"]) await publish("s", version, skills(["packed"], version));
  const site = await serve(siteOf({ served: skill("served") }));
  const local = { ...only("local"), ".DS_Store": "x" };
  const entries = {
    local: { source: "./mine", sourceType: "local", computedHash: contentHash(local) },
    packed: { source: "s", sourceType: "node_modules", computedHash: contentHash(only("packed", "1.0.0")) },
    served: {
      source: "site",
      sourceUrl: site.origin,
      sourceType: "well-known",
      computedHash: "",
      wellKnownDigest: `sha256:${sha256(skill("served"))}`,
    },
  };
  await box.project
    .write({ "skills-lock.json": lockOf(entries), ...inFolder("mine/local", local) })
    .ok("import");
  expect(box.project.pins()).toMatchObject({
    local: {},
    packed: { version: "1.0.0", request: { ref: "^1.0.0" } },
    served: {},
  });
  await box.project.ok("audit", "--strict");
});

test("-g imports the user's lockfile, whose hashes are git's ids", async () => {
  const { project, home, repo, root } = sandbox();
  const source = repo("acme/up.git", skills(["a"]));
  const [commit, tree] = ["HEAD", "HEAD:skills/a"].map((name) => source.git("rev-parse", name));
  source.commit(skills(["a"], "Two.\n"));
  home.git("config", "--global", `url.file://${root}/.insteadOf`, "https://github.com/");
  const entry = {
    source: "acme/up",
    sourceType: "github",
    skillPath: "skills/a/SKILL.md",
    skillFolderHash: tree,
  };
  home.write({ ".agents/.skill-lock.json": lockOf({ a: entry }, 3), ...laidOut("a", only("a")) });
  await project.ok("import", "-g");
  expect((await project.json("list", "-g")).packages).toMatchObject([
    { provenance: { requested: "acme/up", commit } },
  ]);
  await project.ok("audit", "-g", "--strict");
});
