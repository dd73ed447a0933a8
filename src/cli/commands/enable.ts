import { defineCommand, packagesArgument, withLayerFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const enable = () =>
  withLayerFlags(
    defineCommand("enable", "give disabled packages or components back to the agents", [
      ["enable pdf", "at the pin that it had"],
    ]).addArgument(packagesArgument("<name...>", "installed packages, or components of them")),
  ).action((names: string[], flags: Flags) =>
    run(
      flags,
      async (call) => (await import("../../operations/enable.js")).enable({ ...call, names }),
      renderChange,
    ),
  );
