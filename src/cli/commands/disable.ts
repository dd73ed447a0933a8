import { defineCommand, packagesArgument, withLayerFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const disable = () =>
  withLayerFlags(
    defineCommand("disable", "take packages or components out of the agents' folders, and keep their pins", [
      ["disable pdf", "until `skillpm enable pdf`"],
      ["disable kit:hooks", "one component of an extension"],
    ]).addArgument(packagesArgument("<name...>", "installed packages, globs of their names, or components")),
  ).action((names: string[], flags: Flags) =>
    run(
      flags,
      async (call) => (await import("../../operations/enable.js")).disable({ ...call, names }),
      renderChange,
    ),
  );
