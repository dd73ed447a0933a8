import { expect, test } from "vitest";
import { needing, skill, skills } from "../support/files.js";
import { serveGit } from "../support/git-server.js";
import { sandbox } from "../support/sandbox.js";

const versions = (project) =>
  Object.fromEntries(Object.entries(project.pins()).map(([name, { version }]) => [name, version]));

/** A library with four releases, and a way to ask for a range of it. */
function withLibrary() {
  const box = sandbox();
  const lib = box.repo("lib");
  for (const tag of ["v1.0.0", "v1.2.0", "1.10.0", "v2.0.0", "v3.0.0-rc.1", "nightly"])
    lib.release(tag, skills(["lib"], tag));
  return { ...box, lib, range: (text) => ({ lib: `${lib.url}#semver:${text}` }) };
}

test("a range takes the highest tag, and its pin stays while it fits", async () => {
  const { project, lib, folder } = withLibrary();
  await project.ok("install", `${lib.url}#semver:~1.2 || 1.0`);
  expect(project.pins().lib).toMatchObject({
    version: "1.2.0",
    source: { ref: "v1.2.0", commit: lib.git("rev-parse", "v1.2.0^{}") },
  });
  project.editJson("skillpm.json", ({ packages }) => (packages.lib.ref = "semver:^1"));
  await project.fails("lock-mismatch", "install", "--frozen");
  await project.ok("install");
  expect(versions(project)).toEqual({ lib: "1.2.0" });
  await project.ok("update");
  expect(versions(project)).toEqual({ lib: "1.10.0" });
  await folder("offline").ok("install", `${lib.url}#semver:^1.5`, "--offline");
  await project.ok("install", `${lib.url}#semver:*`);
  expect(versions(project)).toEqual({ lib: "2.0.0" });
  expect(await project.fails("ref-not-found", "install", `${lib.url}#semver:^4`)).toContain("v2.0.0, 1.10.0");
  await project.fails("invalid-source", "install", `${lib.url}#semver:new`);
});

test("dependencies get one version each, and come and go with those who need them", async () => {
  const { project, repo, range } = withLibrary();
  const mid = repo("mid", needing("mid", range("^1")));
  const [a, b] = [repo("a", needing("a", { mid: mid.url })), repo("b", needing("b", range("<1.5")))];
  await project.ok("install", a.url);
  expect([versions(project).lib, Object.keys(project.readJson("skillpm.json").packages)]).toEqual([
    "1.10.0",
    ["a"],
  ]);
  await project.ok("install", b.url);
  expect(project.read(".claude/skills/lib/SKILL.md")).toBe(skill("lib", "v1.2.0"));
  expect(await project.json("info", "lib")).toMatchObject({
    requested: false,
    chains: [
      ["b", "lib"],
      ["a", "mid", "lib"],
    ],
  });
  expect((await project.ok("info", "lib")).stdout).toContain("skillpm.json > a > mid > lib");

  const mate = project.copy("mate").wipe();
  await mate.ok("install", "--frozen");
  await mate.ok("audit", "--strict");
  expect(mate.snapshot()).toEqual(project.snapshot());

  expect(await project.fails("package-needed", "remove", "lib")).toMatch(
    /b needs lib[^]*skillpm remove a b lib/,
  );
  await project.ok("remove", "b");
  await project.ok("install");
  expect(versions(project).lib).toBe("1.2.0");
  await project.write({ ".agents/skills/lib/mine": "" }).fails("local-changes", "remove", "a");
  await project.ok("remove", "a", "--force");
  expect([project.pins(), project.names(".agents/skills")]).toEqual([{}, []]);
  await project.ok("rollback");
  expect(project.names(".claude/skills")).toEqual(["a", "lib", "mid"]);
});

test("a dependency can be asked for by the project too, and let go again", async () => {
  const { project, repo, lib, range } = withLibrary();
  await project.ok("install", repo("a", needing("a", range("~1.2"))).url, `${lib.url}#semver:^1`);
  expect(project.pins().lib).toMatchObject({ version: "1.2.0", request: { ref: "semver:^1" } });
  await project.fails("package-needed", "remove", "lib");
  await project.fails("version-conflict", "install", `${lib.url}#v2.0.0`);
  project.editJson("skillpm.json", ({ packages }) => delete packages.lib);
  await project.fails("lock-mismatch", "install", "--frozen");
  await project.ok("install", "--offline");
  expect([project.pins().lib.version, project.pins().lib.request]).toEqual(["1.2.0", undefined]);
});

test("a conflict shows who wants what, and an update names what to hold back", async () => {
  const { project, repo, range } = withLibrary();
  const mid = repo("mid", needing("mid", range("^1")));
  const [a, b] = [repo("a", needing("a", { mid: mid.url })), repo("b", needing("b", range("^2")))];
  await project.ok("install", a.url);
  expect(await project.fails("version-conflict", "install", b.url)).toMatchInlineSnapshot(`
    "No one version of lib satisfies all who want it:
      Because b needs lib ^2 and no version of lib is both ^1 and ^2, b cannot be installed with lib ^1.
      And because mid needs lib ^1, mid cannot be installed with b.
      And because a needs mid and skillpm.json asks for a and b, they cannot be installed together.
    Do without a or b. \`skillpm update a mid\` may also bring versions that fit."
  `);
  b.commit(needing("b", { lib: repo("fork", skills(["lib"])).url }));
  expect(await project.fails("version-conflict", "install", b.url)).toContain("fork");

  b.commit(needing("b", range("^1")));
  await project.ok("install", b.url);
  b.commit(needing("b", { ...range("^2"), gone: `${a.url}-gone` }));
  a.commit(skills(["a"], "Two.\n"));
  expect(await project.fails("update-blocked", "update")).toMatch(
    /(?=[^]*a-gone)(?=[^]*No one version of lib)[^]*--exclude b$/,
  );
  expect((await project.json("update", "--exclude", "b")).changes.map(({ name }) => name)).toEqual(["a"]);

  b.commit(needing("b", range("^2")));
  mid.commit(needing("mid", range("^2")));
  await project.fails("update-blocked", "update", "--exclude", "lib");
  await project.ok("update");
  expect(versions(project).lib).toBe("2.0.0");
});

test("a cycle ends, with one fetch, and leaves as a whole", async () => {
  const box = sandbox();
  const { origin, seen } = await serveGit(box);
  const url = `${origin}/up`;
  box.repo("up", { ...needing("a", { b: url, a: url }), ...needing("b", { a: url }), ...skills(["c"]) });
  await box.project.ok("install", url, "-s", "a");
  expect(Object.keys(box.project.pins())).toEqual(["a", "b"]);
  seen.requests.length = 0;
  await box.project.ok("update");
  expect(seen.requests.filter((request) => request.includes("info/refs"))).toHaveLength(1);
  await box.project.ok("remove", "a");
  expect(box.project.pins()).toEqual({});
});

test("only a local package can depend on a local path", async () => {
  const box = sandbox();
  const { project } = box;
  const { origin } = await serveGit(box);
  const [remote, local] = [box.repo("up"), box.repo("local", skills(["b"]))];
  for (const b of ["../b", local.path, "~/b", "b.tgz", local.url]) {
    remote.commit({ ...needing("a", { b }), ...skills(["b"]) });
    expect(await project.fails("invalid-source", "install", `${origin}/up`, "-s", "a")).toContain(
      "local path",
    );
  }
  remote.commit(needing("a", { "../b": `${origin}/up` }));
  await project.fails("invalid-source", "install", `${origin}/up`, "-s", "a");
  project.write({ ...needing("a", { b: "../b" }), ...needing("c", { b: "../.." }), ...skills(["b"]) });
  await project.ok("install", "./skills", "-s", "a", "c");
  await project.ok("install", ".", "-s", "b");
  await project.wipe().ok("install", "--frozen");
  expect(project.names(".claude/skills")).toEqual(["a", "b", "c"]);
});

test("a lockfile cannot add a dependency that the package does not declare", async () => {
  const { project, repo } = sandbox();
  const source = repo("up", skills(["a", "extra"]));
  await project.ok("install", source.url, "--all");
  project.editJson("skillpm.json", ({ packages }) => delete packages.extra);
  project.editJson("skillpm-lock.json", ({ packages }) => {
    packages.a.dependencies = { extra: source.url };
    delete packages.extra.request;
  });
  expect(await project.findings()).toEqual(["lock-mismatch skillpm-lock.json"]);
  await project.wipe().fails("lock-mismatch", "install", "--frozen");
});

test("disable takes a package away with what only it needs, and keeps the pins", async () => {
  const { project, repo, range, dropCache, lib } = withLibrary();
  const source = repo("up", { ...needing("a", range("^1")), ...skills(["b"]) });
  await project.ok("install", source.url, "--all");
  const [before, lock] = [project.snapshot(), project.read("skillpm-lock.json")];
  const behind = project.copy("behind");
  expect(await project.fails("package-needed", "disable", "lib")).toContain("a needs lib");
  expect((await project.json("disable", "a")).changes.map(({ name, action }) => `${name} ${action}`)).toEqual(
    ["a disabled", "lib disabled"],
  );
  expect([project.names(".claude/skills"), project.read("skillpm-lock.json")]).toEqual([["b"], lock]);
  expect((await project.json("list")).packages.map(({ enabled }) => enabled)).toEqual([false, true, false]);
  expect((await project.json("disable", "a")).outcome).toBe("unchanged");
  await project.fails("usage", "enable", "lib");
  await project.ok("audit", "--strict");

  behind.write({ "skillpm.json": project.read("skillpm.json") });
  expect(await behind.findings()).toContain("disabled-present .agents/skills/a");
  const fresh = project.copy("fresh").wipe();
  for (const clone of [behind, fresh]) {
    await clone.ok("install", "--frozen");
    expect(clone.snapshot()).toEqual(project.snapshot());
  }
  source.commit(skills(["a"], "Two.\n"));
  await fresh.ok("enable", "a");
  expect(fresh.snapshot()).toEqual(before);
  await fresh.ok("rollback");
  expect(fresh.snapshot()).toEqual(project.snapshot());
  await fresh.ok("update");
  expect([fresh.names(".claude/skills"), fresh.pins().a.digest === project.pins().a.digest]).toEqual([
    ["b"],
    false,
  ]);

  for (const upstream of [source, lib]) upstream.write({ ".git": null });
  dropCache();
  await project.ok("enable", "a");
  expect(project.snapshot()).toEqual(before);
  await project.write({ ".agents/skills/b/mine": "" }).fails("local-changes", "disable", "b");
});
