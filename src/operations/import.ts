import { isDeepStrictEqual } from "node:util";
import { readOrDamage } from "../activation/history/generations.js";
import { agentsHolding, findAgents, firstAgentIds } from "../agents/choose.js";
import type { Proposal } from "../change/candidate.js";
import { changeIn } from "../change/change.js";
import { withRequests } from "../change/entries.js";
import { refuseBlockedImport, refuseBlockedInstall } from "../change/resolution.js";
import { type Notice, takeOver, warnOfNotices } from "../change/take-over.js";
import { readRecords } from "../install/import/detect.js";
import { matchPackages } from "../install/import/match.js";
import { resolve } from "../install/resolve/resolve.js";
import type { StagingContext } from "../install/sources/source.js";
import { normaliseName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import { diskPath } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { operate } from "../project/context.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { requireProject, stateWith } from "../project/state.js";
import type { ChangeOptions, ChangeResult } from "../types.js";

export interface ImportOptions extends ChangeOptions {
  /** The tools to import from: `skills`, `apm`, `openskills`, `gh`, `claude-code` or `gemini-cli`. Unset: they are detected. */
  from?: readonly string[] | undefined;
  /** The packages to leave to the other tool. */
  exclude?: readonly string[] | undefined;
  /** Agents to install for, besides those that already have the packages. */
  agents?: readonly string[] | undefined;
}

/** Takes over the skills and plugins that other tools installed, each pinned to the revision that has its content. */
export function importSkills(options: ImportOptions = {}): Promise<ChangeResult> {
  return operate("import", options, async (scope, context) => {
    let notices: readonly Notice[] = [];
    const result = await changeIn(
      scope,
      context,
      { ...options, startsProject: true },
      async (project, staging) => {
        const proposal = await proposeImport(project, staging, options);
        notices = proposal.notices;
        return proposal;
      },
    );
    warnOfNotices(context, notices, result.plan);
    return result;
  });
}

async function proposeImport(
  project: Project,
  context: StagingContext,
  options: ImportOptions,
): Promise<Proposal & { notices: Notice[] }> {
  const { scope } = context;
  if (project.pins.size > 0) requireProject(project);
  const isManaged = ({ name }: { name: string }) => project.requests.has(name);
  const recorded = readRecords(
    scope,
    options.from ?? [],
    { isManaged, importedIn: () => lastTakeover(project) },
    context.warn,
  );
  const excluded = new Set(options.exclude?.map(normaliseName));
  const stranger = [...excluded].find((name) => !recorded.some((one) => one.name === name));
  if (stranger)
    throw new SkillpmError(
      "skill-not-found",
      `There is no package "${stranger}" to import.`,
      "Check the name.",
    );
  const wanted = recorded.filter(({ name }) => !excluded.has(name));
  for (const { name } of wanted.filter(isManaged))
    context.warn("pin-kept", `${name} is in the project already, and keeps its pin.`);
  const { imported, blockers } = await matchPackages(
    wanted.filter((one) => !isManaged(one)),
    context,
  );
  refuseBlockedImport(blockers);

  const matched = imported.map(({ staged }) => staged);
  const names = matched.flatMap(({ name, pin }) => (pin.kind === "skill" ? name : []));
  const loaders = imported.flatMap(({ record }) => record.agent ?? []);
  const more = [
    ...agentsHolding(scope, names, project.settings.agents ?? []),
    ...findAgents([...loaders, ...(options.agents ?? [])], scope),
  ];
  const agents = [...new Set([...(project.settings.agents ?? []), ...more.map(({ id }) => id)])];
  const requests = new Map([
    ...project.requests,
    ...matched.map(({ name, pin }) => [name, assertDefined(pin.request)] as const),
  ]);
  const plain = withRequests(
    project.file,
    { ...project, requests },
    {
      agents: agents.length > 0 ? agents : firstAgentIds(scope),
    },
  );
  const file =
    project.pins.size === 0 && hasCopies(stateWith(project, { file: plain }), names)
      ? editProjectFile(plain, { copy: true })
      : plain;
  const {
    pins,
    staged,
    blockers: unresolved,
  } = await resolve(requests, project.pins, context, {
    staged: matched,
    held: new Set(matched.map(({ name }) => name)),
  });
  refuseBlockedInstall(unresolved);
  const moved = matched.find(({ name, pin }) => !isDeepStrictEqual(pins.get(name), pin));
  if (moved) {
    const message = `Another package needs another version of ${moved.name} than the one that was recorded.`;
    throw new SkillpmError("version-conflict", message, `Leave it out with: --exclude ${moved.name}`);
  }
  const candidate = stateWith(project, { file, pins });
  const { notices, ...takeover } = await takeOver(imported, project, candidate, options.force === true);
  return { candidate, intent: { kind: "import", ...takeover }, staged, notices };
}

/** Only the active generation and its ancestors count, so an import that was rolled back does not. */
function lastTakeover({ scope, active }: Project): number | undefined {
  for (let step = active; step; ) {
    const { command, saved, number, parent } = step;
    if (command === "import" && saved.length > 0) return number;
    const earlier = parent !== null && parent < number ? readOrDamage(scope, parent, () => false) : undefined;
    step = earlier instanceof SkillpmError ? undefined : earlier;
  }
  return undefined;
}

function hasCopies({ scope, skillRoots }: ProjectState, names: readonly string[]): boolean {
  const isFolder = (path: string) => lstatIfExists(diskPath(scope, path))?.isDirectory();
  return skillRoots().some(({ path, links }) => links && names.some((name) => isFolder(`${path}/${name}`)));
}
