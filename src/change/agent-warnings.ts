import { isDeepStrictEqual } from "node:util";
import type { Placements } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import { warnOfQuirks } from "../agents/quirks.js";
import { sameBytes, samePin } from "../manifest/lockfile.js";
import { normaliseName } from "../manifest/names.js";
import { diskPath, scopePath, skillsFolders } from "../manifest/scope.js";
import { installedFiles } from "../manifest/transforms.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { listed } from "../platform/errors.js";
import { wholeInProjectWarning } from "../project/component-warnings.js";
import type { PlacedComponents } from "../project/components.js";
import { readInstalledSkill } from "../project/inspection.js";
import type { Inspect } from "../project/packages.js";
import { layerStates, type ProjectState } from "../project/state.js";
import { unmanagedSkills } from "../project/unmanaged.js";
import type { Change } from "./candidate.js";
import { onlyRemoves } from "./candidate.js";
import { componentsIn } from "./placements.js";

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
    if (activates.pins.get(name)?.proposed) continue;
    const skills = facts.extension?.skills ?? [
      { name, skill: assertDefined(facts.skill), files: installedFiles(pin).map(({ path }) => path) },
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
export async function warnOfNotPlaced(
  context: Context,
  { project, candidate, intent, staged }: Change,
  steps: readonly PlannedStep[],
  { derived, inspect }: { derived: ReadonlyMap<string, PlacedComponents>; inspect: Inspect },
): Promise<void> {
  const hasNewAgents =
    !isDeepStrictEqual(candidate.settings.agents, project.settings.agents) && !onlyRemoves(intent);
  const hadAgents = project.activeState().settings.agents ?? layerStates(project).team.settings.agents;
  const hasOtherAgents = hasNewAgents || !isDeepStrictEqual(candidate.settings.agents, hadAgents);
  const resolved = new Set(staged.map(({ name }) => name));
  const placing = new Set(steps.map(({ wanted }) => wanted?.name));
  const newlyWhole: string[] = [];
  for (const [name, { warnings, whole }] of derived) {
    if (!hasNewAgents && !placing.has(name) && !resolved.has(name)) continue;
    const active = project.activeState().enabled.get(name);
    const before = active && (await componentsIn(project.activeState(), name, active, inspect));
    const isSame = !resolved.has(name) && sameBytes(active, candidate.pins.get(name));
    const said = new Set(isSame ? before?.warnings.map(({ message }) => message) : []);
    // Whoever pinned it for these agents was told what they lack, and a teammate can do nothing about that.
    const isTeammates =
      intent.kind === "sync" && !hasOtherAgents && samePin(project.pins.get(name), candidate.pins.get(name));
    // Placing a folder again takes the npm packages in it away.
    for (const { code, message } of warnings.filter((one) => !isTeammates || one.code !== "not-placed"))
      if (!said.has(message) || code === "npm-dependencies") context.warn(code, message);
    if (whole.has("claude-code") && !before?.whole.has("claude-code")) newlyWhole.push(name);
  }
  if (newlyWhole.length > 0 && !project.scope.global) {
    const { code, message } = wholeInProjectWarning(newlyWhole);
    context.warn(code, message);
  }
  // An import has its own lines for this, which also drop Claude Code's copy.
  if (newlyWhole.length > 0 && intent.kind !== "import")
    await warnOfTakenNames(context, candidate, newlyWhole, inspect);
}

async function warnOfTakenNames(
  context: Context,
  { scope, pins }: ProjectState,
  names: readonly string[],
  inspect: Inspect,
): Promise<void> {
  const [{ diskOf }, { namedPlugins }] = await Promise.all([
    import("../agents/context/disk.js"),
    import("../agents/context/claude-files.js"),
  ]);
  const plugins = new Set<string | undefined>();
  for (const name of names)
    plugins.add((await inspect(name, assertDefined(pins.get(name))))?.facts.extension?.scope);
  // Settings that cannot be read are for `context` to report, since they have nothing to do with this change.
  const taken = namedPlugins(diskOf(scope, () => {})).filter(({ plugin }) => plugins.has(plugin));
  if (taken.length === 0) return;
  const lines = taken.map(
    ({ id, file }) => `delete ${JSON.stringify(id)} from enabledPlugins in ${scopePath(scope, file)}`,
  );
  context.warn(
    "loads-twice",
    `claude-code does not load skillpm's plugin while its settings name one of that name from a marketplace that it knows, even as disabled. To have the pinned one:${listed(lines)}`,
  );
}
