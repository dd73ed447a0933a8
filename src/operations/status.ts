import { filesOf, requireGeneration } from "../activation/history/generations.js";
import { detectAgents } from "../agents/choose.js";
import { isServed } from "../agents/layout.js";
import { surveyDisk } from "../audit/disk.js";
import { ownedPaths } from "../change/candidate.js";
import { warnOfVendoring } from "../change/git-files.js";
import { summarise } from "../change/summary.js";
import { enabledPins } from "../manifest/dependencies.js";
import type { Finding } from "../manifest/public-types.js";
import { quotedCommand } from "../platform/hints.js";
import { operate, workspaceIn } from "../project/context.js";
import { stockOf } from "../project/packages.js";
import { agentsOf, placesOf, readCurrent, rootsOf } from "../project/project.js";
import { observeJournal } from "../project/recovery.js";
import { projectGrants, untrusted } from "../project/trust.js";
import type { PackageChange, PlanStep, Report, ScopeOptions } from "../types.js";

export interface StatusResult extends Report {
  root: string;
  /** Whether there is a project file. */
  initialised: boolean;
  generation: number | null;
  state: "idle" | "prepared" | "running" | "interrupted" | "uncertain";
  /** Why it is uncertain. */
  reason: string | null;
  pending: { command: string; generation: number; changes: PackageChange[]; plan: PlanStep[] } | null;
  agents: string[];
  /** Agents that are on this machine and get no skills. */
  unservedAgents: string[];
  packageCount: number;
  /** What the project wants and is not trusted to do, in words. */
  untrusted: string[];
  findings: Finding[];
}

export function status(options: ScopeOptions = {}): Promise<StatusResult> {
  return operate("status", options, async (scope, context) => {
    const { state, journal } = observeJournal(scope);
    const current = readCurrent(scope, state === "prepared");
    const { project, pins } = current;
    const agents = agentsOf(scope, project);
    const roots = rootsOf(scope, project);
    const unserved = detectAgents(scope).filter((agent) => !isServed(scope, agent, roots));
    await warnOfVendoring(
      scope,
      project.settings.vendor,
      agents,
      placesOf(scope, project, enabledPins(project, pins)),
      context,
    );
    const owned = ownedPaths(scope, current);
    const { inspect } = stockOf(current, workspaceIn("", scope, context, current, owned));
    if (project.settings.policy ?? context.hasOuterPolicy)
      context.warn("policy-unchecked", `\`status\` does not check the policy; ${quotedCommand`audit`} does.`);
    const pending = journal?.state === "prepared" ? journal : undefined;
    return {
      root: scope.root,
      initialised: project.text !== null,
      generation: current.active?.number ?? null,
      state,
      reason: journal?.reason ?? null,
      pending: pending
        ? {
            command: pending.command,
            generation: pending.to,
            ...summarise(current, filesOf(requireGeneration(scope, pending.to)), pending.steps),
          }
        : null,
      agents: agents.map(({ id }) => id),
      unservedAgents: unserved.map(({ id }) => id),
      packageCount: pins.size,
      untrusted: untrusted(scope, await projectGrants(scope, current, inspect)).map(
        ({ description }) => description,
      ),
      findings: (await surveyDisk(scope, current, context, { placed: owned.placed })).findings,
    };
  });
}
