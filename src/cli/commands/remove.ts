import { commaList, defineCommand, packagesArgument, withLayerFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const remove = () =>
  withLayerFlags(
    defineCommand("remove", "remove packages, or drop an agent", [
      ["remove pdf docx", "from every agent and both files"],
      ["remove acme/skills", "all that was installed from there"],
      ["remove pdf --keep-files", "keep the folder as your own"],
      ["remove -a cursor", "drop an agent from the project"],
    ])
      .aliases(["rm", "uninstall"])
      .addArgument(packagesArgument("[name...]", "installed packages, or their sources"))
      .option("--keep-files", "leave the folders, as your own")
      .option("-a, --agent <id...>", "drop agents instead of packages", commaList),
  ).action((names: string[], flags: Flags & { keepFiles?: boolean; agent?: string[] }) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/remove.js")).remove({
          ...call,
          names,
          agents: flags.agent,
          keepFiles: flags.keepFiles,
        }),
      renderChange,
    ),
  );
