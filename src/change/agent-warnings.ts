import { isDeepStrictEqual } from "node:util";
import type { Placements } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import { warnOfQuirks } from "../agents/quirks.js";
import { normaliseName } from "../manifest/names.js";
import { diskPath, skillsFolders } from "../manifest/scope.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import type { Context, Warning } from "../platform/context.js";
import { readInstalledSkill } from "../project/inspection.js";
import { unmanagedSkills } from "../project/unmanaged.js";
import type { Change } from "./candidate.js";
import { onlyRemoves } from "./candidate.js";

/** Warns of what is odd in the packages that were just resolved, and of what their agents will make of them. */
export function warnOfNewPackages(
  context: Context,
  { project, activates, staged: packages }: Change,
  wanted: Placements,
): void {
  if (packages.length === 0) return;
  const { scope } = project;
  const agents = activates.agents();
  // These are the user's own skills, which a new one may shadow.
  const neighbours = unmanagedSkills(
    scope,
    skillsFolders(activates.skillRoots()),
    (path) => wanted.has(path) || project.placed().has(path),
  );
  const byName = groupBy(neighbours, (path) =>
    normaliseName(readInstalledSkill(diskPath(scope, path))?.name ?? ""),
  );
  for (const staged of packages) {
    const { name, facts, pin, warnings } = staged;
    for (const { code, message } of warnings) context.warn(code, message);
    const skills = facts.extension?.skills ?? [
      { name, skill: assertDefined(facts.skill), files: pin.files.map(({ path }) => path) },
    ];
    for (const { name: own, skill, files } of skills) {
      warnOfQuirks(
        { name: own, file: skill, paths: files, namesakes: byName.get(own) ?? [] },
        agents,
        context,
      );
    }
  }
}

/** Says what agents do not get of an extension, when that is news: it is being placed, or the agents are new. */
export function warnOfNotPlaced(
  context: Context,
  { project, candidate, intent, staged }: Change,
  steps: readonly PlannedStep[],
  notPlaced: ReadonlyMap<string, readonly Warning[]>,
): void {
  const hasNewAgents =
    !isDeepStrictEqual(candidate.settings.agents, project.settings.agents) && !onlyRemoves(intent);
  const placing = new Set([...staged.map(({ name }) => name), ...steps.map(({ wanted }) => wanted?.name)]);
  for (const [name, warnings] of notPlaced)
    if (hasNewAgents || placing.has(name))
      for (const { code, message } of warnings) context.warn(code, message);
}
