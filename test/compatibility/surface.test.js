// The names that programs may rely on. surface.txt has today's, and `npx vitest run surface -u` rewrites it, so
// that a new name shows in review. releases/<version>.txt is that file as it was released, and is never edited.
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as library from "../../dist/index.js";
import { createProgram } from "../../src/cli/program.js";
import { auditRules } from "../../src/manifest/audit-rules.js";
import { errorCodes } from "../../src/platform/errors.js";

function linesOf(command) {
  const choices = ({ argChoices = [] }) => argChoices;
  const parts = [
    "",
    ...command.aliases().map((alias) => ` alias ${alias}`),
    ...command.registeredArguments.flatMap((one) => [
      ` argument ${one.required ? "required" : "optional"}${one.variadic ? " list" : ""}`,
      ...choices(one).map((choice) => ` argument ${choice}`),
    ]),
    ...command.options.flatMap((one) => [
      ...[one.short, one.long]
        .filter(Boolean)
        .map((flag) => ` ${flag}${one.variadic ? " <list>" : one.required ? " <value>" : ""}`),
      ...choices(one).map((choice) => ` ${one.long} ${choice}`),
    ]),
  ];
  return parts.map((part) => `command ${command.name()}${part}`);
}

const surface = [
  ...Object.entries(library).map(([name, value]) => `export ${typeof value} ${name}`),
  ...createProgram("").commands.flatMap(linesOf),
  ...Object.keys(errorCodes).map((code) => `error ${code}`),
  ...Object.entries(auditRules).map(([id, { severity }]) => `rule ${id} ${severity}`),
].toSorted();

test("the library's exports, the commands and their flags, the error codes and the audit's rules are pinned", async () => {
  await expect(`${surface.join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});

const releases = join(import.meta.dirname, "releases");
const versions = new Set(fs.readdirSync(releases).map((name) => name.replace(/\.(tar\.gz|txt)$/, "")));

test.each([...versions])("every name that %s released is still there", (version) => {
  const released = fs
    .readFileSync(join(releases, `${version}.txt`), "utf8")
    .trimEnd()
    .split("\n");
  expect(released.filter((line) => !surface.includes(line))).toEqual([]);
});
