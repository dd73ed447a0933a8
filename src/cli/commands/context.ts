import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";

export const context = () =>
  defineCommand("context", "show what skills, rules and subagents cost in every conversation", []).action(
    (flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/context.js")).contextCost(call),
        () => [],
      ),
  );
