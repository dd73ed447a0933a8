import type { Finding } from "../manifest/public-types.js";
import { byBytes } from "../platform/collections.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { readHookInput, readRoutingInputs, workOf } from "../project/routing-inputs.js";
import { briefingOf } from "../routing/briefing.js";
import { checkEntries } from "../routing/check.js";
import { coverageOf } from "../routing/coverage.js";
import { createRouter } from "../routing/decide.js";
import { delegationOf } from "../routing/delegation.js";
import { byKey, describeEntry, isOfKind, keyOf, kinds, ofKind, targetOf } from "../routing/entry.js";
import { suitableEntries } from "../routing/read/entries.js";
import { readLaneLimits } from "../routing/read/limits.js";
import type {
  RouteCheckResult,
  RouteCoverageResult,
  RouteDelegationOptions,
  RouteDelegationResult,
  RouteFilter,
  RouteHookOptions,
  RouteHookResult,
  RouteOptions,
  RouteResult,
  ScopeOptions,
} from "../types.js";

export function route(options: RouteOptions = {}): Promise<RouteResult> {
  return decide(options, false);
}

/** Routes a prompt that was meant for the agent, and so briefs only on a confident match. */
export async function routeHook(options: RouteHookOptions): Promise<RouteHookResult> {
  const { event, prompt, cwd } = readHookInput(options.input);
  try {
    const { briefing, warnings } = await decide(
      { ...options, cwd: options.cwd ?? cwd, request: prompt },
      true,
    );
    return { event, briefing, warnings };
  } catch (error) {
    // An agent may be started in the home folder, where there is nothing to route to.
    if (hasCode(error, "no-project")) return { event, briefing: null, warnings: [] };
    throw error;
  }
}

function decide(options: RouteOptions, isFromHook: boolean): Promise<RouteResult> {
  return operate("route", options, async (scope, context) => {
    const { kind } = options;
    if (kind !== undefined && !kinds.includes(kind))
      throw new SkillpmError("usage", `"${kind}" is not a kind.`, `The kinds are ${kinds.join(", ")}.`);
    const { entries, index, where, reading } = await readRoutingInputs(scope, context, options);
    const work = await workOf(options, where.base, scope, context);
    const offered = entries.filter((entry) => !(isFromHook && entry.kind === "skill" && entry.isManual));
    const { outcome, winner, candidates, rivals } = createRouter(
      offered,
      index,
    )({ ...work, kind, isFromHook });
    const listed = outcome === "catalog" ? offered.filter((entry) => isOfKind(entry, kind)) : [];
    return {
      outcome,
      winner: winner ? targetOf(winner) : null,
      candidates: candidates.map(({ entry, score, why }) => ({ ...targetOf(entry), score, why })),
      briefing: winner ? await briefingOf(winner, entries, where, reading) : null,
      rivals: rivals.map(describeEntry),
      catalog: listed
        .map(describeEntry)
        .toSorted(
          (left, right) =>
            kinds.indexOf(left.kind) - kinds.indexOf(right.kind) || byBytes(left.name, right.name),
        ),
    };
  });
}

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
    const { entries, index } = await readRoutingInputs(scope, context, options);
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
