import { expect, test } from "vitest";
import { conflictFiles, home, patchFile, pdf, withPatchedPdf, withPdf } from "../../support/patches.js";

const ignoring = { ".gitignore": ".agents\n.claude\n" };
const folders = [
  ["ignored", ignoring],
  ["committed", {}],
];
const versions = [{ 4: "One." }, { 4: "Two." }];

/** A merge in which each side has made these edits and, with `updates`, has pinned a version of its own. */
async function merging(files, [ours, theirs], { updates = [], start = withPdf } = {}) {
  const { project, edit, publish } = await start();
  project.commit(files);
  const mate = project.clone("mate");
  await mate.ok("install");
  for (const [one, edits, version] of [
    [project, ours, updates[0]],
    [mate, theirs, updates[1]],
  ]) {
    await edit({ "SKILL.md": pdf(edits) }, one).ok("patch", "pdf");
    if (version) {
      publish({ "SKILL.md": pdf(version) });
      await one.ok("update");
    }
    one.commit();
  }
  expect(() => project.git("pull", "-q", "--no-rebase", mate.path)).toThrow("Command failed");
  return project;
}

test.each(folders)("choosing a side's version keeps both patches, in %s folders", async (_, files) => {
  const project = await merging(files, [{ 2: "Ours." }, { 18: "Mate." }], { updates: versions });
  const other = project.copy("other");
  await project.ok("install", "--theirs", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 4: "Two.", 18: "Mate." }));
  await project.ok("audit", "--strict", "--online");
  await other.ok("install", "--ours", "pdf");
  expect(other.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Ours.", 4: "One.", 18: "Mate." }));
});

test("an edit that one side took back stays out, though its patch was for an older version", async () => {
  const sides = [{ 10: "Ours." }, { 2: "Ours.", 18: "Mate." }];
  const project = await merging(ignoring, sides, { updates: versions, start: withPatchedPdf });
  await project.ok("install", "--theirs", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 4: "Two.", 10: "Ours.", 18: "Mate." }));
});

test("two patches for different versions are merged, though git joined their files without a conflict", async () => {
  const start = async () => {
    const box = await withPdf();
    await box.edit({ "SKILL.md": pdf({ 2: "Old.", 18: "Old." }) }).ok("patch", "pdf");
    return box;
  };
  const sides = [
    { 2: "Old.", 18: "Ours." },
    { 2: "Mate.", 18: "Old." },
  ];
  const project = await merging(ignoring, sides, { updates: [{ 16: "One." }, { 4: "Two." }], start });
  expect(project.read(patchFile)).not.toContain("<<<<<<<");
  await project.ok("install", "--theirs", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Mate.", 4: "Two.", 18: "Ours." }));
  await project.ok("audit", "--strict", "--online");
});

test("where the patches themselves conflict, the chosen one is kept and the other is saved", async () => {
  const project = await merging(ignoring, [{ 2: "Ours." }, { 2: "Mate." }], { updates: versions });
  const { warnings, saved } = await project.json("install", "--theirs", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Mate.", 4: "Two." }));
  expect(warnings.find(({ code }) => code === "patch-dropped").message).toContain("only theirs is kept");
  expect(project.read(saved.find(({ path }) => path === patchFile).savedAs)).toContain("+Ours.");
});

test.each(folders)("`patch --drop` works in a merge that a patch stops, in %s folders", async (_, files) => {
  const project = await merging(files, [{ 2: "Ours." }, { 2: "Mate." }]);
  expect(await project.fails("patch-conflict", "install")).toContain("`skillpm patch --drop pdf`");
  const text = project.read(patchFile);
  await project.ok("patch", "--drop", "pdf", "--dry-run");
  const { saved } = await project.json("patch", "--drop", "pdf");
  expect(project.read(saved[0].savedAs)).toBe(text);
  await project.ok("install");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf());
  await project.ok("audit", "--strict");
});

test.each([
  ["no lockfile", { "skillpm-lock.json": null }, false],
  ["no project", { "skillpm-lock.json": null, "skillpm.json": null }, true],
  ["a project that lacks the package", { "skillpm-lock.json": null, "skillpm.json": "{}\n" }, true],
])("`patch --drop` sets aside a patch that does not apply, with %s", async (_, files, namesSource) => {
  const { project, publish, up } = await withPatchedPdf();
  const text = project.read(patchFile);
  publish({ "SKILL.md": pdf({ 2: "Theirs." }) });
  project.commit(ignoring);
  const line = ["install", ...(namesSource ? [up.url, "-s", "pdf", "-a", "codex"] : [])];
  for (const one of [project.clone("clone"), project]) {
    one.write(files);
    expect(await one.fails("invalid-patch", ...line)).toContain("`skillpm patch --drop pdf`");
    const { saved } = await one.json("patch", "--drop", "pdf");
    expect(one.read(saved[0].savedAs)).toBe(text);
    expect([one.has("skillpm.json"), one.has("skillpm-lock.json")]).toEqual([
      files["skillpm.json"] !== null,
      false,
    ]);
    await one.ok(...line);
    expect(one.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Theirs." }));
  }
});

test("in committed folders, an edit that gives the files of an earlier pin is recorded", async () => {
  const { project, edit, publish } = await withPdf();
  project.commit();
  publish({ "SKILL.md": pdf({ 5: "Bad." }) });
  await project.ok("update");
  project.commit();
  await edit({ "SKILL.md": pdf() }).ok("patch", "pdf");
  expect(project.read(patchFile)).toContain("\n-Bad.\n+Step 5.\n");
  project.commit();
  await edit({ "SKILL.md": pdf({ 18: "More." }) }).ok("patch", "pdf");
  project.commit();
  await edit({ "SKILL.md": pdf() }).ok("patch", "pdf");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf());
  project.commit();
  await edit({ "SKILL.md": pdf({ 5: "Bad." }) }).ok("patch", "pdf");
  expect([project.read(`${home}/SKILL.md`), project.has(patchFile)]).toEqual([pdf({ 5: "Bad." }), false]);
});

/** An update that conflicts in SKILL.md and in `ref.md`. */
async function withTwoConflicts() {
  const box = await withPatchedPdf({ "ref.md": "Old.\n" });
  await box.edit({ "ref.md": "Ours.\n" }).ok("patch", "pdf");
  box.publish({ "SKILL.md": pdf({ 2: "Theirs." }), "ref.md": "Theirs.\n" });
  const copies = async () => conflictFiles(await box.project.fails("patch-conflict", "update"));
  return { ...box, copies };
}

test("a deleted copy of a file that both sides have is written again", async () => {
  const { project, copies } = await withTwoConflicts();
  const [main, ref] = await copies();
  const marked = project.read(ref);
  project.write({ [main]: pdf({ 2: "Both." }), [ref]: null });
  expect(await copies()).toEqual([ref]);
  expect(project.read(ref)).toBe(marked);
});

test("a resolution lasts while another file changes, and `gc` deletes only copies without edits", async () => {
  const { project, publish, copies } = await withTwoConflicts();
  const [main, first] = await copies();
  project.write({ [main]: pdf({ 2: "Both." }) });
  publish({ "ref.md": "Later.\n" });
  const [second, ...rest] = await copies();
  expect([second === first, rest]).toEqual([false, []]);
  await project.ok("gc", "--dry-run");
  expect(project.has(first)).toBe(true);
  await project.ok("gc");
  expect([main, first, second].map((copy) => project.has(copy))).toEqual([true, false, false]);
  expect(await copies()).toEqual([second]);
  await project.write({ [second]: "Both.\n" }).ok("update");
  expect(project.read(`${home}/SKILL.md`)).toBe(pdf({ 2: "Both." }));
  expect(project.has(".skillpm/conflicts")).toBe(false);
});

test("the hint for a resolution that cannot be taken names its copy", async () => {
  const { project, copies } = await withTwoConflicts();
  const [main, ref] = await copies();
  project.write({ [main]: pdf({}, "other"), [ref]: "Both.\n" });
  expect(await project.fails("invalid-patch", "update")).toContain(`in your resolution, ${main}`);
});

test.each([
  ["notes", "notes/x.md", "mine", ["SKILL.md", "mine", "notes"]],
  ["notes/x.md", "notes", null, ["SKILL.md", "notes"]],
  ["NOTES.md", "notes.md", "notes.md", ["SKILL.md", "notes.md"]],
  ["Docs/a.md", "docs/b.md", "a.md", ["SKILL.md", "a.md", "docs"]],
])("our %s against their %s is a conflict that can be resolved", async (ours, theirs, renamed, names) => {
  const { project, edit, publish } = await withPatchedPdf();
  await edit({ [ours]: "Ours.\n" }).ok("patch", "pdf");
  publish({ [theirs]: "Theirs.\n" });
  expect(await project.json("diff")).toMatchObject({
    packages: [{ files: [{ path: theirs }] }],
    warnings: [{ code: "patch-conflict" }],
  });
  const message = await project.fails("patch-conflict", "update");
  expect(message).toContain(`pdf: ${ours} in yours clashes with ${theirs} in upstream`);
  expect(await project.fails("patch-conflict", "update")).toBe(message);
  const [copy] = conflictFiles(message);
  const moved = renamed && { [copy.slice(0, -ours.length) + renamed]: project.read(copy) };
  await project
    .write({ [copy]: null })
    .write(moved ?? {})
    .ok("update");
  expect(project.names(home)).toEqual(names);
  expect(project.read(`${home}/${renamed ?? theirs}`)).toBe(renamed ? "Ours.\n" : "Theirs.\n");
  await project.ok("audit", "--strict");
});
