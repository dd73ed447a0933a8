// The modes of `route` that report on the entries, and do not choose one.

import type { Finding } from "../manifest/public-types.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { readRoutingInputs, workOf } from "../project/routing-inputs.js";
import { checkEntries } from "../routing/check.js";
import { coverageOf } from "../routing/coverage.js";
import { delegationOf } from "../routing/delegation.js";
import { byKey, keyOf, ofKind } from "../routing/entry.js";
import { suitableEntries } from "../routing/read/entries.js";
import { readLaneLimits } from "../routing/read/limits.js";
import type {
  RouteCheckResult,
  RouteCoverageResult,
  RouteDelegationOptions,
  RouteDelegationResult,
  RouteFilter,
  ScopeOptions,
} from "../types.js";

export function routeCheck(options: ScopeOptions = {}): Promise<RouteCheckResult> {
  return operate("route", options, async (scope, context) => {
    const findings: Finding[] = [];
    const { entries, configs, where, reading } = await readRoutingInputs(
      scope,
      context,
      {},
      ({ rule, path, message }) => findings.push({ rule, severity: "error", package: null, path, message }),
    );
    // A plain `route` does not read the config files or the manifests. Reading them here reports the bad
    // ones.
    await readLaneLimits(configs, reading);
    await suitableEntries(entries, {}, reading);
    await checkEntries(entries, where, reading);
    return { ok: findings.length === 0, checked: entries.length, findings };
  });
}

export function routeCoverage(options: RouteFilter = {}): Promise<RouteCoverageResult> {
  return operate("route", options, async (scope, context) => {
    const { profile, tools } = options;
    const { entries, index } = await readRoutingInputs(scope, context, { profile, tools });
    return coverageOf(entries, index, context.signal);
  });
}

export function routeDelegation(options: RouteDelegationOptions = {}): Promise<RouteDelegationResult> {
  return operate("route", options, async (scope, context) => {
    const { phase = "start", workflow: name } = options;
    if (!["start", "mid"].includes(phase))
      throw new SkillpmError("usage", `"${phase}" is not a phase.`, "The phases are start and mid.");
    const { entries, configs, where, reading } = await readRoutingInputs(scope, context, options);
    const workflow = name === undefined ? undefined : byKey(ofKind(entries, "workflow")).get(keyOf(name));
    if (name !== undefined && !workflow) {
      const hint = `${quotedCommand`route --list --kind workflow`} shows the names.`;
      throw new SkillpmError("usage", `No workflow is named "${name}".`, hint);
    }
    const work = await workOf(options, where.base, scope, context);
    const question = { ...work, workflow, phase, isAllowedByUser: options.allowDelegation === true };
    return delegationOf(entries, question, await readLaneLimits(configs, reading));
  });
}
