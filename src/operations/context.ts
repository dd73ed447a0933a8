import { diskOf } from "../agents/context/disk.js";
import { estimate } from "../agents/context/estimate.js";
import type { AgentContext } from "../agents/context/types.js";
import { budgetRemedy } from "../change/budget-remedy.js";
import { looksFromHome } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { operate } from "../project/context.js";
import { readLayers } from "../project/layered-files.js";
import { warnIfUnsettled } from "../project/recovery.js";
import type { Report, ScopeOptions } from "../types.js";

export interface ContextOptions extends ScopeOptions {
  /** The model's window in tokens. Default: that of the model in each agent's settings, or of its default one. */
  window?: number | undefined;
}

export interface ContextResult extends Report {
  agents: AgentContext[];
  /** If an agent is over its budget, the commands that put skills on demand. It is empty if none can be. */
  remedy: string[];
}

/** Estimates what each agent's skills, rules and subagents cost in every conversation. It runs no agent. */
export async function contextCost(options: ContextOptions = {}): Promise<ContextResult> {
  return operate(
    "context",
    { ...options, global: options.global || looksFromHome(options) },
    async (scope, context) => {
      const { window } = options;
      if (window !== undefined && !(Number.isSafeInteger(window) && window > 0))
        throw new SkillpmError(
          "usage",
          "The window must be a whole number of tokens above 0.",
          "Give one such as 200000.",
        );
      warnIfUnsettled(scope, context);
      const project = await readLayers(scope, context);
      const disk = diskOf(scope, (problem) =>
        context.warn("not-checked", `The estimate may be off, since this could not be read: ${problem}`),
      );
      const agents = project.agents().map((agent) => estimate(disk, agent, window));
      return { agents, remedy: agents.some(({ overBudget }) => overBudget) ? budgetRemedy(project) : [] };
    },
  );
}
