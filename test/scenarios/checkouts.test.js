// What git does to a checkout on Windows and macOS, as far as Linux's git can be made to do it too.
import { execSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { holds } from "../../src/activation/plan/disk.js";
import { signFiles } from "../../src/provenance/signatures/sign.js";
import { codesOf, warningOf } from "../support/authoring.js";
import { executable, link, sha256, skill } from "../support/files.js";
import { kit } from "../support/plugins.js";
import { sandbox } from "../support/sandbox.js";

const asOnWindows = ["core.symlinks=false", "core.autocrlf=true", "core.filemode=false"];
const [composed, decomposed] = ["caf\u00e9", "cafe\u0301"];
const crlf = (text) => text.replaceAll("\n", "\r\n");
const script = "#!/bin/sh\necho run\n";
const below = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, file]) => [`${folder}/${path}`, file]));
const statusOf = (project) => project.git("status", "--porcelain");
const pathsOf = ({ files }) => files.map(({ path }) => path);

/** Its files also lose their executable bits, as they would on such a disk. */
function windowsClone(origin, name = "mate") {
  const clone = origin.clone(name, ...asOnWindows.flatMap((setting) => ["-c", setting]));
  for (const path of clone.git("ls-files", "-z").split("\0").filter(Boolean))
    fs.chmodSync(clone.at(path), 0o644);
  return clone;
}

/** Pins the files of `source` exactly as they are, which is what the release 0.1.0 did. */
function pinAsRelease(project, files) {
  const listed = Object.entries(files)
    .map(([path, text]) => ({ path, hash: sha256(text), mode: "644" }))
    .toSorted((left, right) => Buffer.compare(Buffer.from(left.path), Buffer.from(right.path)));
  const digest = `sha256:${sha256(listed.map(({ hash, path }) => `${hash} - ${path}\n`).join(""))}`;
  project.editJson("skillpm-lock.json", ({ packages }) =>
    Object.assign(packages.a, { files: listed, digest }),
  );
  return project.wipe();
}

describe("a folder source", () => {
  const files = {
    "SKILL.md": skill("a"),
    "run.sh": executable(script),
    "same.md": link("SKILL.md"),
    "dos.txt": "committed\r\nso\r\n",
    "mixed.txt": "one\r\ntwo\n",
    "image.bin": "\0\r\n\n",
    "run.bat": "echo\r\n",
    "exact.txt": "kept\n",
  };
  const attributes = "*.bat text eol=crlf\nexact.txt -text\n";

  test("has one digest in every checkout", async () => {
    const team = sandbox().repo("team", { ".gitattributes": attributes, ...below("source", files) });
    const mate = windowsClone(team);
    expect([mate.read("source/run.sh"), mate.read("source/same.md")]).toEqual([crlf(script), "SKILL.md"]);
    team.write({ "source/new.md": "new\nfile\n" });
    mate.write({ "source/new.md": "new\r\nfile\n" });
    for (const project of [team, mate]) await project.ok("install", "./source");
    expect(mate.pins()).toEqual(team.pins());
    expect(mate.read(".agents/skills/a/dos.txt")).toBe(files["dos.txt"]);
    await mate.wipe().ok("install", "--frozen");
    expect(mate.snapshot()[".agents/skills/a/run.sh"]).toBe(`x ${sha256(script)}`);
    await mate.ok("audit", "--strict", "--online");
    expect((await mate.json("update")).outcome).toBe("unchanged");
  });

  test("that was edited does not pass for its pin, and update takes line ends that git would commit", async () => {
    const team = sandbox().repo("team", { "source/SKILL.md": skill("a"), "source/x.txt": "x\n" });
    await team.ok("install", "./source");
    team.wipe().commit();
    await windowsClone(team)
      .write({ "source/x.txt": "y\r\n" })
      .fails("digest-mismatch", "install", "--frozen");
    await team.write({ "source/x.txt": "x\r\n" }).ok("update");
    expect(team.read(".agents/skills/a/x.txt")).toBe("x\r\n");
  });

  test.each([".agents/skills/a", ".github/skills/a"])(
    "in %s is intact with the line ends of its checkout",
    async (path) => {
      const team = sandbox().repo("team", { [`${path}/SKILL.md`]: skill("a") });
      await team.ok("init", "--vendor", "-a", "codex");
      await team.ok("install", `./${path}`);
      team.commit();
      const mate = windowsClone(team);
      expect(codesOf(await mate.json("install", "--frozen"))).toEqual([]);
      expect([await mate.findings(), statusOf(mate)]).toEqual([[], ""]);
      mate.write({ [`${path}/SKILL.md`]: crlf(skill("a", "Edited.\n")) });
      expect(await mate.findings()).toHaveLength(1);
    },
  );

  test("has composed names, and no litter", async () => {
    const { project } = sandbox();
    const litter = { "Thumbs.db": "", "DESKTOP.INI": "", [`${decomposed}/._x.md`]: "" };
    const own = {
      "SKILL.md": skill("a"),
      [`${decomposed}/x.md`]: "",
      to: link(`${decomposed}/x.md`),
      "._kept/y": "",
    };
    await project.write(below("source", { ...own, ...litter })).ok("install", "./source");
    expect(pathsOf(project.pins().a)).toEqual(["._kept/y", "SKILL.md", `${composed}/x.md`, "to"]);
    project.write({ [`source/${composed}/x.md`]: "" });
    expect(await project.fails("update-blocked", "update")).toContain("Unicode form");
  });

  test.each([
    ["CRLF", { "SKILL.md": crlf(skill("a")) }, { "SKILL.md": skill("a") }],
    ["a decomposed name", { [`${decomposed}/x.md`]: "x" }, { [`${composed}/x.md`]: "x" }],
    [
      "litter",
      { "Thumbs.db": "x", "only/._x": "y" },
      { "Thumbs.db": "x", "only/._x": "y", "desktop.ini": "" },
    ],
  ])("gives a pin of the release that has %s", async (_what, pinned, present) => {
    const { project } = sandbox();
    await project.write(below("source", { "SKILL.md": skill("a"), ...present })).ok("install", "./source");
    await pinAsRelease(project, { "SKILL.md": skill("a"), ...pinned }).ok("install", "--frozen");
    for (const [path, text] of Object.entries(pinned))
      expect(project.read(`.agents/skills/a/${path}`)).toBe(text);
    await project.ok("audit", "--strict", "--online");
    await project.ok("remove", "a");
  });

  test("is found under the other form of its own name", async () => {
    const { project } = sandbox();
    const at = (name) => `${name}/${name}/SKILL.md`;
    await project.write({ [at(decomposed)]: skill("a") }).ok("install", `./${decomposed}`, "--all");
    for (const file of ["skillpm.json", "skillpm-lock.json"])
      project.write({ [file]: project.read(file).replaceAll(composed, decomposed) });
    project.wipe().write({ [decomposed]: null, [at(composed)]: skill("a") });
    await project.ok("install", "--frozen");
    await project.write({ [at(composed)]: skill("a", "Two.\n") }).ok("update");
    expect(project.read(".agents/skills/a/SKILL.md")).toBe(skill("a", "Two.\n"));
  });

  test("gives the files that its signature lists", async () => {
    const { project, folder } = sandbox();
    const signed = { "SKILL.md": crlf(skill("a")), "Thumbs.db": "x", [`${decomposed}.md`]: "y" };
    const listed = Object.entries(signed).map(([path, text]) => ({ path, hash: sha256(text) }));
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
    folder("source", {
      "SKILL.md": skill("a"),
      "Thumbs.db": "x",
      "desktop.ini": "",
      [`${composed}.md`]: "y",
      "skill.oms.sig": signFiles("a", listed, privateKey),
    });
    await project.ok("install", "../source");
    expect(project.pins().a.files).toEqual(
      expect.arrayContaining(listed.map((file) => ({ ...file, mode: "644" }))),
    );
    await project.ok("audit", "--strict");
  });
});

describe("an installed package", () => {
  const installed = ".agents/skills/a";
  async function withCommitted(files, ...flags) {
    const { repo, dropCache } = sandbox();
    const [source, team] = [repo("up", { "SKILL.md": skill("a"), ...files }), repo("team")];
    await team.ok("init", "-a", "codex", ...flags);
    await team.ok("install", source.url);
    team.commit();
    source.write({ ".git": null });
    dropCache();
    return team;
  }

  test("ignores what file managers leave, unless it ships that itself", async () => {
    const team = await withCommitted({ "art/Thumbs.db": "shipped" });
    const litter = ["._SKILL.md", "THUMBS.DB", "art/Desktop.ini"];
    team.write(below(installed, Object.fromEntries(litter.map((path) => [path, "x"]))));
    await team.ok("audit");
    expect((await team.findings()).toSorted()).toEqual(litter.map((path) => `litter ${installed}/${path}`));
    for (const work of ["art/Thumbs.db", "._notes/mine.md", "my-thumbs.db"]) {
      const copy = team.copy(sha256(work)).write({ [`${installed}/${work}`]: "mine" });
      expect(await copy.fails("local-changes", "remove", "a")).toContain(work);
    }
    await team.ok("remove", "a");
    expect(team.has(installed)).toBe(false);
  });

  test("that ships such a file is known by what a journal of the release says of it", async () => {
    const team = await withCommitted({ "Thumbs.db": "shipped" });
    const recorded = { type: "folder", digest: team.pins().a.digest };
    expect(holds(team.at(installed), recorded)).toBe(true);
    expect(holds(team.write({ [`${installed}/Thumbs.db`]: "other" }).at(installed), recorded)).toBe(false);
  });

  test("gets back a bit that a commit lost, but not one that you took", async () => {
    const team = await withCommitted({ "run.sh": executable(script) }, "--vendor");
    const run = `${installed}/run.sh`;
    fs.chmodSync(team.at(run), 0o644);
    await team.fails("local-changes", "install", "--frozen");
    team.commit();
    const mate = team.clone("mate");
    expect((await mate.run("audit")).stdout).toContain(`${run} was committed without its executable bit`);
    await mate.copy("remover").ok("remove", "a");
    expect((await mate.json("install", "--frozen")).saved).toEqual([]);
    expect([mate.snapshot()[run], await mate.findings()]).toEqual([`x ${sha256(script)}`, []]);
  });

  test("is repaired after autocrlf with no download, and leaves git nothing to commit", async () => {
    const mate = windowsClone(await withCommitted({ "notes.md": "One.\nTwo.\n" }));
    await mate.ok("install", "--frozen");
    expect([mate.read(`${installed}/notes.md`), statusOf(mate)]).toEqual(["One.\nTwo.\n", ""]);
  });

  test.each([
    ["one line of a text", "One.\nTwo.\n", "One.\r\nTwo.\n"],
    ["a binary file", "\0\n", "\0\r\n"],
    ["a file with a lone CR", "a\rb\n", "a\rb\r\n"],
  ])("is your work if the line end of %s has changed", async (_what, published, edited) => {
    const team = await withCommitted({ data: published });
    team.write({ [`${installed}/data`]: edited });
    expect(await team.findings()).toEqual([`file-modified ${installed}/data`]);
    await team.fails("local-changes", "remove", "a");
  });

  test("is intact when a commit from macOS has composed its names", async () => {
    const team = await withCommitted({ [`${decomposed}.md`]: "x" }, "--vendor");
    team.commit({ [`${installed}/${decomposed}.md`]: null, [`${installed}/${composed}.md`]: "x" });
    const mate = team.clone("mate");
    await mate.ok("install", "--frozen");
    expect([await mate.findings(), statusOf(mate)]).toEqual([[], ""]);
    await mate.ok("remove", "a");
    await mate.ok("rollback");
    mate.write({ [`${installed}/${composed}.md`]: "mine" });
    expect(await mate.findings()).toEqual([`file-extra ${installed}/${composed}.md`]);
  });
});

describe("in a checkout like those of Windows", () => {
  test.each([["--vendor"], ["--no-vendor"], []])(
    "an extension leaves nothing to commit with %j",
    async (...flags) => {
      const { repo } = sandbox();
      const source = repo("up", { ...kit(), "rules/style.md": "Be brief.\nAlways.\n" });
      const team = repo("team", { "AGENTS.md": "# Ours\n\nBe kind.\n", ".gitignore": "dist\n" });
      await team.ok("init", "-a", "claude-code", "codex", "gemini-cli", "opencode", ...flags);
      await team.ok("install", source.url, "-e", "kit", "--allow", "all");
      team.commit();
      const mate = team.clone("mate", "-c", "core.autocrlf=true", "-c", "core.symlinks=false");
      await mate.ok("install", "--frozen");
      expect([await mate.findings(), statusOf(mate)]).toEqual([[], ""]);
      await mate.ok("remove", "kit");
      await mate.ok("rollback");
      expect([await mate.findings(), statusOf(mate)]).toEqual([[], ""]);
    },
  );

  test("only the scripts of a vendored package are staged, and only while it is there", async () => {
    const { repo } = sandbox();
    const source = repo("up", {
      "SKILL.md": skill("a"),
      "run.sh": executable(script),
      "out/x.sh": executable(""),
    });
    const team = repo("team", { ".gitignore": "out\n" });
    await team.ok("init", "--vendor", "-a", "codex");
    await team.ok("install");
    team.commit();
    const mate = windowsClone(team);
    const staged = () => mate.git("diff", "--cached", "--summary");
    await mate.ok("install", source.url);
    expect(staged()).toBe("create mode 100755 .agents/skills/a/run.sh");
    await mate.ok("rollback");
    expect(statusOf(mate)).toBe("");
    await mate.ok("install", source.url);
    mate.commit();
    source.commit({ "run.sh": script });
    await mate.ok("update");
    expect(staged()).toBe("mode change 100755 => 100644 .agents/skills/a/run.sh");
    await mate.ok("rollback");
    expect(statusOf(mate)).toBe("");
  });

  test("no filter that the repository's settings name is run", async () => {
    const { repo } = sandbox();
    const source = repo("up", { "SKILL.md": skill("a"), "run.sh": executable(script) });
    const settings = '{ "vendor": true, "agents": ["codex"] }';
    const mate = windowsClone(repo("team", { "skillpm.json": settings, ".gitattributes": "* filter=spy\n" }));
    mate.git("config", "filter.spy.clean", "touch ran; cat");
    mate.git("config", "filter.spy.required", "true");
    await mate.ok("install", source.url);
    expect(codesOf(await mate.json("install", "--copy"))).toEqual([]);
    expect(mate.has("ran")).toBe(false);
    expect(mate.git("ls-files", "--stage", ".agents")).toMatch(/^100755 .*run\.sh$/);
    mate.git("add", "-A");
    expect(mate.has("ran")).toBe(true);
  });

  test("if git's index is locked, the change is made, and the warning has a command that does the rest", async () => {
    const { repo, env } = sandbox();
    const source = repo("up", { "SKILL.md": skill("a"), "my run.sh": executable(script) });
    const mate = windowsClone(repo("team", { "skillpm.json": '{ "vendor": true, "agents": ["codex"] }' }));
    const result = await mate.write({ ".git/index.lock": "" }).json("install", source.url);
    mate.write({ ".git/index.lock": null });
    execSync(/git add .*$/.exec(warningOf(result, "vendor-modes"))[0], {
      cwd: mate.path,
      env,
      stdio: "pipe",
    });
    expect(mate.git("diff", "--cached", "--summary")).toBe("create mode 100755 .agents/skills/a/my run.sh");
  });
});
