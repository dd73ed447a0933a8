import { commaList, defineCommand, packagesArgument, withLayerFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const update = () =>
  withLayerFlags(
    defineCommand("update", "move pins to what their sources have now", [
      ["update", "every package, or none if one fails"],
      ["update pdf --dry-run", "see what would change"],
      ["update --lockfile-only", "for an update bot"],
    ])
      .addArgument(packagesArgument("[name...]", "installed packages; default: all"))
      .option(
        "--exclude <name...>",
        "leave these at their pins, or leave out a component such as kit:mcp:db",
        commaList,
      )
      .option("--lockfile-only", "write the new pins, and activate nothing"),
  ).action((names: string[], flags: Flags & { exclude?: string[]; lockfileOnly?: boolean }) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/update.js")).update({
          ...call,
          names,
          exclude: flags.exclude,
          lockfileOnly: flags.lockfileOnly,
        }),
      renderChange,
    ),
  );
