import fs from "node:fs";
import { expect, test } from "vitest";
import { link, sha256 } from "../../support/files.js";
import {
  conflictFiles,
  filesIn,
  home,
  patchFile,
  pdf,
  withPatchedPdf,
  withPdf,
} from "../../support/patches.js";

const ignoring = { ".gitignore": ".agents\n.claude\n" };

test("a clone gets the patched bytes from the source, or offline from committed folders", async () => {
  const { project, dropCache, folder } = await withPatchedPdf();
  project.commit();
  dropCache();
  const bare = project.clone("bare").wipe();
  await bare.fails("offline", "install", "--frozen", "--offline");
  await bare.ok("install", "--frozen");
  expect(filesIn(bare)).toEqual(filesIn(project));
  await bare.ok("audit", "--strict", "--online");

  folder(".", { up: null });
  dropCache();
  const whole = project.clone("whole");
  await whole.ok("audit", "--strict");
  await whole.ok("install", "--frozen", "--offline");
  expect(whole.git("status", "--porcelain")).toBe("");
  await whole.ok("patch", "--drop", "pdf", "--offline");
  expect(whole.read(`${home}/SKILL.md`)).toBe(pdf());
});

test("a patch file that differs from the lockfile fails the gate, and a plain install takes it up", async () => {
  const { project } = await withPatchedPdf();
  const text = project.read(patchFile);
  for (const [next, line, code] of [
    [text.replace("Ours", "Hand"), "Hand.", "patch-taken-up"],
    [null, "Step 2.", "patch-dropped"],
    [text, "Ours.", "patch-taken-up"],
  ]) {
    project.write({ [patchFile]: next });
    expect(await project.findings()).toEqual([`patch-mismatch ${patchFile}`]);
    await project.fails("patch-mismatch", "install", "--frozen");
    expect((await project.json("install")).warnings).toContainEqual(expect.objectContaining({ code }));
    expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: line }));
    expect(project.has(patchFile) ? project.read(patchFile) : null).toBe(next);
    await project.ok("audit", "--strict");
  }
  project.write({ [patchFile]: text.replace("Step 3", "Step three") });
  expect(await project.fails("invalid-patch", "install")).toContain("SKILL.md is not as the patch expects");
});

test("`patch` joins a patch file's own change with an edit in place, and writes a lost file again", async () => {
  const { project, edit } = await withPatchedPdf();
  project.write({ [patchFile]: project.read(patchFile).replace("Ours", "Hand") });
  await edit({ "SKILL.md": pdf({ 2: "Ours.", 18: "More." }) }).fails("local-changes", "install");
  await project.ok("patch", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Hand.", 18: "More." }));
  const patched = project.snapshot();
  await project.write({ [patchFile]: null }).ok("patch", "pdf");
  expect(project.snapshot()).toEqual(patched);
});

test("a byte-order mark, CRLF or a lost last newline leave a patch file the same patch", async () => {
  const { project } = await withPatchedPdf();
  const text = project.read(patchFile);
  for (const saved of [`\ufeff${text}`, text.replaceAll("\n", "\r\n"), text.slice(0, -1)]) {
    await project
      .write({ [patchFile]: saved })
      .wipe()
      .ok("install", "--frozen");
    expect(await project.findings()).toEqual([]);
  }
});

test.each([
  ["LF", "\n"],
  ["CRLF", "\r\n"],
])("with core.autocrlf, the patch of a file with %s goes to a teammate and comes back", async (_, end) => {
  const { project, edit } = await withPdf({ "data.txt": `a${end}b${end}` });
  await edit({ "data.txt": `a${end}B${end}` }).ok("patch", "pdf");
  project.commit(ignoring);
  const windows = project.clone("windows", "-c", "core.autocrlf=true");
  await windows.ok("install", "--frozen");
  await windows.ok("audit", "--strict");
  await edit({ "data.txt": "A\r\nB\r\n" }, windows).ok("patch", "pdf");
  windows.commit();
  project.git("pull", "-q", windows.path);
  await project.ok("install", "--frozen");
  expect(project.read(`${home}/data.txt`)).toBe(`A${end}B${end}`);
  await project.ok("patch", "--drop", "pdf");
  expect(project.names("skillpm-patches")).toEqual([]);
});

test("in committed folders that git converted, only the edited lines go into the patch", async () => {
  const { project, edit } = await withPdf({ "other.md": "Other.\n" });
  project.commit();
  const windows = project.clone("windows", "-c", "core.autocrlf=true");
  const converted = pdf({ 2: "Ours." }).replaceAll("\n", "\r\n");
  await edit({ "SKILL.md": `${converted}End.\n`, "new.md": "New.\r\n" }, windows).ok("patch", "pdf");
  await edit({ "SKILL.md": `${pdf({ 2: "Ours." })}End.\n`, "new.md": "New.\n" }).ok("patch", "pdf");
  expect(windows.read(patchFile)).toBe(project.read(patchFile));
  await windows.ok("audit", "--strict");
  project.commit();
  await project.clone("again", "-c", "core.autocrlf=true").ok("install", "--frozen", "--offline");
});

test("edits that were made before a pull are merged into the pin that it brought", async () => {
  const { project, edit, publish } = await withPdf();
  project.commit(ignoring);
  const mate = project.clone("mate");
  await mate.ok("install");
  publish({ "SKILL.md": pdf({ 18: "Theirs." }) });
  await project.ok("update");
  await edit({ "SKILL.md": pdf({ 10: "Team.", 18: "Theirs." }) }).ok("patch", "pdf");
  project.commit();
  edit({ "SKILL.md": pdf({ 2: "Mine." }) }, mate).git("pull", "-q");
  expect(await mate.fails("local-changes", "install")).toContain("skillpm patch pdf");
  await mate.ok("patch", "pdf");
  expect(mate.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Mine.", 10: "Team.", 18: "Theirs." }));
  await mate.ok("audit", "--strict");
});

test.each([
  ["other lines", { 18: "Mate." }, undefined],
  ["the same line", { 2: "Mate." }, { 2: "Both." }],
])("a git conflict in a patch file is merged, when the two patched %s", async (_, theirs, resolution) => {
  const { project, edit } = await withPdf();
  project.commit(ignoring);
  const mate = project.clone("mate");
  await mate.ok("install");
  await edit({ "SKILL.md": pdf(theirs) }, mate).ok("patch", "pdf");
  await edit({ "SKILL.md": pdf({ 2: "Ours." }) }).ok("patch", "pdf");
  for (const one of [project, mate]) one.commit();
  expect(() => project.git("pull", "-q", "--no-rebase", mate.path)).toThrow("Command failed");
  expect(project.read(patchFile)).toContain("<<<<<<<");
  if (resolution)
    project.write({ [conflictFiles(await project.fails("patch-conflict", "install"))[0]]: pdf(resolution) });
  await project.ok("install");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf(resolution ?? { 2: "Ours.", ...theirs }));
  expect(project.read(patchFile)).not.toContain("<<<<<<<");
  await project.ok("audit", "--strict");
});

test.each([
  ["ignored", ignoring],
  ["committed", {}],
])("one branch patches and the other updates, and install joins them in %s folders", async (_, files) => {
  const { project, edit, publish } = await withPdf();
  project.commit(files);
  const mate = project.clone("mate");
  publish({ "SKILL.md": pdf({ 4: "Theirs." }) });
  await mate.ok("update");
  await edit({ "SKILL.md": pdf({ 2: "Ours." }) }).ok("patch", "pdf");
  for (const one of [project, mate]) one.commit();
  expect(() => project.git("pull", "-q", "--no-rebase", mate.path)).toThrow("Command failed");
  await project.ok("install");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 4: "Theirs." }));
  await project.ok("audit", "--strict", "--online");
});

test("committed files of an earlier pin are not recorded as a patch that undoes the update", async () => {
  const { project, publish } = await withPdf();
  project.commit();
  publish({ "SKILL.md": pdf({ 4: "Theirs." }) });
  await project.ok("update", "--lockfile-only");
  project.commit();
  const clone = project.clone("clone");
  await clone.ok("patch", "pdf");
  expect([clone.read(`${home}/SKILL.md`), clone.has(patchFile)]).toEqual([pdf({ 4: "Theirs." }), false]);
});

test("the team's patch is not for a personal package or a link that has its name", async () => {
  const { project, folder, publish } = await withPatchedPdf();
  project.commit(ignoring);
  await project.ok("install", folder("mine", { "SKILL.md": pdf({}, "mine") }).path, "--personal");
  expect(await project.fails("usage", "patch", "mine")).toContain("personal");
  await project.ok(
    "install",
    folder("pdf", { "SKILL.md": pdf({ 9: "Linked." }) }).path,
    "--link",
    "--personal",
  );
  expect(await project.fails("usage", "patch", "pdf")).toContain("live link");
  await project.ok("audit", "--strict");
  expect(project.git("status", "--porcelain")).toBe("");
  publish({ "SKILL.md": pdf({ 4: "Theirs." }) });
  await project.ok("update");
  await project.ok("remove", "--personal", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 4: "Theirs." }));
});

test("committed files that the patch file does not give are found out, though every hash agrees", async () => {
  const { project, edit } = await withPatchedPdf();
  const innocent = project.read(patchFile);
  await edit({ "SKILL.md": pdf({ 2: "Ours.", 18: "Unseen." }) }).ok("patch", "pdf");
  project.write({ [patchFile]: innocent });
  project.editJson("skillpm-lock.json", ({ packages }) => (packages.pdf.patch.hash = sha256(innocent)));
  project.commit();
  const clone = project.clone("clone");
  expect(await clone.findings()).toEqual([`patch-mismatch ${patchFile}`]);
  for (const flags of [["--frozen"], []]) await clone.fails("patch-mismatch", "install", ...flags);
  await clone.copy("bare").wipe().fails("patch-mismatch", "install", "--frozen");
  await clone.ok("patch", "pdf");
  expect(clone.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours." }));
});

test("a repository's patch reaches nothing outside its package", async () => {
  const { project, folder } = await withPatchedPdf();
  const outside = folder("outside", { "pdf.patch": project.read(patchFile) });
  const before = outside.snapshot();
  const escaping = "--- /dev/null\n+++ b/../../../../outside/x\n@@ -0,0 +1 @@\n+x\n";
  await project
    .copy("path")
    .write({ [patchFile]: escaping })
    .fails("unsafe-path", "install");
  for (const [at, links] of [
    { [patchFile]: link("../../outside/pdf.patch") },
    { "skillpm-patches": link("../outside") },
  ].entries()) {
    const linked = project.copy(`link-${at}`).write(links);
    for (const line of ["install", "patch pdf", "patch --drop pdf"])
      await linked.fails("unsafe-path", ...line.split(" "));
    expect(await linked.findings()).toEqual([`patch-mismatch ${patchFile}`]);
    await linked.ok("remove", "pdf");
  }
  const forged = project.copy("lock");
  forged.editJson("skillpm-lock.json", ({ packages }) => (packages.pdf.patch.files[0].path = "../x"));
  expect(await forged.fails("invalid-file", "install")).toContain('".." segment');
  fs.truncateSync(project.at(patchFile), 65 * 1024 * 1024);
  expect((await project.run("install")).text).toContain("over the limit of 64 MiB");
  expect(outside.snapshot()).toEqual(before);
});
