import { limits } from "../../manifest/limits.js";
import { SkillpmError } from "../../platform/errors.js";
import type { RouteDelegationOptions, RouteOptions } from "../../types.js";
import { type Flags, run } from "../run.js";
import { terminal } from "../terminal.js";
import { plain } from "../text.js";
import { renderBriefing, renderRouting } from "./briefing.js";
import { runSuggest } from "./suggest.js";

type Mode = "list" | "hook" | "suggest" | "delegation" | "check" | "coverage";

type RouteFlags = Flags &
  Pick<RouteOptions & RouteDelegationOptions, "kind" | "workflow" | "phase" | "allowDelegation"> &
  Partial<Record<Mode, boolean>>;

/** The caller loads these, at its start or only now. */
export type Operations = typeof import("../../operations/route.js");

export async function runRoute(
  words: readonly string[],
  flags: RouteFlags,
  operations: Operations,
): Promise<void> {
  refuseStrayArguments(words, flags);
  if (flags.suggest) return runSuggest(flags, operations);
  const { route, routeCheck, routeCoverage, routeDelegation } = operations;
  const request = words.join(" ");
  if (flags.check || flags.coverage || flags.delegation) {
    const { renderCheck, renderCoverage, renderDelegation } = await import("./reports.js");
    if (flags.check) return run(flags, routeCheck, renderCheck, ({ ok }) => (ok ? 0 : 1));
    if (flags.coverage) return run(flags, routeCoverage, renderCoverage);
    return run(flags, (call) => routeDelegation({ ...call, request }), renderDelegation);
  }
  if (flags.hook) return runHook(flags, operations);
  return run(
    flags,
    (call) => route({ ...call, request }),
    (result) => renderRouting(result, request),
  );
}

function refuseStrayArguments(words: readonly string[], flags: RouteFlags): void {
  const mode = (["list", "hook", "suggest", "check", "coverage"] as const).find((one) => flags[one]);
  if (mode && words.length > 0)
    throw new SkillpmError("usage", `--${mode} takes no request.`, "Drop one of them.");
  if (!flags.delegation && (flags.workflow ?? flags.phase ?? flags.allowDelegation) !== undefined) {
    const message = "--workflow, --phase and --allow-delegation go with --delegation.";
    throw new SkillpmError("usage", message, "Add it. To route to a workflow, write workflow:<name>.");
  }
}

/** The agent adds standard output to its context, so errors go to standard error even with --json. */
async function runHook(flags: RouteFlags, { routeHook }: Operations): Promise<void> {
  const input = await readInput();
  await run(
    { ...flags, json: false },
    (call) => routeHook({ ...call, input }),
    ({ event, briefing }) => {
      if (!briefing) return [];
      const hookSpecificOutput = {
        hookEventName: event,
        additionalContext: renderBriefing(briefing).join("\n"),
      };
      return [plain(JSON.stringify({ hookSpecificOutput }))];
    },
  );
  // Agents discard the user's prompt when a hook exits with 2.
  if (terminal().exitCode === 2) terminal().exitCode = 1;
}

async function readInput(): Promise<string> {
  if (terminal().stdin.isTTY)
    throw new SkillpmError(
      "usage",
      "--hook reads JSON on standard input.",
      "Let an agent's prompt hook run it.",
    );
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of terminal().stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    // The operation refuses input over the limit, so there is no need to read the rest.
    if (bytes > limits.manifestBytes) break;
  }
  return Buffer.concat(chunks).toString();
}
