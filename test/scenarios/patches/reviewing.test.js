import { expect, test } from "vitest";
import { digestOf } from "../../../src/manifest/digest.js";
import { binaryLines } from "../../../src/manifest/patches/binary.js";
import { fileOf } from "../../../src/manifest/patches/contents.js";
import { writePatch } from "../../../src/manifest/patches/write.js";
import { sha256 } from "../../support/files.js";
import { home, patchFile, pdf, withPatchedPdf, withPdf } from "../../support/patches.js";

const markers = "<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> other";
const only = (text) => new Map([["SKILL.md", fileOf(Buffer.from(text), "644")]]);
const patchTo = (text) => writePatch(only(pdf()), only(text));
const asBinary = (text) =>
  `diff --git a/SKILL.md b/SKILL.md\n${binaryLines(Buffer.from(pdf()), Buffer.from(text))}`;

/** Writes a patch, its result and a lockfile that agrees with both, as `patch` would not. */
function forge(project, patch, result) {
  const files = [{ path: "SKILL.md", hash: sha256(result), mode: "644" }];
  project.write({ [patchFile]: patch, [`${home}/SKILL.md`]: result });
  project.editJson("skillpm-lock.json", ({ packages }) => {
    packages.pdf.patch = { hash: sha256(patch), digest: digestOf(files), files };
  });
}

test.each([
  ["patch-conflict", "markers of a git conflict", pdf({ 2: markers })],
  ["patch-conflict", "markers of a git conflict", pdf({ 2: "<<<<<<< HEAD" })],
  ["invalid-patch", "would not be text", pdf({ 2: "Unseen.\0" })],
])("a patch file is not taken up (%s: %s)", async (code, words, result) => {
  const { project, edit } = await withPdf();
  expect(await project.write({ [patchFile]: patchTo(result) }).fails(code, "install")).toContain(words);
  await project.fails(code, "install", "--dry-run");
  project.write({ [patchFile]: null });
  expect(await edit({ "SKILL.md": result }).fails(code, "patch", "pdf")).toContain(words);
});

test("markers that were published may stay, or move with their file", async () => {
  const { project, edit } = await withPdf({ "a.md": `${markers}\n`, "b.md": `${markers}\n` });
  const edits = { "a.md": `Title\n=======\n${markers}\n`, "b.md": null, "c.md": `${markers}\n` };
  await edit(edits).ok("patch", "pdf");
  expect(project.pins().pdf.patch.files.map(({ path }) => path)).toEqual(["a.md", "c.md"]);
  await project.ok("audit", "--strict");
});

test("a change to text that is given as binary data is rewritten when it is taken up", async () => {
  const { project } = await withPdf();
  await project.write({ [patchFile]: `Why.\n${asBinary(pdf({ 2: "Unseen." }))}` }).ok("install");
  expect(project.read(patchFile)).toBe(`Why.\n${patchTo(pdf({ 2: "Unseen." }))}`);
  await project.ok("audit", "--strict");
});

test.each([
  ["markers", "adds the markers", patchTo, pdf({ 2: markers })],
  ["text as binary data", "hides its change", asBinary, pdf({ 2: "Unseen." })],
  ["the same text as binary data", "hides its change", asBinary, pdf({ 2: "Ours." })],
  ["text with a stray byte", "hides its change", asBinary, pdf({ 2: "Unseen.\0" })],
])("a lockfile cannot vouch for %s", async (_, words, write, result) => {
  const { project } = await withPatchedPdf();
  forge(project, write(result), result);
  project.commit();
  for (const one of [project.clone("clone"), project.clone("bare").wipe(), project])
    expect(await one.fails("patch-mismatch", "install", "--frozen")).toContain(words);
  expect(await project.findings()).toContain(`patch-mismatch ${patchFile}`);
  await project.ok("patch", "--drop", "pdf");
  await project.ok("audit", "--strict");
});

test("the output of `git format-patch` is a patch file, with one commit or several", async () => {
  const { project, up, publish } = await withPdf({ "list.md": "One.\n- \n" });
  publish({ "SKILL.md": pdf({ 2: "Sent." }), "list.md": "One.\n" });
  publish({ "logo.bin": Buffer.from([0, 1]) });
  for (const flags of [["-1"], ["-2", "--no-signature"], ["-2"]]) {
    const text = `${up.git("format-patch", "--stdout", "--relative=pdf", ...flags)}\n\n`;
    await project.write({ [patchFile]: text }).ok("install");
    expect([project.read(patchFile), project.read(`${home}/logo.bin`)]).toEqual([text, "\0\x01"]);
  }
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Sent." }));
  expect(project.read(`${home}/list.md`)).toBe("One.\n");
  await project.ok("audit", "--strict");
});

test("`patch` names the files that it adds, once", async () => {
  const { project, edit } = await withPdf({ "docs/a.md": "A.\n" });
  edit({ ".SKILL.md.swp": "\0", "docs/a.md.orig": "A.\n", ".venv/bin/x": "x\n", ".venv/lib/y": "y\n" });
  const added = async () =>
    (await project.json("patch", "pdf")).warnings.find(({ code }) => code === "patch-adds");
  expect((await added()).message.split("\n  ").slice(1)).toEqual([
    ".SKILL.md.swp",
    ".venv/ (2 files)",
    "docs/a.md.orig",
  ]);
  edit({ "docs/a.md.orig": "B.\n" });
  expect(await added()).toBeUndefined();
});
