import { requireGeneration } from "../activation/history/generations.js";
import { detectAgents } from "../agents/choose.js";
import { isServed } from "../agents/layout.js";
import type { Namesake } from "../agents/precedence.js";
import { isBehind } from "../audit/behind.js";
import { checkDisk } from "../audit/disk.js";
import { warnOfIgnored } from "../change/git-files.js";
import { describeSteps } from "../change/summary.js";
import type { Finding } from "../manifest/public-types.js";
import type { Scope } from "../manifest/scope.js";
import { byBytes } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { quotedCommand } from "../platform/hints.js";
import { hookedProjects, recordingClone } from "../project/autosync-files.js";
import { operate } from "../project/context.js";
import { projectGrants } from "../project/grants.js";
import { namesakesOf } from "../project/namesakes.js";
import { inspector } from "../project/packages.js";
import { type Personal, warnOfShadowed } from "../project/personal.js";
import { openProject } from "../project/project.js";
import { observeJournal } from "../project/recovery.js";
import { enabledPlaces, layerStates, recordedState } from "../project/state.js";
import { untrusted } from "../project/trust.js";
import type { PackageChange, PlanStep, Report, ScopeOptions } from "../types.js";

export interface StatusResult extends Report {
  root: string;
  /** Whether there is a project file. */
  initialised: boolean;
  generation: number | null;
  state: "idle" | "prepared" | "running" | "interrupted" | "uncertain";
  /** Why the state is uncertain, if it is. */
  reason: string | null;
  pending: { command: string; generation: number; changes: PackageChange[]; plan: PlanStep[] } | null;
  agents: string[];
  /** Agents that are on this machine and get no skills. */
  unservedAgents: string[];
  packageCount: number;
  /** What is yours alone, if the project has a personal layer. */
  personal?: { packages: string[]; agents: string[]; overrides: Record<string, "off" | "on" | "replaced"> };
  /** One description for each grant that the project needs and has not been given. */
  untrusted: string[];
  findings: Finding[];
  /** Whether the disk is behind the project's files, so that `install` has work to do. Your own edits do not count. */
  behind: boolean;
  /** Whether git's hooks sync this project. */
  autosync: boolean;
  /** The names that are also among the user's global packages. */
  namesakes: Namesake[];
}

export function status(options: ScopeOptions = {}): Promise<StatusResult> {
  return operate("status", options, async (scope, context) => {
    const { state, journal } = observeJournal(scope);
    const project = await openProject(scope, context, state === "prepared");
    const unserved = detectAgents(scope).filter((agent) => !isServed(scope, agent, project.skillRoots()));
    const { team } = layerStates(project);
    await warnOfIgnored(team, enabledPlaces(team), context);
    warnOfShadowed(context, project.personal?.shadowed);
    if (context.hasOuterPolicy || project.fileOf("policy"))
      context.warn("policy-unchecked", `\`status\` does not check the policy; ${quotedCommand`audit`} does.`);
    const unmoved = [...project.pins].flatMap(([name, { kind, request }]) =>
      kind === "extension" && request && !request.placement ? name : [],
    );
    if (unmoved.length > 0) {
      const line = quotedCommand`install -e ${unmoved} --placement native`;
      context.warn(
        "placement-unset",
        `No placement is chosen for ${unmoved.join(", ")}, so scoped names, guards and rules may not work. Run ${line}, or the same with flat; \`rollback\` undoes it.`,
      );
    }
    const disk = await checkDisk(project, context, { placed: project.placed(), cache: project.statCache });
    const pending = journal?.state === "prepared" ? journal : undefined;
    return {
      root: scope.root,
      initialised: project.file.text !== null || project.personal !== undefined,
      generation: project.active?.number ?? null,
      state,
      reason: journal?.reason ?? null,
      pending: pending
        ? {
            command: pending.command,
            generation: pending.to,
            ...describeSteps(
              project,
              recordedState(scope, requireGeneration(scope, pending.to)),
              pending.steps,
            ),
          }
        : null,
      agents: project.agents().map(({ id }) => id),
      unservedAgents: unserved.map(({ id }) => id),
      packageCount: project.pins.size,
      ...(project.personal && { personal: describePersonal(project.personal) }),
      untrusted: untrusted(scope, await projectGrants(project, inspector(project))).map(
        ({ description }) => description,
      ),
      findings: disk.findings,
      behind: state === "interrupted" || isBehind(project, disk),
      namesakes: namesakesOf(project, context),
      autosync: await isAutosyncOn(scope, context),
    };
  });
}

function describePersonal({ own, names, overrides }: Personal): NonNullable<StatusResult["personal"]> {
  return {
    packages: [...names].toSorted(byBytes),
    agents: own.settings.agents ?? [],
    overrides: Object.fromEntries(overrides),
  };
}

async function isAutosyncOn(scope: Scope, context: Context): Promise<boolean> {
  const clone = recordingClone(scope);
  if (!clone || !hookedProjects(clone).includes(clone.prefix)) return false;
  if (await (await import("../platform/git-hooks.js")).areHooksCalled(clone)) return true;
  context.warn(
    "autosync",
    `Git no longer calls autosync's hooks. Run ${quotedCommand`autosync on`} to bring them back.`,
  );
  return false;
}
