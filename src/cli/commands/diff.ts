import { Option } from "commander";
import type { PowerUse } from "../../manifest/public-types.js";
import type { PackageDiff } from "../../operations/diff.js";
import type { FileDiff } from "../../types.js";
import { commaList, defineCommand, packagesArgument } from "../define.js";
import { codeBlock, codeSpan } from "../markdown.js";
import { powerNouns, revisionOf } from "../render.js";
import { type Flags, run } from "../run.js";
import { paint } from "../terminal.js";
import { commandText, oneLine, plain } from "../text.js";

interface DiffFlags extends Flags {
  exclude?: string[];
  local?: boolean;
  format: "text" | "markdown";
}

export const diff = () =>
  defineCommand("diff", "show the text changes that an update would make", [
    ["diff pdf", "before you update it"],
    ["diff --local", "your own edits"],
    ["diff --format markdown", "for a pull request"],
  ])
    .addArgument(packagesArgument("[name...]", "installed packages; default: all"))
    .option("--exclude <name...>", "leave these at their pins", commaList)
    .option("--personal", "look at your own packages, and not at the team's")
    .option("--local", "show your own edits instead")
    .addOption(
      new Option("--format <format>", "text or markdown").choices(["text", "markdown"]).default("text"),
    )
    .option("--offline", "use only what is on this machine")
    .action((names: string[], { exclude, local, format, ...flags }: DiffFlags) =>
      run(
        flags,
        async (call) => (await import("../../operations/diff.js")).diff({ ...call, names, exclude, local }),
        ({ packages }) => {
          if (packages.length === 0)
            return [local ? "No package has local edits." : "An update would change nothing."];
          return packages.flatMap(format === "markdown" ? asMarkdown : asText);
        },
      ),
    );

function stepOf({ from, to, path }: PackageDiff): string {
  if (path !== null) return `your edits in ${path}`;
  return `${from ? revisionOf(from) : "new"} -> ${to ? revisionOf(to) : "removed"}`;
}

function noteOn({ action, oldMode, newMode, patch }: FileDiff): string {
  const mode = oldMode && newMode && oldMode !== newMode ? `, mode ${oldMode} to ${newMode}` : "";
  const executable = !oldMode && newMode === "755" ? ", executable" : "";
  return `${action}${mode}${executable}${patch === null ? ", binary or too large to show" : ""}`;
}

function powerChanges({ powers: { added, removed } }: PackageDiff): [change: string, detail: string][] {
  const said =
    (verb: string) =>
    ({ power, detail }: PowerUse): [string, string] => [`${verb} ${powerNouns[power]}`, commandText(detail)];
  return [...added.map(said("adds")), ...removed.map(said("drops"))];
}

const colours = { "+": "green", "-": "red", "@": "cyan" } as const;

function asText(one: PackageDiff): string[] {
  const coloured = (line: string) => {
    const colour = Object.entries(colours).find(([mark]) => line.startsWith(mark))?.[1];
    return colour ? paint(colour, line) : line;
  };
  return [
    paint("bold", oneLine(`${one.name}: ${stepOf(one)}`)),
    ...powerChanges(one).map(([change, detail]) =>
      paint("yellow", oneLine(`${one.name} ${change}: ${detail}`)),
    ),
    ...one.files.flatMap((file) => [
      oneLine(`${one.name}/${file.path}: ${noteOn(file)}`),
      ...plain(file.patch ?? "")
        .split("\n")
        .slice(0, -1)
        .map(coloured),
    ]),
    "",
  ];
}

function asMarkdown(one: PackageDiff): string[] {
  return [
    `### ${codeSpan(one.name)}: ${codeSpan(stepOf(one))}`,
    "",
    ...powerChanges(one).flatMap(([change, detail]) => [`**It ${change}:** ${codeSpan(detail)}`, ""]),
    ...one.files.flatMap((file) => [
      `${codeSpan(file.path)}: ${noteOn(file)}`,
      "",
      ...(file.patch ? [codeBlock(file.patch, "diff"), ""] : []),
    ]),
  ];
}
