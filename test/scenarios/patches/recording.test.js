import fs from "node:fs";
import { expect, test } from "vitest";
import { executable, link, needing, sha256, skill, skills } from "../../support/files.js";
import {
  conflictFiles,
  filesIn,
  home,
  patchFile,
  pdf,
  under,
  withPatchedPdf,
  withPdf,
} from "../../support/patches.js";
import { sandbox, until } from "../../support/sandbox.js";
import { expectNoDebris } from "../../support/state.js";
import { randomToken } from "../../support/tokens.js";

test("an edit becomes a patch that a reviewer can read, and passes the gate", async () => {
  const { project, edit, up } = await withPdf();
  const published = project.pins().pdf;
  edit({ "SKILL.md": pdf({ 2: "Ours." }), "__pycache__/x.pyc": "litter" });
  const { text } = await project.ok("patch", "pdf");
  expect(text.replace(up.url, "<up>").replace(/\b[0-9a-f]{7}\b/, "<commit>")).toMatchInlineSnapshot(`
    "~ pdf  <commit>  <up>  [patched]
    Generation 2 is active for codex, claude-code.
    skillpm-patches/pdf.patch changes 1 file of pdf.
    warning: skillpm-lock.json now records a patch, which skillpm 0.1.0 cannot read. Teammates and CI must upgrade skillpm.
    "
  `);
  expect(project.read(patchFile)).toMatchInlineSnapshot(`
    "diff --git a/SKILL.md b/SKILL.md
    --- a/SKILL.md
    +++ b/SKILL.md
    @@ -3,7 +3,7 @@
     description: About pdf.
     ---
     Step 1.
    -Step 2.
    +Ours.
     Step 3.
     Step 4.
     Step 5.
    "
  `);
  const { patch, ...rest } = project.pins().pdf;
  expect(rest).toEqual(published);
  expect(patch).toMatchObject({
    hash: sha256(project.read(patchFile)),
    files: [{ path: "SKILL.md", hash: sha256(pdf({ 2: "Ours." })), mode: "644" }],
  });
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(2);
  await edit({ __pycache__: null }).ok("audit", "--strict", "--online");
  expect(await project.json("patch", "pdf")).toMatchObject({
    outcome: "unchanged",
    warnings: [{ code: "no-edits" }],
  });
  expect((await project.json("install")).outcome).toBe("unchanged");
  expect((await project.json("diff", "--local")).packages).toEqual([]);
  expectNoDebris(project);
});

test("every kind of edit is kept, and `git apply` makes the same files of the published ones", async () => {
  const { project, edit, up, dropCache } = await withPdf({
    "gone.md": "Gone.\n",
    "gone empty": "",
    "logo.png": Buffer.from([0, 1, 2]),
    "old.bin": Buffer.from([0, 255]),
    "run.sh": "echo\n",
    tool: executable("one\n"),
    "dos.txt": "a\r\nb\r\n",
    "open.txt": "no end",
    "was-file": "x\n",
  });
  edit({
    "gone.md": null,
    "gone empty": null,
    "logo.png": Buffer.from([0, 1, 3]),
    "old.bin": null,
    "run.sh": executable("echo\n"),
    tool: "two\n",
    "dos.txt": "a\r\nB\r\n",
    "open.txt": "still no end",
    "was-file": null,
  });
  edit({
    "was-file/now.md": "x\n",
    "new/é x's.md": "New.\n",
    empty: "",
    "latin.txt": Buffer.from([0xe9, 10]),
  });
  const wanted = filesIn(project);
  await project.ok("patch", "pdf");
  expect(filesIn(project)).toEqual(wanted);
  const checkout = up.clone("checkout");
  checkout.git("apply", "--directory=pdf", project.at(patchFile));
  expect(filesIn(checkout, "pdf")).toEqual(wanted);
  dropCache();
  await project.wipe().ok("install", "--frozen");
  expect(filesIn(project)).toEqual(wanted);
  await project.ok("audit", "--strict", "--online");
});

test("further edits are added offline, a note stays, and each rollback brings back the earlier patch", async () => {
  const { project, edit, folder, dropCache } = await withPdf();
  const states = [project.snapshot()];
  await edit({ "SKILL.md": pdf({ 2: "Ours." }) }).ok("patch", "pdf");
  states.push(project.snapshot());
  await project.write({ [patchFile]: `We need this.\n\n${project.read(patchFile)}` }).ok("install");
  states.push(project.snapshot());
  folder(".", { up: null });
  dropCache();
  await edit({ "more.md": "More.\n" }).ok("patch", "pdf", "--offline");
  expect(project.read(patchFile)).toMatch(/^We need this\.\n.*\+Ours\..*\+More\./s);
  await project.ok("gc");
  for (const state of states.toReversed()) {
    await project.ok("rollback");
    expect(project.snapshot()).toEqual(state);
  }
  expectNoDebris(project);
  await project.ok("gc", "--keep", "0");
  expect(project.names(".skillpm/store")).toEqual([expect.stringMatching(/\.tar$/)]);
});

test("--drop goes back to the published bytes with no source, and saves the patch and the files", async () => {
  const { project, edit, folder, dropCache } = await withPatchedPdf();
  const [patched, text] = [project.snapshot(), project.read(patchFile)];
  await project.ok("gc", "--keep", "0");
  folder(".", { up: null });
  dropCache();
  const { saved } = await project.json("patch", "--drop", "pdf");
  expect(saved.map(({ path }) => path)).toEqual([home, patchFile]);
  expect(project.read(`${saved[0].savedAs}/SKILL.md`)).toBe(pdf({ 2: "Ours." }));
  expect(project.read(saved[1].savedAs)).toBe(text);
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf());
  expect(project.has("skillpm-patches")).toBe(false);
  expect(project.readJson("skillpm-lock.json").lockfileVersion).toBe(1);
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(patched);

  edit({ "later.md": "Not recorded.\n" }).write({ [patchFile]: Buffer.from([0xff, 0xfe]) });
  const again = await project.json("patch", "--drop", "pdf");
  expect(project.read(`${again.saved[0].savedAs}/later.md`)).toBe("Not recorded.\n");
  await project.ok("audit", "--strict");
});

test("it warns if git would leave the patch file out of a commit", async () => {
  const { project, edit } = await withPdf();
  edit({ "x.md": "X\n" }).write({ ".gitignore": "*.patch\n" });
  const [, line] = /git (add -f .*)/.exec((await project.ok("patch", "pdf")).stderr);
  project.git(...line.split(" "));
  expect(project.git("ls-files")).toBe(patchFile);
  expect((await edit({ "x.md": "Y\n" }).json("patch", "pdf")).warnings).toEqual([]);
});

test("editing the published text back ends the patch", async () => {
  const { project, edit } = await withPatchedPdf();
  await edit({ "SKILL.md": pdf() }).ok("patch", "pdf");
  expect([project.pins().pdf.patch, project.has(patchFile)]).toEqual([undefined, false]);
});

test("remove saves the patch file, disable keeps it, and rollback brings it back", async () => {
  const { project, up } = await withPatchedPdf();
  const patched = project.snapshot();
  await project.ok("disable", "pdf");
  await project.ok("audit", "--strict");
  await project.ok("enable", "pdf");
  expect(filesIn(project)["SKILL.md"]).toBe(patched[`${home}/SKILL.md`]);
  await project.ok("rollback", "2");
  const { saved } = await project.json("remove", "pdf");
  expect(saved.map(({ path }) => path)).toEqual([patchFile]);
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(patched);
  await project.ok("remove", "pdf");

  project.write({ [patchFile]: project.read(saved[0].savedAs) });
  expect(await project.findings()).toEqual([`patch-unused ${patchFile}`]);
  await project.ok("install", up.url, "-s", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours." }));
});

test("--dry-run writes nothing, and --prepare waits for a commit of just that patch", async () => {
  const { project, edit } = await withPdf();
  const edited = edit({ "SKILL.md": pdf({ 2: "Ours." }) }).snapshot();
  const { plan } = await project.json("patch", "pdf", "--dry-run");
  expect(plan.map(({ action, path }) => `${action} ${path}`)).toEqual([
    "replace skillpm-lock.json",
    `create ${patchFile}`,
  ]);
  await project.ok("patch", "pdf", "--prepare");
  expect(project.snapshot()).toEqual(edited);
  await project.write({ [patchFile]: "Mine.\n" }).fails("project-changed", "commit");
  await project.write({ [patchFile]: null }).ok("commit");
  await project.ok("audit", "--strict");
  expectNoDebris(project);
});

test("the edits of several copies are merged, and where they clash the user decides", async () => {
  const { project, edit } = await withPdf({}, "--copy");
  const copy = ".claude/skills/pdf";
  edit({ "SKILL.md": pdf({ 2: "Here." }) }).write(
    under(copy, { "SKILL.md": pdf({ 18: "There." }), "x.md": "X\n" }),
  );
  await project.ok("patch", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Here.", 18: "There." }));
  expect(filesIn(project, copy)).toEqual(filesIn(project));

  edit({ "x.md": "Y\n" }).write(under(copy, { "x.md": "Z\n" }));
  const [file] = conflictFiles(await project.fails("patch-conflict", "patch", "pdf"));
  await project.write({ [file]: "Y and Z\n" }).ok("patch", "pdf");
  expect([home, copy].map((at) => project.read(`${at}/x.md`))).toEqual(["Y and Z\n", "Y and Z\n"]);
  await project.ok("audit", "--strict");
});

test("a skill under another name is patched and updated under that name", async () => {
  const { project, up, publish, dropCache } = await withPdf({}, "--as", "paper");
  const file = ".agents/skills/paper/SKILL.md";
  await project.write({ [file]: pdf({ 1: "Ours." }, "paper") }).ok("patch", "paper");
  publish({ "SKILL.md": pdf({ 18: "Theirs." }) });
  await project.ok("update");
  dropCache();
  await project.wipe().ok("install", "--frozen");
  expect(project.read(file)).toBe(pdf({ 1: "Ours.", 18: "Theirs." }, "paper"));
  await project.ok("audit", "--strict", "--online");
  await project.ok("install", up.url, "-s", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 18: "Theirs." }));
});

test("a dependency can be patched, and its patch goes with it", async () => {
  const { project, repo } = sandbox();
  const base = repo("base", { "pdf/SKILL.md": pdf() });
  await project.ok("install", repo("up", needing("report", { pdf: base.url })).url);
  await project.write({ [`${home}/SKILL.md`]: pdf({ 2: "Ours." }) }).ok("patch", "pdf");
  base.commit({ "pdf/SKILL.md": pdf({ 18: "Theirs." }) });
  await project.ok("update");
  await project.wipe().ok("install", "--frozen");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 18: "Theirs." }));
  expect((await project.json("remove", "report")).saved).toMatchObject([{ path: patchFile }]);
});

test("with -g the patch lies beside your own lockfile, and may be linked into dotfiles", async () => {
  const { project, home: user, repo, folder } = sandbox();
  await project.ok("install", "-g", repo("up", { "pdf/SKILL.md": pdf() }).url, "-a", "claude-code");
  const { path } = await project.json("info", "-g", "pdf");
  const { root } = await project.json("status", "-g");
  const dotfiles = folder("dotfiles");
  fs.symlinkSync(dotfiles.path, `${root}/skillpm-patches`);
  fs.writeFileSync(`${path}/SKILL.md`, pdf({ 2: "Ours." }));
  await project.ok("patch", "-g", "pdf");
  expect(dotfiles.read("pdf.patch")).toContain("+Ours.");
  await project.ok("audit", "-g", "--strict");
  await project.ok("rollback", "-g");
  expect([user.read(".claude/skills/pdf/SKILL.md"), dotfiles.names(".")]).toEqual([pdf(), []]);
});

test("an install that had nothing to do still notices a patch file that comes, changes or goes", async () => {
  const { project } = await withPatchedPdf();
  const text = project.read(patchFile);
  for (const [next, line] of [
    [text.replace("Ours", "Hand"), "Hand."],
    [null, "Step 2."],
    [text, "Ours."],
  ]) {
    await until(
      async () => (await project.ok("install")) && project.read(".skillpm/stats").includes('"inSync"'),
    );
    await project.write({ [patchFile]: next }).ok("install");
    expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: line }));
  }
});

test("every message that stops at an edit offers a command that keeps it", async () => {
  const { project, edit, publish } = await withPdf();
  edit({ "SKILL.md": pdf({ 2: "Ours." }) });
  publish({ "SKILL.md": pdf({ 18: "Theirs." }) });
  for (const line of [
    "update",
    "remove pdf",
    "disable pdf",
    "rollback",
    "install --frozen",
    "install",
    "audit",
    "status",
  ])
    expect((await project.run(...line.split(" "))).text, line).toContain("`skillpm patch pdf`");
});

test("what a patch cannot hold is refused, with the file's name", async () => {
  const { project, edit } = await withPdf();
  const token = randomToken();
  for (const [code, words, edits] of [
    ["unsafe-path", "out is not a regular file", { out: link("/etc/hosts") }],
    ["invalid-patch", "Windows", { "a:b": "x" }],
    ["secret-file", ".env is an environment file", { ".env": "KEY=1\n" }],
    ["secret-file", "notes.md:2 has a GitHub token", { "notes.md": `Use\n${token}\n` }],
    ["patch-conflict", "notes.md has the markers", { "notes.md": "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n" }],
    ["invalid-patch", "no SKILL.md", { "SKILL.md": null, "other.md": "x" }],
    ["invalid-patch", "frontmatter", { "SKILL.md": "Only text.\n" }],
    ["invalid-patch", "its name would change", { "SKILL.md": skill("other") }],
    [
      "invalid-patch",
      "dependencies",
      { "skillpm.package.json": '{"schemaVersion":1,"dependencies":{"x":"a/b"}}' },
    ],
  ]) {
    const message = await edit(edits).fails(code, "patch", "pdf");
    expect(message).toContain(words);
    expect(message).not.toContain(token);
    await project.ok("patch", "--drop", "pdf");
  }
  await edit({ "notes.md": `${token}\n` }).ok("patch", "pdf", "--allow-tokens");
  await edit({ "notes.md": `${token}\nMore.\n` }).ok("patch", "pdf");
  await project.fails("unknown-package", "patch", "pfd");
});

test("a skill that is installed where its source lies is edited there, and not patched", async () => {
  const { project } = sandbox();
  await project.write(under(".agents", skills(["pdf"]))).ok("install", `./${home}`, "-a", "codex");
  project.write({ [`${home}/more.md`]: "More.\n" });
  expect(await project.fails("source-overlap", "patch", "pdf")).toContain("skillpm update pdf");
});
