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

function noticesOfOuter(files) {
  const root = writeFiles(fs.mkdtempSync(join(tmpdir(), "skillpm-test-")), files);
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return licenceNotices(["src/own.ts", `${root}/node_modules/outer/index.js`], `${root}/node_modules`);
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

test.each([
  ["no licence file", { "index.js": "" }, "has no licence text"],
  ["an empty licence file", { "index.js": "", LICENSE: " \n" }, "has no licence text"],
  ["an inner library that is not installed", { "index.js": bundle, LICENSE: "Terms." }, "contains inner"],
])("%s fails the build", (_case, files, message) => {
  expect(() => noticesOfOuter(library("outer", files))).toThrow(message);
});
