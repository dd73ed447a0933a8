import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { licenceNotices } from "../../scripts/licences.js";
import { writeFiles } from "../support/files.js";

const library = (name, files) =>
  Object.fromEntries(
    Object.entries({
      "package.json": JSON.stringify({ name, version: "1.0.0", license: "MIT" }),
      ...files,
    }).map(([file, text]) => [`node_modules/${name}/${file}`, text]),
  );

function noticesOfOuter(files, bundled = "index.js") {
  const root = writeFiles(fs.mkdtempSync(join(tmpdir(), "skillpm-test-")), files);
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return licenceNotices(["src/own.ts", `${root}/node_modules/outer/${bundled}`], `${root}/node_modules`);
}

const bundle = "//#region ../node_modules/.pnpm/inner@2.0.0/node_modules/inner/lib/a.js\n";

test("a library that another has bundled into itself gets its own notice", () => {
  const files = {
    ...library("outer", { "index.js": bundle, LICENSE: "Outer terms.\n", NOTICE: "Outer notice.\n" }),
    ...library("inner", { "licence.md": "Inner terms.\n" }),
  };
  expect(noticesOfOuter(files).split(/\n-+\n\n/)).toEqual([
    "inner, as part of outer 1.0.0 (MIT)\n\nInner terms.\n",
    "outer 1.0.0 (MIT)\n\nOuter terms.\n\nOuter notice.\n",
  ]);
});

test("the notices of code that a library took from others are kept", () => {
  const credit = "/*! other. MIT License. Ann */";
  const files = library("outer", {
    "lib/taken/a.js": `${credit}\n/*! Not a notice. */`,
    "lib/taken/LICENSE": "Taken terms.\r\n",
    "lib/unused/LICENSE": "Unused terms.",
    "license.js": "code()",
    LICENSE: "Outer terms.",
  });
  expect(noticesOfOuter(files, "lib/taken/a.js")).toBe(
    `outer 1.0.0 (MIT)\n\nOuter terms.\n\nFor lib/taken:\n\nTaken terms.\n\n${credit}\n`,
  );
});

test.each([
  ["no licence file", { "index.js": "" }, "has no licence text"],
  ["an empty licence file", { "index.js": "", LICENSE: " \n" }, "has no licence text"],
  ["an inner library that is not installed", { "index.js": bundle, LICENSE: "Terms." }, "contains inner"],
  [
    "an inner library that only a source map names",
    { "index.js": "", "index.js.map": '{"sources":["../node_modules/@a/inner/a.js"]}', LICENSE: "Terms." },
    "contains @a/inner",
  ],
])("%s fails the build", (_case, files, message) => {
  expect(() => noticesOfOuter(library("outer", files))).toThrow(message);
});
