import { Option } from "commander";
import { commaList, defineCommand, packagesArgument, withPolicyFlag } from "../define.js";
import { diffMarkdown, diffText } from "../diff-report.js";
import { renderPresetChanges } from "../presets.js";
import { type Flags, run } from "../run.js";

interface DiffFlags extends Flags {
  exclude?: string[];
  local?: boolean;
  base?: string;
  stat?: boolean;
  format: "text" | "markdown";
}

export const diff = () =>
  withPolicyFlag(
    defineCommand("diff", "show what an update or a branch changes in the packages' text", [
      ["diff pdf", "before you update it"],
      ["diff --base origin/main --stat", "a summary of what this branch changes"],
      ["diff --local", "your own edits"],
      ["diff --format markdown", "for a pull request"],
    ])
      .addArgument(packagesArgument("[name...]", "installed packages; default: all"))
      .option("--exclude <name...>", "leave these at their pins", commaList)
      .option("--personal", "look at your own packages, and not at the team's")
      .option("--local", "show your own edits instead")
      .option("--base <ref>", "show what has changed since the branch left this git ref instead")
      .option("--stat", "show only the summary: versions, changed powers and files")
      .addOption(
        new Option("--format <format>", "text or markdown").choices(["text", "markdown"]).default("text"),
      )
      .option("--offline", "use only what is on this machine"),
  ).action((names: string[], { exclude, local, base, stat, format, ...flags }: DiffFlags) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/diff.js")).diff({ ...call, names, exclude, local, base, stat }),
      ({ packages, presets = [] }) => {
        if (packages.length + presets.length === 0) {
          if (base !== undefined) return ["This branch changes no pin."];
          return [local ? "No package has local edits." : "An update would change nothing."];
        }
        const flag = local ? " --local" : base === undefined ? "" : " --base <ref>";
        return format === "markdown"
          ? diffMarkdown(packages, `skillpm diff${flag}`, presets)
          : [...renderPresetChanges(presets), ...diffText(packages)];
      },
    ),
  );
