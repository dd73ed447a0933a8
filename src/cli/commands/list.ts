import { revisionOf } from "../../manifest/package-summary.js";
import type { ListedPackage } from "../../operations/list.js";
import { quotedCommand } from "../../platform/hints.js";
import { defineCommand } from "../define.js";
import { renderNamesakes } from "../namesakes.js";
import { describeMarks, sourceOf, traitsOf } from "../render.js";
import { type Flags, run } from "../run.js";
import { table } from "../text.js";

export const list = () =>
  defineCommand("list", "show the installed packages", [
    ["list", "the project's"],
    ["list -g --json", "your own, for a script"],
  ])
    .alias("ls")
    .action((flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/list.js")).list(call),
        ({ packages, namesakes }) => [...renderPackages(packages), ...renderNamesakes(namesakes)],
      ),
    );

function renderPackages(packages: readonly ListedPackage[]): string[] {
  if (packages.length === 0) return [`No packages. Add one with ${quotedCommand`install <source>`}.`];
  return table(
    packages.map((one) => [
      one.name,
      revisionOf(one),
      sourceOf(one),
      traitsOf(one),
      describeMarks(one) === null ? "" : `(${describeMarks(one)})`,
      one.override === "off" && !one.enabled
        ? ""
        : !one.enabled
          ? "(disabled)"
          : one.installed
            ? ""
            : "(not installed)",
      one.requested || one.neededBy.length === 0 ? "" : `for ${one.neededBy.join(", ")}`,
    ]),
  );
}
