import { SkillpmError } from "../../platform/errors.js";
import { delegationOf } from "../../routing/delegation.js";
import { byKey, keyOf, ofKind } from "../../routing/entry.js";
import { readLaneLimits } from "../../routing/read/limits.js";
import { operate } from "../operate.js";
import { survey } from "./survey.js";
import type { RouteDelegationOptions, RouteDelegationResult } from "./types.js";
import { workOf } from "./work.js";

export function routeDelegation(options: RouteDelegationOptions = {}): Promise<RouteDelegationResult> {
  return operate("route", options, async (scope, context) => {
    const { phase = "start", workflow: name } = options;
    if (!["start", "mid"].includes(phase))
      throw new SkillpmError("usage", `"${phase}" is not a phase.`, "The phases are start and mid.");
    const { entries, configs, where, reading } = await survey(scope, context, options);
    const workflow = name === undefined ? undefined : byKey(ofKind(entries, "workflow")).get(keyOf(name));
    if (name !== undefined && !workflow) {
      const hint = "`skillpm route --list --kind workflow` shows the names.";
      throw new SkillpmError("usage", `No workflow is named "${name}".`, hint);
    }
    const work = await workOf(options, where.base, scope, context);
    const question = { ...work, workflow, phase, isAllowedByUser: options.allowDelegation === true };
    return delegationOf(entries, question, await readLaneLimits(configs, reading));
  });
}
