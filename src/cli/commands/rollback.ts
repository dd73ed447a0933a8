import { defineCommand, generationArgument, withChangeFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const rollback = () =>
  withChangeFlags(
    defineCommand("rollback", "go back to an earlier generation, offline", [
      ["rollback", "undo the last change; repeat to walk back"],
      ["rollback 3", "go to generation 3"],
    ]).addArgument(generationArgument("[n]", "a kept generation; default: the active one's parent")),
  ).action((generation: number | undefined, flags: Flags) =>
    run(
      flags,
      async (call) => (await import("../../operations/rollback.js")).rollback({ ...call, generation }),
      renderChange,
    ),
  );
