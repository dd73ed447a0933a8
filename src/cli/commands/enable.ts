import { defineCommand, packagesArgument, withLayerFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const enable = () =>
  withLayerFlags(
    defineCommand("enable", "give disabled packages back to the agents, or put skills on demand", [
      ["enable pdf", "at the pin that it had, and in the model's list"],
      ["enable 'aws-*' --on-demand", "out of the model's list, but still there to be called"],
    ])
      .addArgument(packagesArgument("<name...>", "installed packages, globs of their names, or components"))
      .option("--on-demand", "keep these skills out of the list that the model is always sent"),
  ).action((names: string[], flags: Flags & { onDemand?: boolean }) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/enable.js")).enable({ ...call, names, onDemand: flags.onDemand }),
      renderChange,
    ),
  );
