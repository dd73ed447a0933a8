import { byBytes } from "../platform/collections.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { operate } from "../project/context.js";
import { readHookInput, readRoutingInputs, workOf } from "../project/routing-inputs.js";
import { briefingOf } from "../routing/briefing.js";
import { createRouter } from "../routing/decide.js";
import { describeEntry, isOfKind, kinds, targetOf } from "../routing/entry.js";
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

export { routeSuggest } from "./route-suggest.js";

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
    const { kind, request = "" } = options;
    if (kind !== undefined && !kinds.includes(kind))
      throw new SkillpmError("usage", `"${kind}" is not a kind.`, `The kinds are ${kinds.join(", ")}.`);
    const { entries, index, where, reading } = await readRoutingInputs(scope, context, {
      ...options,
      request,
    });
    const work = await workOf(options, where.base, scope, context);
    const offered = entries.filter((entry) => !(isFromHook && entry.kind === "skill" && entry.isManual));
    const { outcome, winner, candidates, rivals } = createRouter(
      offered,
      index,
    )({ ...work, kind, isFromHook });
    const listed =
      outcome === "catalog" && !isFromHook ? offered.filter((entry) => isOfKind(entry, kind)) : [];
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

// The reports need every reader, which a routing that finds its index in the cache does not.
const reports = () => import("./route-reports.js");

export async function routeCheck(options: ScopeOptions = {}): Promise<RouteCheckResult> {
  return (await reports()).routeCheck(options);
}

export async function routeCoverage(options: RouteFilter = {}): Promise<RouteCoverageResult> {
  return (await reports()).routeCoverage(options);
}

export async function routeDelegation(options: RouteDelegationOptions = {}): Promise<RouteDelegationResult> {
  return (await reports()).routeDelegation(options);
}
