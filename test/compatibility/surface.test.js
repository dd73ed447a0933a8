// surface.txt is what programs may rely on. Lines are added to it (`npx vitest run surface -u`), never taken away.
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

test("the library's exports, the commands and their flags, the error codes and the audit's rules are pinned", async () => {
  const lines = [
    ...Object.entries(library).map(([name, value]) => `export ${typeof value} ${name}`),
    ...createProgram("").commands.flatMap(linesOf),
    ...Object.keys(errorCodes).map((code) => `error ${code}`),
    ...Object.entries(auditRules).map(([id, { severity }]) => `rule ${id} ${severity}`),
  ];
  await expect(`${lines.toSorted().join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});
