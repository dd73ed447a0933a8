import { describeRevision, revisionOf } from "../../manifest/package-summary.js";
import type { ProjectsResult } from "../../operations/for-each-project.js";
import type { ListedPackage, ListResult } from "../../operations/list.js";
import { byBytes } from "../../platform/collections.js";
import { quotedCommand } from "../../platform/hints.js";
import { defineCommand, packagesArgument, withRecursiveFlag } from "../define.js";
import { renderNamesakes } from "../namesakes.js";
import { renderPresets } from "../presets.js";
import { runInProjects, sections, tally } from "../recursive.js";
import { describeMarks, sourceOf, traitsOf } from "../render.js";
import type { Flags } from "../run.js";
import { oneLine, table } from "../text.js";

export const list = () =>
  withRecursiveFlag(
    defineCommand("list", "show the installed packages", [
      ["list", "the project's"],
      ["list -g --json", "your own, for a script"],
      ["list --recursive pdf", "which projects below this folder have it, and at which version"],
    ]),
  )
    .addArgument(packagesArgument("[name...]", "only these packages"))
    .alias("ls")
    .action((names: string[], flags: Flags) =>
      runInProjects(
        flags,
        async (call) => (await import("../../operations/list.js")).list({ ...call, names }),
        {
          one: ({ packages, presets, namesakes }) => [
            ...renderPackages(packages, names),
            ...renderPresets(names.length === 0 ? presets : []),
            ...renderNamesakes(namesakes),
          ],
          many: (results) => renderProjects(results, names),
        },
      ),
    );

/** One table, by name, so that the projects which share a package stand together. */
function renderProjects(results: ProjectsResult<ListResult>, names: readonly string[]): string[] {
  const rows = results.projects
    .flatMap(({ path, result }) => result?.packages.map((one) => ({ path, one })) ?? [])
    .toSorted((left, right) => byBytes(left.one.name, right.one.name))
    .map(({ path, one }) => rowOf(one).toSpliced(1, 0, path));
  for (const { path, result } of names.length === 0 ? results.projects : [])
    for (const one of result?.presets ?? []) rows.push(["(preset)", path, describeRevision(one), one.name]);
  const failed = { ...results, projects: results.projects.filter(({ error }) => error) };
  return [
    ...(rows.length > 0 ? table([["Package", "Project", "Version", "Source"], ...rows]) : [noneOf(names)]),
    "",
    ...sections(failed, () => []),
    tally(results, () => 0),
  ];
}

function noneOf(names: readonly string[]): string {
  return names.length === 0 ? "No packages." : oneLine(`No package is named ${names.join(" or ")}.`);
}

function renderPackages(packages: readonly ListedPackage[], names: readonly string[]): string[] {
  if (packages.length === 0 && names.length > 0) return [noneOf(names)];
  if (packages.length === 0) return [`No packages. Add one with ${quotedCommand`install <source>`}.`];
  return table(packages.map(rowOf));
}

function rowOf(one: ListedPackage): string[] {
  return [
    one.name,
    revisionOf(one),
    sourceOf(one),
    traitsOf(one),
    describeMarks(one) === null ? "" : `(${describeMarks(one)})`,
    one.override === "off" && !one.enabled
      ? ""
      : !one.enabled
        ? `(${one.proposed ? "proposed" : "disabled"})`
        : one.installed
          ? ""
          : "(not installed)",
    one.requested || one.neededBy.length === 0 ? "" : `for ${one.neededBy.join(", ")}`,
  ];
}
