import { defineCommand, withTrustFlags } from "../define.js";
import { type Flags, run } from "../run.js";
import { oneLine } from "../text.js";

export const abort = () =>
  withTrustFlags(
    defineCommand("abort", "discard the prepared change", [["abort", "leave everything as it is"]]),
  ).action((flags: Flags) =>
    run(
      flags,
      async (call) => (await import("../../operations/commit.js")).abort(call),
      ({ aborted }) => [`The prepared ${oneLine(aborted)} is discarded.`],
    ),
  );
