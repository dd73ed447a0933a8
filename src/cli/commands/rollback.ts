import { defineCommand, ProjectArgument, packagesArgument, withLayerFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const rollback = () =>
  withLayerFlags(
    defineCommand("rollback", "go back to an earlier generation, offline", [
      ["rollback", "undo the last change; repeat to walk back"],
      ["rollback 3", "go to generation 3"],
      ["rollback pdf", "undo the last change of one package"],
      ["rollback 3 pdf", "give it the pin that generation 3 had"],
    ])
      .addArgument(
        new ProjectArgument("generation", "[n]", "a kept generation; default: the active one's parent"),
      )
      .addArgument(packagesArgument("[name...]", "take back only these packages")),
  ).action((first: string | undefined, rest: string[], flags: Flags) => {
    // The generation may be left out, and then the first word is a name too.
    const generation = /^\d+$/.test(first ?? "") ? Number(first) : undefined;
    const names = first === undefined || generation !== undefined ? rest : [...first.split(","), ...rest];
    return run(
      flags,
      async (call) => (await import("../../operations/rollback.js")).rollback({ ...call, generation, names }),
      renderChange,
    );
  });
