// Going back to older versions, with real tags and a registry. test/unit/resolver.test.js checks the search itself.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { inFolder, tgz } from "../support/archives.js";
import { needing, skills } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";
import { serve } from "../support/web.js";

const versions = (project) =>
  Object.entries(project.pins())
    .map(([name, { version }]) => `${name} ${version}`)
    .join(", ");

/** Each gives a way to write a range of a name, to publish a version with the ranges it needs, and to lose a source. */
const hosts = {
  async git(box) {
    const repos = {};
    const repoOf = (name) => (repos[name] ??= box.repo(name));
    const source = (name, range) => `${repoOf(name).url}#semver:${range}`;
    return {
      source,
      publish: (name, version, needs) =>
        repoOf(name).release(`v${version}`, filesOf(name, version, needs, source)),
      lose: (name) => repoOf(name).write({ ".git": null }),
    };
  },
  async npm(box) {
    const [pages, documents] = [{}, {}];
    const { origin } = await serve(pages);
    box.home.write({ ".npmrc": `registry=${origin}/\n` });
    const source = (name, range) => `npm:${name}@${range}`;
    return {
      source,
      publish: (name, version, needs) => {
        const tarball = tgz(inFolder("package", filesOf(name, version, needs, source)));
        const path = `/${name}/-/${version}.tgz`;
        const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
        const document = (documents[name] ??= { name, versions: {} });
        document.versions[version] = { name, version, dist: { tarball: origin + path, integrity } };
        pages[path] = tarball;
        pages[`/${name}`] = JSON.stringify({ ...document, "dist-tags": { latest: version } });
      },
      lose: (name) => delete pages[`/${name}`],
    };
  },
};

function filesOf(name, version, needs = {}, source) {
  const dependencies = Object.entries(needs).map(([other, range]) => [other, source(other, range)]);
  return needing(name, Object.fromEntries(dependencies), `${version}\n`);
}

test.each(["git", "npm"])(
  "with %s, the versions that fit together are found, and pins move only if they must",
  async (kind) => {
    const box = sandbox();
    const { project } = box;
    const { source, publish, lose } = await hosts[kind](box);
    publish("core", "1.0.0");
    publish("core", "2.0.0");
    publish("docx", "1.0.0", { core: "^1" });
    publish("pdf", "1.0.0", { core: "^1" });
    publish("pdf", "1.1.0", { core: "^2" });
    const { warnings } = await project.json("install", source("docx", "^1"), source("pdf", "^1"));
    expect(versions(project)).toBe("core 1.0.0, docx 1.0.0, pdf 1.0.0");
    expect(warnings).toContainEqual({
      code: "older-version",
      message: "pdf is at 1.0.0, since 1.1.0 needs core ^2, while core is at 1.0.0.",
    });
    expect((await project.json("update")).outcome).toBe("unchanged");
    const { stdout } = await project.ok("outdated");
    expect([stdout.includes("core 2.0.0 does not suit docx, pdf."), stdout.includes("--latest")]).toEqual([
      true,
      false,
    ]);
    expect(await project.fails("package-needed", "remove", source("core", "^1"))).toContain(
      "docx needs core",
    );
    expect((await project.ok("outdated", "pdf")).stdout).toContain("none of them fits");
    expect(await project.fails("version-conflict", "install", source("pdf", "^1.1"))).toContain(
      "Because pdf 1.1.0 needs core ^2 and no version of core is both ^1 and ^2, pdf ^1.1 cannot be installed with core ^1.",
    );

    // Now docx could make room, but only an update of pdf asks it to, and that leaves all else alone.
    publish("docx", "1.1.0", { core: "^2" });
    publish("tiff", "1.0.0", { core: "*" });
    publish("tiff", "1.1.0", { core: "^2" });
    await project.ok("install", source("tiff", "^1"));
    expect((await project.json("update", "pdf", "--exclude", "docx")).outcome).toBe("unchanged");
    const mate = project.copy("mate");
    await project.ok("update", "pdf");
    expect(versions(project)).toBe("core 2.0.0, docx 1.1.0, pdf 1.1.0, tiff 1.0.0");

    for (const name of ["core", "docx", "pdf"]) lose(name);
    await mate.ok("remove", "tiff");
    await mate.ok("install", source("tiff", "*"));
    expect(versions(mate)).toBe("core 1.0.0, docx 1.0.0, pdf 1.0.0, tiff 1.0.0");
    // A source that is down is no reason to take an older version.
    await box.folder("fresh").fails("source-unavailable", "install", source("tiff", "*"));
  },
);

test("a cycle can take a package back, and an update takes none back to make room", async () => {
  const box = sandbox();
  const { project } = box;
  const { source, publish } = await hosts.npm(box);
  publish("a", "1.0.0", { b: "^1" });
  publish("a", "2.0.0", { b: "^2" });
  publish("b", "1.0.0", { a: "^1" });
  publish("b", "2.0.0", { a: "^1" });
  publish("z", "1.0.0");
  publish("z", "1.1.0", { b: "^1" });
  await project.ok("install", "npm:a", source("z", "^1"));
  publish("a", "3.0.0", { b: "^3" });
  publish("b", "3.0.0");
  await project.ok("update");
  expect(versions(project)).toBe("a 1.0.0, b 1.0.0, z 1.1.0");
});

test("a conflict is explained from its cause up to the project", async () => {
  const box = sandbox();
  const { source, publish } = await hosts.npm(box);
  for (const major of [1, 2, 3]) publish("core", `${major}.0.0`);
  for (const minor of [0, 1, 2]) publish("docx", `1.${minor}.0`, { core: "^1" });
  publish("fonts", "1.0.0", { core: "^2" });
  publish("pdf", "1.0.0", { fonts: "^1" });
  publish("pdf", "1.1.0", { core: "^3" });
  publish("other", "1.0.0", { core: "*" });
  publish("lost", "1.0.0", { core: "^9" });
  const roots = ["docx", "other", "pdf"].map((name) => source(name, "^1"));
  expect(await box.project.fails("version-conflict", "install", ...roots)).toMatchInlineSnapshot(`
    "No one version of core satisfies all who want it:
      Because fonts 1.0.0 needs core ^2 and no version of core is both ^1 and ^2, fonts ^1 cannot be installed with core ^1.
      And because pdf 1.1.0 needs core ^3, pdf 1.0.0 needs fonts ^1, and no version of core is both ^1 and ^3, pdf ^1 cannot be installed with core ^1.
      And because every version of docx ^1 needs core ^1 and skillpm.json asks for docx ^1 and pdf ^1, they cannot be installed together.
    Ask for another version of docx or pdf, or do without one of them. core has 3.0.0, 2.0.0, 1.0.0."
  `);
  expect(await box.project.fails("ref-not-found", "install", "npm:lost")).toMatchInlineSnapshot(`
    "npm:core has no version in ^9.
      Because lost 1.0.0 needs core ^9, there is no core ^9, and skillpm.json asks for lost, it cannot be installed.
    It has 3.0.0, 2.0.0, 1.0.0."
  `);
});

test("a branch gives way to a tag that another package needs, and old tags that lack the skill are passed over", async () => {
  const { project, repo, folder } = sandbox();
  const core = repo("core")
    .release("v1.0.0", skills(["core"]))
    .release("v2.0.0", skills(["core"], "2\n"));
  const needs = (name, range) => needing(name, { core: `${core.url}#semver:${range}` });
  const lib = repo("lib").release("v0.1.0", { "README.md": "" }).release("v1.0.0", needs("lib", "^1"));
  lib.commit(needs("lib", "^2"));
  const mid = repo("mid", needing("mid", { lib: `${lib.url}#semver:*` }));
  const [docx, top] = [repo("docx", needs("docx", "^1")), repo("top", needing("top", { mid: mid.url }))];
  await project.ok("install", lib.url, docx.url, top.url);
  expect(project.pins().lib.source.ref).toBe("v1.0.0");
  const two = `${core.url}#v2.0.0`;
  expect(await folder("other").fails("version-conflict", "install", mid.url, two)).toMatchInlineSnapshot(`
    "No one version of core satisfies all who want it:
      Because lib 1.0.0 needs core ^1 and no version is both core#v2.0.0 and core ^1, lib * cannot be installed with core#v2.0.0.
      And because mid needs lib * and skillpm.json asks for mid and core#v2.0.0, they cannot be installed together.
    Ask for another version of core, or do without mid or core."
  `);
});

test("a version whose dependency is broken or not there is passed over, with a word", async () => {
  const box = sandbox();
  const { source, publish } = await hosts.npm(box);
  publish("lib", "1.0.0");
  publish("lib", "1.1.0", { lib: "^1", "../odd": "^1" });
  publish("app", "1.0.0", { lib: "^1" });
  publish("app", "1.1.0", { lib: "^7" });
  const { warnings } = await box.project.json("install", source("app", "^1"));
  expect(
    warnings.filter(({ code }) => code === "older-version").map(({ message }) => message),
  ).toMatchInlineSnapshot(`
    [
      "app is at 1.0.0, since 1.1.0 needs lib ^7, while lib is at 1.0.0.",
      "lib is at 1.0.0, since a newer version fails: lib cannot depend on ../odd. That name holds a slash.",
    ]
  `);
  // What was asked for by name is not replaced in silence.
  await box.folder("direct").fails("invalid-source", "install", source("lib", "^1"));
});
