import { checkForeign } from "../../manifest/documents.js";
import { parseJson } from "../../manifest/json.js";
import { byBytes } from "../../platform/collections.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { briefingOf } from "../../routing/briefing.js";
import { createRouter } from "../../routing/decide.js";
import { describeEntry, isOfKind, kinds, targetOf } from "../../routing/entry.js";
import { operate } from "../operate.js";
import { survey } from "./survey.js";
import type { RouteHookOptions, RouteHookResult, RouteOptions, RouteResult } from "./types.js";
import { refuseLongRequest, workOf } from "./work.js";

export function route(options: RouteOptions = {}): Promise<RouteResult> {
  return decide(options, false);
}

/** Routes a prompt that was meant for the agent, and so briefs only on a confident match. */
export async function routeHook(options: RouteHookOptions): Promise<RouteHookResult> {
  refuseLongRequest(Buffer.byteLength(options.input));
  const label = "The hook's input";
  const input = checkForeign("promptHook", parseJson(options.input, label), label);
  const event = input.hook_event_name || "UserPromptSubmit";
  try {
    const cwd = options.cwd ?? (input.cwd || undefined);
    const { briefing, warnings } = await decide({ ...options, cwd, request: input.prompt }, true);
    return { event, briefing, warnings };
  } catch (error) {
    // An agent may be started in the home folder, where there is nothing to route to.
    if (hasCode(error, "no-project")) return { event, briefing: null, warnings: [] };
    throw error;
  }
}

function decide(options: RouteOptions, isOverheard: boolean): Promise<RouteResult> {
  return operate("route", options, async (scope, context) => {
    const { kind } = options;
    if (kind !== undefined && !kinds.includes(kind))
      throw new SkillpmError("usage", `"${kind}" is not a kind.`, `The kinds are ${kinds.join(", ")}.`);
    const { entries, where, reading } = await survey(scope, context, options);
    const work = await workOf(options, where.base, scope, context);
    const offered = entries.filter((entry) => !(isOverheard && entry.kind === "skill" && entry.isManual));
    const { outcome, winner, candidates, rivals } = createRouter(
      offered,
      work.request,
    )({ ...work, kind, isOverheard });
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
