import { renderContext } from "../context.js";
import { defineCommand, wholeNumber } from "../define.js";
import { type Flags, run } from "../run.js";

export const context = () =>
  defineCommand("context", "show what skills, rules and subagents cost in every conversation", [
    ["context", "for each agent, against its budget"],
    ["context --window 200000", "for a model with a smaller window"],
    ["context --json", "every skill, and how the model sees it"],
  ])
    .option("--window <tokens>", "the model's context window", wholeNumber)
    .action((flags: Flags & { window?: number }) =>
      run(
        flags,
        async (call) =>
          (await import("../../operations/context.js")).contextCost({ ...call, window: flags.window }),
        renderContext,
      ),
    );
