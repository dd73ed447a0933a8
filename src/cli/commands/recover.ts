import { defineCommand, withTrustFlags } from "../define.js";
import { type Flags, run } from "../run.js";

const outcomes = {
  undone: "The interrupted change is undone.",
  finished: "The interrupted change had been committed, and is now finished.",
  nothing: "Nothing to recover.",
};

export const recover = () =>
  withTrustFlags(
    defineCommand("recover", "undo or finish an interrupted change", [
      ["recover", "put files and consumers back"],
      ["recover --force", "accept the files without consumers"],
    ]).option("--force", "run no consumers, and break a lock whose holder cannot be verified"),
  ).action((flags: Flags) =>
    run(
      flags,
      async (call) => (await import("../../operations/recover.js")).recover(call),
      ({ outcome }) => [outcomes[outcome]],
    ),
  );
