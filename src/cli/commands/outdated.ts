import { revisionOf } from "../../manifest/package-summary.js";
import type { OutdatedResult } from "../../operations/outdated.js";
import { commaList, defineCommand, packagesArgument, withRecursiveFlag } from "../define.js";
import { runInProjects } from "../recursive.js";
import { sourceOf } from "../render.js";
import type { Flags } from "../run.js";
import { paint } from "../terminal.js";
import { paragraph, table } from "../text.js";

export const outdated = () =>
  withRecursiveFlag(
    defineCommand("outdated", "show which packages have something newer", [
      ["outdated", "what update would move, and versions beyond the range"],
      ["outdated --exit-code", "for CI"],
    ]),
  )
    .addArgument(packagesArgument("[name...]", "installed packages; default: all"))
    .option("--exclude <name...>", "leave these at their pins", commaList)
    .option("--personal", "look at your own packages, and not at the team's")
    .option("--exit-code", "exit 1 if update would move a pin")
    .action((names: string[], flags: Flags & { exclude?: string[]; exitCode?: boolean }) =>
      runInProjects(
        flags,
        async (call) =>
          (await import("../../operations/outdated.js")).outdated({ ...call, names, exclude: flags.exclude }),
        { one: render },
        ({ packages, problems }) =>
          problems.length > 0 || (flags.exitCode && packages.some(({ wanted }) => wanted)) ? 1 : 0,
      ),
    );

function render({ packages, problems }: OutdatedResult): string[] {
  if (packages.length + problems.length === 0) return ["Everything is up to date."];
  const rows = packages.map(({ name, current, wanted, latest }) => [
    name,
    revisionOf(current),
    wanted ? revisionOf(wanted) : "-",
    latest ?? "-",
    sourceOf(current),
  ]);
  return [
    ...(rows.length === 0
      ? []
      : table([["Package", "Current", "Update", "Beyond range", "Source"], ...rows])),
    ...problems.map(
      ({ names, code, message, hint }) =>
        `${paint("red", `error[${code}]:`)} ${paragraph(`Could not check ${names.join(", ")}. ${message}\n  ${hint}`)}`,
    ),
  ];
}
