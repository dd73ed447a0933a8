import { Option } from "commander";
import { commaList, defineCommand } from "../define.js";

export const route = () =>
  defineCommand("route", "find the skill, workflow or agent for a request, and brief it", [
    ['route "the release build is red"', "the best match's briefing"],
    ["route skill:deploy", "that skill's, though a workflow has its name"],
    ['route --delegation --changed "review this"', "whether to split the work among agents"],
    ["route --check", "exits 1 for bad files and unknown names"],
  ])
    .argument("[request...]", "a name, the start of one, or the task in your own words")
    .addOption(
      new Option("--kind <kind>", "consider only `skill`, `workflow` or `agent` entries").choices([
        "skill",
        "workflow",
        "agent",
      ]),
    )
    .option("--paths <paths>", "the paths that the work changes, separated by commas", commaList)
    .option("--changed", "add the paths that git sees as changed")
    .option("--profile <name>", "hide packages that allow only other profiles")
    .option("--tools <names>", "hide packages that need a tool besides these, separated by commas", commaList)
    .addOption(only("--list", "show the catalog", "paths changed"))
    .addOption(
      only("--hook", "read a prompt hook's JSON on standard input; answer only a confident match", "list"),
    )
    .addOption(
      only(
        "--suggest",
        "as --hook, but name up to three skills to read, and never fail",
        "list hook kind paths changed",
      ),
    )
    .addOption(
      only("--delegation", "recommend read-only evidence lanes, or staying local", "list hook suggest kind"),
    )
    .option("--workflow <name>", "with --delegation: the workflow that is being followed")
    .addOption(
      new Option("--phase <phase>", "with --delegation: `start`, the default, or `mid`").choices([
        "start",
        "mid",
      ]),
    )
    .option("--allow-delegation", "with --delegation: the user has allowed it")
    .addOption(
      only(
        "--coverage",
        "report what no request reaches, and near-duplicates",
        "list hook suggest delegation kind paths changed",
      ),
    )
    .addOption(
      only(
        "--check",
        "report bad files, duplicate and unknown names, and missing reads",
        "list hook suggest delegation coverage kind paths changed profile tools",
      ),
    )
    .action(async (words, flags) =>
      (await import("../route/run.js")).runRoute(words, flags, await import("../../operations/route.js")),
    );

/** Defines a flag that chooses what the command does. It conflicts with the flags named in `without`. */
function only(flag: string, meaning: string, without: string): Option {
  return new Option(flag, meaning).conflicts(without.split(" "));
}
