import { defineCommand, withCommitFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const commit = () =>
  withCommitFlags(
    defineCommand("commit", "apply the prepared change, offline", [
      ["update --prepare", "download and validate now"],
      ["commit", "switch later"],
    ]),
  ).action((flags: Flags) =>
    run(flags, async (call) => (await import("../../operations/commit.js")).commit(call), renderChange),
  );
