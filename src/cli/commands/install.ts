import { Option } from "commander";
import { placementChoices } from "../../manifest/vocabulary.js";
import type { ListSourceResult } from "../../operations/list-source.js";
import type { InstallOptions } from "../../types.js";
import { commaList, defineCommand, withLayerFlags, withRecursiveFlag } from "../define.js";
import { refuseWithRecursive, runInProjects } from "../recursive.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";
import { shortened, table } from "../text.js";

interface InstallFlags
  extends Flags,
    Pick<
      InstallOptions,
      | "all"
      | "exclude"
      | "placement"
      | "path"
      | "as"
      | "copy"
      | "link"
      | "onDemand"
      | "suggest"
      | "frozen"
      | "ours"
      | "theirs"
    > {
  skill?: string[];
  extension?: string[];
  agent?: string[];
  list?: boolean;
}

export const install = () =>
  withLayerFlags(
    withRecursiveFlag(
      defineCommand(
        "install",
        "install skills or extensions from a source, or all that the project has locked",
        [
          ["install anthropics/skills", "pick from a list"],
          ["install anthropics/skills -s pdf docx", "by name"],
          ["install obra/superpowers#v4.0.0 --all", "everything, at a tag"],
          ["install obra/superpowers -e superpowers", "an extension, with its hooks"],
          ["install -e superpowers --placement flat", "take an installed one apart"],
          ["install acme/skills#semver:^2 -s lint", "the highest tag in a range"],
          ["install npm:@acme/skills@^2 --all", "from an npm registry"],
          ["install ./my-skill -a claude-code cursor", "a folder, for these agents"],
          ["install ./skills/ours --link", "the folder itself, while you edit it"],
          ["install acme/skills -s notes --personal", "for you alone"],
          ["install acme/skills --all --on-demand --suggest", "the model sees only those that fit a prompt"],
          ["install --frozen", "exactly what is locked"],
          ["install --frozen --recursive", "the same, in every project below this folder"],
        ],
      ),
    )
      .aliases(["add", "i"])
      .argument(
        "[source...]",
        "./folder, owner/repo[/path][#ref][@skill], a git URL, npm:name[@range], an archive or a site",
      )
      .option("-s, --skill <name...>", "select skills by name or path; '*' is --all", commaList)
      .option("-e, --extension <name...>", "select extensions by name or path; '*' is all of them", commaList)
      .option("--all", "select every skill")
      .option("--exclude <name...>", "leave out packages, or components such as hooks or mcp:db", commaList)
      .addOption(
        new Option(
          "--placement <kind>",
          "keep extensions whole where an agent can load them so, or take them apart",
        ).choices(placementChoices),
      )
      .option("-l, --list", "show the source's packages and install nothing")
      .option("--path <dir>", "look only in this folder of the source")
      .option("--as <name>", "install one package under another name")
      .option("-a, --agent <id...>", "add agents to the project", commaList)
      .option("--link", "give agents the folder itself, so that they see each edit at once")
      .option("--on-demand", "keep the selected skills out of the list that the model is always sent")
      .option("--suggest", "from now on, tell the model which skills fit each prompt")
      .option("--no-suggest", "turn suggestions off")
      .option("--copy", "give each agent a copy instead of a link, from now on")
      .option("--frozen", "install exactly what is locked, and write neither file")
      .option("--ours <name...>", "in a git conflict, keep these packages as HEAD has them", commaList)
      .option("--theirs <name...>", "in a git conflict, take these packages from the other side", commaList)
      // The whole tree is always searched; the flag is for lines written for other installers.
      .addOption(new Option("--full-depth").hideHelp()),
  ).action((sources: string[], flags: InstallFlags) => {
    if (sources.length > 0 || flags.list)
      refuseWithRecursive(
        flags,
        "source",
        "To give many projects a package, add it to a preset that they extend.",
      );
    if (flags.list) {
      return run(
        flags,
        async (call) =>
          (await import("../../operations/list-source.js")).listSource({
            ...call,
            sources,
            path: flags.path,
          }),
        renderOffers,
      );
    }
    return runInProjects(
      flags,
      async (call) => {
        const choose: InstallOptions["choose"] = async (source, packages) =>
          (await import("../prompts.js")).pickPackages(source, packages, call.signal);
        const options = {
          ...flags,
          ...call,
          sources,
          skills: flags.skill,
          extensions: flags.extension,
          agents: flags.agent,
          choose: call.prompts ? choose : undefined,
        };
        return (await import("../../operations/install.js")).install(options);
      },
      { one: renderChange },
    );
  });

function renderOffers({ packages }: ListSourceResult): string[] {
  const rows = packages.map(({ name, kind, path, remote, description, problem }) => [
    name,
    kind === "skill" ? "" : kind,
    remote?.replace(/(?<=#[0-9a-f]{7})[0-9a-f]{33}$/, "") ?? path,
    problem ? `BROKEN: ${problem}` : shortened(description ?? "", 70),
  ]);
  return table(rows);
}
