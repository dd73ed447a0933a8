import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";

export const search = () =>
  defineCommand("search", "find skills and extensions", []).action((flags: Flags) =>
    run(
      flags,
      async (call) => (await import("../../operations/search.js")).search(call),
      () => [],
    ),
  );
