import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatch, revertPatch } from "../../src/manifest/patches/apply.js";
import { bytesFrom } from "../../src/manifest/patches/binary.js";
import { fileOf, listOf, writeContents } from "../../src/manifest/patches/contents.js";
import { writePatch } from "../../src/manifest/patches/write.js";
import { snapshot } from "../support/files.js";
import { sandbox } from "../support/sandbox.js";

const contents = (files) =>
  new Map(Object.entries(files).map(([path, text]) => [path, fileOf(Buffer.from(text), "644")]));
const textsOf = (files) =>
  Object.fromEntries([...files].map(([path, file]) => [path, file.read().toString()]));

// Each of these is something that a patch's own syntax, or a line end, could be mistaken for.
const piece = fc.constantFrom(
  "a\n",
  "a\n",
  "b\n",
  "\n",
  "c\r\n",
  "\r",
  "é",
  "\ufeff",
  "\u2028",
  " ",
  "-- \n",
  "- ",
  "-- a/x\n",
  "++ b/x\n",
  "@@ -1 +1 @@\n",
  "diff --git a/x b/x\n",
  "\\ No newline at end of file\n",
  "GIT binary patch\n",
  "=======\n",
);
const bytes = fc.oneof(
  { weight: 4, arbitrary: fc.array(piece, { maxLength: 24 }).map((pieces) => Buffer.from(pieces.join(""))) },
  { weight: 1, arbitrary: fc.uint8Array({ maxLength: 200, size: "max" }).map((array) => Buffer.from(array)) },
);
const path = fc.constantFrom(
  "SKILL.md",
  "a/b",
  "with space.md",
  " lead",
  "x b/y",
  "é 日本.md",
  "-n",
  "it's #1",
  "dev/null",
);
const file = fc.tuple(bytes, fc.constantFrom("644", "755")).map(([data, mode]) => fileOf(data, mode));
const packageFiles = fc.array(fc.tuple(path, file), { maxLength: 8 }).map((entries) => new Map(entries));
const filesOnly = (folder) => Object.entries(snapshot(folder)).filter(([, what]) => what !== "folder");

test("a patch leads from any files to any others, and back", () => {
  const property = fc.property(packageFiles, packageFiles, (before, after) => {
    const text = writePatch(before, after);
    expect(listOf(applyPatch("p", text, before))).toEqual(listOf(after));
    expect(listOf(revertPatch("p", text, after))).toEqual(listOf(before));
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

test("git applies the patches that skillpm writes, and skillpm those that git writes", () => {
  const { repo, folder } = sandbox();
  const pairs = fc.sample(fc.tuple(packageFiles, packageFiles), { seed: 5, numRuns: 40 });
  const large = randomBytes(20_000);
  const lines = (word) => Array.from({ length: 1200 }, (_, at) => `${word} ${at}`).join("\n");
  pairs.push([
    contents({
      delta: Buffer.concat([Buffer.alloc(1), large]),
      moved: lines("same"),
      rewritten: lines("old"),
    }),
    contents({
      delta: Buffer.concat([Buffer.alloc(9), large]),
      there: `${lines("same")}!`,
      rewritten: lines("new"),
    }),
  ]);
  const [before, after] = [0, 1].map(
    (side) =>
      new Map(pairs.flatMap((pair, at) => [...pair[side]].map(([name, one]) => [`${at}/${name}`, one]))),
  );
  const [work, wanted] = [repo("work"), folder("wanted")];
  writeContents(before, work.path);
  writeContents(after, wanted.path);
  work.commit();
  work.gitWith(writePatch(before, after), "apply", "--whitespace=nowarn");
  expect(filesOnly(work.path)).toEqual(filesOnly(wanted.path));

  // Git writes text in any encoding as it is, which a patch file cannot hold.
  const binary = [...before, ...after].filter(
    ([, one]) => !Buffer.from(one.read().toString()).equals(one.read()),
  );
  const pattern = (name) => name.replaceAll(" ", "[[:space:]]");
  work
    .write({ ".git/info/attributes": binary.map(([name]) => `${pattern(name)} binary\n`).join("") })
    .git("add", "-A");
  work.git("diff", "--cached", "--binary", "--find-renames=90%", `--output=${wanted.at("by-git")}`);
  const byGit = fs.readFileSync(wanted.at("by-git"), "utf8");
  expect(byGit).toMatch(/^delta \d+$.*^rename from 40\/moved$/ms);
  expect(listOf(applyPatch("p", byGit, before))).toEqual(listOf(after));
  expect(listOf(revertPatch("p", byGit, after))).toEqual(listOf(before));
});

const header = "diff --git a/f b/f\n--- a/f\n+++ b/f\n";
const adding = (name, mode = "100644") =>
  `diff --git a/${name} b/${name}\nnew file mode ${mode}\n--- /dev/null\n+++ b/${name}\n@@ -0,0 +1 @@\n+x\n`;

test.each([
  ["a note above it", `Why:\n- a reason\n\n${header}@@ -2 +2 @@\n-b\n+B\n`, "a\nb\nc\n", "a\nB\nc\n"],
  ["no git header", "--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+B\n", "a\nb\nc\n", "a\nB\nc\n"],
  ["a hunk that has moved", `${header}@@ -90,2 +90,2 @@\n a\n-b\n+B\n`, "z\na\nb\nc\n", "z\na\nB\nc\n"],
  ["the nearer of two places", `${header}@@ -4 +4 @@\n-b\n+B\n`, "b\na\nb\n", "b\na\nB\n"],
  ["an empty line that lost its space", `${header}@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n`, "a\n\nb\n", "a\n\nB\n"],
  ["lines that lost their CRs", `${header}@@ -1,2 +1,2 @@\n a\n-b\n+B\n`, "a\r\nb\r\n", "a\r\nB\r\n"],
])("a patch that somebody wrote applies with %s", (_, text, before, after) => {
  expect(textsOf(applyPatch("p", text, contents({ f: before })))).toEqual({ f: after });
});

test.each([
  ["unsafe-path", '".." segment', adding("../other/SKILL.md")],
  ["unsafe-path", "absolute", "--- /dev/null\n+++ /etc/x\n@@ -0,0 +1 @@\n+x\n"],
  ["unsafe-path", ".git segment", adding(".git/hooks/x")],
  ["unsafe-path", "backslash", adding("..\\x")],
  ["unsafe-path", "120000", adding("link", "120000")],
  ["unsafe-path", "160000", adding("module", "160000")],
  ["unsafe-path", '".." segment', "diff --git a/f b/g\nrename from f\nrename to ../g\n"],
  ["unsafe-path", '".." segment', "diff --git a/g b/g\nrename from ../../secret\nrename to g\n"],
  ["invalid-patch", "copies", "diff --git a/f b/g\ncopy from f\ncopy to g\n"],
  ["invalid-patch", "differ only in case", adding("F")],
  ["invalid-patch", "occurs twice", adding("f/below")],
  ["invalid-patch", "already", adding("f")],
  ["invalid-patch", "does not name one file", "diff --git a/f b/f\n--- a/f\n+++ b/g\n@@ -1 +1 @@\n-a\n+b\n"],
  ["invalid-patch", "not as the patch expects", `${header}@@ -1 +1 @@\n-z\n+b\n`],
  ["invalid-patch", "not as the patch expects", "diff --git a/f b/f\ndeleted file mode 100644\n"],
  ["invalid-patch", "more lines", `${header}@@ -1 +1 @@\n-a\n+b\n+c\n`],
  ["invalid-patch", "no hunk", `${header}@@ -1 +1 @@\n-a\n+b\n\n+Looks added.\n`],
  ["invalid-patch", "cannot be read", `${header}@@ -1,9 +1,9 @@\n-a\n`],
  ["invalid-patch", "cannot be read", `${header}@@ nonsense @@\n-a\n+b\n`],
  ["invalid-patch", "without the name", "@@ -1 +1 @@\n-a\n+b\n"],
  ["invalid-patch", "--binary", "diff --git a/f b/f\nBinary files a/f and b/f differ\n"],
  ["invalid-patch", "damaged", "diff --git a/f b/f\nGIT binary patch\nliteral 1\nA\n\n"],
  [
    "invalid-patch",
    "not as the patch expects",
    writePatch(contents({ f: "\0other" }), contents({ f: "\0new" })),
  ],
])("a patch is refused as %s: %s", (code, words, text) => {
  expect(() => applyPatch("p", text, contents({ f: "a\n" }))).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(words) }),
  );
});

test("binary data cannot grow beyond the size that it states, or the room that is left", () => {
  const deflated = deflateSync(Buffer.alloc(1000));
  const from = (size, room) => bytesFrom({ isDelta: false, size, deflated }, Buffer.alloc(0), room)?.length;
  expect([from(1000, 1000), from(1000, 999), from(10, 1000)]).toEqual([1000, undefined, undefined]);
});
