import fs from "node:fs";
import { expect, test } from "vitest";
import { executable, skills } from "../../support/files.js";
import {
  conflictFiles,
  filesIn,
  home,
  patchFile,
  pdf,
  withPatchedPdf,
  withPdf,
} from "../../support/patches.js";
import { sandbox } from "../../support/sandbox.js";
import { expectNoDebris } from "../../support/state.js";

test("an update merges and rewrites the patch, as `diff` foretold, and a rollback restores the earlier one", async () => {
  const { project, publish, up } = await withPatchedPdf();
  const before = project.snapshot();
  up.commit({ "README.md": "Nothing about pdf.\n" });
  expect((await project.json("outdated")).packages).toEqual([]);
  expect((await project.json("update")).outcome).toBe("unchanged");

  publish({ "SKILL.md": pdf({ 4: "Theirs." }) });
  expect((await project.json("outdated")).packages).toMatchObject([{ name: "pdf" }]);
  const [{ files }] = (await project.json("diff")).packages;
  expect(files[0].patch.match(/^[-+ ](Ours|Theirs|Step [24])\./gm)).toEqual([
    " Ours.",
    "-Step 4.",
    "+Theirs.",
  ]);
  await project.ok("update");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 4: "Theirs." }));
  expect(project.read(patchFile)).toContain("\n Theirs.\n");
  await project.ok("audit", "--strict", "--online");
  await project.ok("rollback");
  expect(project.snapshot()).toEqual(before);
  expectNoDebris(project);
});

test("it says when upstream has taken over a part of the change, and then all of it", async () => {
  const { project, edit, publish } = await withPatchedPdf();
  await edit({ "SKILL.md": pdf({ 2: "Ours.", 10: "Sent." }), "extra.md": "Extra.\n" }).ok("patch", "pdf");
  publish({ "SKILL.md": pdf({ 10: "Sent." }), "extra.md": "Extra.\n" });
  expect((await project.ok("update")).stderr).toMatch(
    /taken over your changes to these files of pdf:\s+SKILL\.md, in part\s+extra\.md/,
  );
  publish({ "SKILL.md": pdf({ 2: "Ours.", 10: "Sent.", 18: "Theirs." }) });
  expect((await project.ok("update")).stderr).toContain("Upstream has taken over your change to pdf");
  expect([project.pins().pdf.patch, project.has(patchFile)]).toEqual([undefined, false]);
  await project.ok("audit", "--strict");
});

test("a conflict changes nothing, and is resolved where no agent reads", async () => {
  const { project, publish, up } = await withPatchedPdf();
  up.commit(skills(["other"]));
  await project.ok("install", up.url, "-s", "other");
  project.commit();
  up.commit(skills(["other"], "Two.\n"));
  publish({ "SKILL.md": pdf({ 2: "Theirs.", 18: "Later." }) });
  await project.fails("patch-conflict", "update", "--dry-run");
  expect(project.has(".skillpm/conflicts")).toBe(false);
  expect((await project.json("diff", "pdf")).warnings).toMatchObject([{ code: "patch-conflict" }]);

  const { text } = await project.run("update");
  expect(text.replace(/\/[0-9a-f-]{17}\//, "/<id>/")).toMatchInlineSnapshot(`
    "error[patch-conflict]: Nothing was changed, since these cannot be merged:
      pdf: SKILL.md has lines that both sides changed
        .skillpm/conflicts/pdf/<id>/SKILL.md
    hint: Resolve the conflict markers in those copies, which no agent reads, and run \`skillpm update\` again. To update only the rest, add \`--exclude pdf\`. To give up your changes, run \`skillpm patch --drop pdf\`.
    "
  `);
  const [file] = conflictFiles(await project.fails("patch-conflict", "update", "--force"));
  const marked = "<<<<<<< yours\nOurs.\n=======\nTheirs.\n>>>>>>> upstream";
  expect(project.read(file)).toBe(pdf({ 2: marked, 18: "Later." }));
  expect(project.git("status", "--porcelain")).toBe("");
  await project.copy("rest").ok("update", "--exclude", "pdf");

  const half = pdf({ 2: "Ours.\n=======\nTheirs.", 18: "Later." });
  await project.write({ [file]: half }).fails("patch-conflict", "update");
  expect(project.read(file)).toBe(half);
  await project.write({ [file]: pdf({ 2: "Both.", 18: "Later." }).replaceAll("\n", "\r\n") }).ok("update");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Both.", 18: "Later." }));
  await project.ok("audit", "--strict", "--online");
  expectNoDebris(project);
});

test("a resolution is not used once upstream has changed that file again, and is not lost", async () => {
  const { project, publish } = await withPatchedPdf();
  publish({ "SKILL.md": pdf({ 2: "Theirs." }) });
  const [first] = conflictFiles(await project.fails("patch-conflict", "update"));
  project.write({ [first]: pdf({ 2: "Both." }) });
  publish({ "SKILL.md": pdf({ 2: "Theirs.", 18: "Later." }) });
  const message = await project.fails("patch-conflict", "update");
  expect(message).toContain(`is in ${first.replace("/SKILL.md", "")}`);
  project.write({ [conflictFiles(message)[0]]: pdf({ 2: "Theirs.", 18: "Later." }) });
  expect((await project.ok("update")).stderr).toContain("Nothing is left of your change");
  expect(project.read(first)).toBe(pdf({ 2: "Both." }));
});

test("conflicts of binary, deleted and added files are all named at once, and each can go either way", async () => {
  const binary = (byte) => Buffer.from([0, byte]);
  const { project, edit, publish } = await withPdf({ a: binary(1), b: "B\n", c: "C\n", e: binary(1) });
  await edit({ a: binary(2), b: "Ours", c: null, d: "Ours\n", e: binary(2) }).ok("patch", "pdf");
  publish({ a: binary(3), b: null, c: "Theirs\n", d: "Theirs\n", e: null });
  const message = await project.fails("patch-conflict", "update");
  expect(message.match(/pdf: .*/g)).toEqual([
    "pdf: a is binary, and differs on both sides",
    "pdf: b is changed in yours and deleted in upstream",
    "pdf: c is deleted in yours and changed in upstream",
    "pdf: d is added by both sides",
    "pdf: e is changed in yours and deleted in upstream",
  ]);
  const [a, b, c, d, e] = conflictFiles(message);
  fs.copyFileSync(project.at(`${a}.ours`), project.at(a));
  project.write({ [b]: "Ours\n", [c]: "", [e]: null });
  expect(conflictFiles(await project.fails("patch-conflict", "update"))).toEqual([d]);
  await project.write({ [d]: "Both\n" }).ok("update");
  expect(project.names(home)).toEqual(["SKILL.md", "a", "b", "d"]);
  expect(["a", "b", "d"].map((name) => project.read(`${home}/${name}`))).toEqual([
    "\0\x02",
    "Ours\n",
    "Both\n",
  ]);
});

test("a change follows a file that upstream moved, made executable or gave other line ends", async () => {
  const { project, edit, publish } = await withPdf({
    "old.md": "1\n",
    run: "1\n",
    tool: "1\n2\n",
    "dos.md": "1\n2\n3\n4\n",
  });
  await edit({
    "old.md": "Ours\n",
    run: "Ours\n",
    tool: executable("1\n2\n"),
    "dos.md": "Ours\n2\n3\n4\n",
  }).ok("patch", "pdf");
  publish({
    "old.md": null,
    "docs/new.md": "1\n",
    run: executable("1\n"),
    tool: "Theirs\n",
    "dos.md": "1\r\n2\r\n3\r\nTheirs\r\n",
  });
  expect((await project.json("update")).warnings).toEqual([]);
  const read = (name) => `${filesIn(project)[name][0]} ${project.read(`${home}/${name}`)}`;
  expect(["docs/new.md", "run", "tool", "dos.md"].map(read)).toEqual([
    "- Ours\n",
    "x Ours\n",
    "x Theirs\n",
    "- Ours\r\n2\r\n3\r\nTheirs\r\n",
  ]);
});

test("--lockfile-only merges in a bot's clone, and a later install follows", async () => {
  const { project, publish, dropCache } = await withPatchedPdf();
  project.commit({ ".gitignore": ".agents\n.claude\n" });
  publish({ "SKILL.md": pdf({ 4: "Theirs." }) });
  dropCache();
  const bot = project.clone("bot");
  await bot.ok("update", "--lockfile-only");
  expect(bot.git("diff", "--name-only").split("\n")).toEqual(["skillpm-lock.json", patchFile]);
  expect(bot.has(home)).toBe(false);
  const before = project.snapshot();
  bot.commit();
  project.git("pull", "-q", bot.path);
  await project.ok("install", "--frozen");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 4: "Theirs." }));
  await project.ok("rollback", "2");
  expect(project.snapshot()).toEqual(before);
});

test("a patch outlasts another ref, a folder that has moved on, and a source that lost its commit", async () => {
  const { project, up, publish, dropCache } = await withPatchedPdf();
  publish({ "SKILL.md": pdf({ 10: "Tagged." }) });
  up.git("tag", "v2");
  const tagged = project.copy("tagged");
  await tagged.ok("install", `${up.url}#v2`, "-s", "pdf");
  expect(tagged.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 10: "Tagged." }));

  up.write({ ".git": null }).git("init", "-q");
  publish({ "SKILL.md": pdf({ 18: "Anew." }) });
  dropCache();
  await project.wipe().ok("update");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 18: "Anew." }));

  const local = sandbox();
  await local.project.ok("install", local.folder("pdf", { "SKILL.md": pdf() }).path);
  await local.project.write({ [`${home}/SKILL.md`]: pdf({ 2: "Ours." }) }).ok("patch", "pdf");
  await local.project.ok("gc", "--keep", "0");
  local.folder("pdf", { "SKILL.md": pdf({ 4: "Theirs." }) });
  await local.project.ok("update");
  expect(local.project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 4: "Theirs." }));
});
