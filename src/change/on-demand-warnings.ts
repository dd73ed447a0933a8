// What a person must be told when skills go on demand, or suggestions begin.

import { join } from "node:path";
import type { PlannedStep } from "../activation/plan/plan.js";
import { switchedFolders } from "../agents/components/on-demand.js";
import { skillHeadBytes } from "../manifest/frontmatter.js";
import { isOnDemand } from "../manifest/lockfile.js";
import { skillFileName, suggestionsOwner } from "../manifest/names.js";
import { diskPath, realFolderOf } from "../manifest/scope.js";
import { sortedEntries } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { firstFew, isSystemError, listed } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { commandLine, quotedCommand } from "../platform/hints.js";
import { findProgram } from "../platform/programs.js";
import type { PlacedComponents } from "../project/components.js";
import type { Inspect } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { type ProjectState } from "../project/state.js";
import { type Change, onlyRemoves } from "./candidate.js";

/** Says what no longer happens by itself. A teammate who only installs what is locked was not the one to choose it. */
export async function warnOfOnDemand(
  context: Context,
  { project, activates, intent }: Change,
  steps: readonly PlannedStep[],
  { derived, inspect }: { derived: ReadonlyMap<string, PlacedComponents>; inspect: Inspect },
): Promise<void> {
  if (steps.some(({ wanted }) => wanted?.name === suggestionsOwner)) warnOfHookNeeds(context, steps);
  if (intent.kind === "rollback" || onlyRemoves(intent)) return;
  const moved = new Map(
    [...activates.enabled].filter(([name, pin]) => isOnDemand(pin) !== isOnDemand(project.pins.get(name))),
  );
  if (moved.size > 0)
    await warnOfParted(context, project, activates, { moved: new Set(moved.keys()), inspect });
  if (![...activates.enabled.values()].some(isOnDemand)) return;
  const hasMore = [...moved.values()].some(isOnDemand);
  if (!activates.settings.suggest && (hasMore || project.settings.suggest))
    context.warn(
      "no-suggestions",
      `The model will not find skills on demand by itself. To tell it of those that fit each prompt, run ${quotedCommand`install --suggest`}.`,
    );
  const told = [...project.enabled.values()].some(isOnDemand) ? project.agents() : [];
  const newAgents = activates.agents().filter((agent) => !told.includes(agent));
  const switched = switchedFolders(activates.agents(), activates.scope).flatMap(({ switches }) => switches);
  const others = newAgents.flatMap(({ id }) => (switched.some(({ target }) => target.id === id) ? [] : id));
  if (others.length > 0)
    context.warn(
      "agent-limits",
      `Skills on demand cannot be called by name in ${firstFew(others, 6).join(", ")}, since they are kept out of the folders there.`,
    );
  if (
    [...derived].some(([name, { lacksSwitch }]) => lacksSwitch && (newAgents.length > 0 || moved.has(name)))
  )
    context.warn(
      "agent-limits",
      "One of your agents may list skills on demand after all: its switch belongs in a file or folder of the team's, which nothing personal changes.",
    );
}

function warnOfHookNeeds({ warn }: Context, steps: readonly PlannedStep[]): void {
  if (findProgram("skillpm") === undefined)
    warn(
      "agent-limits",
      "skillpm is not on the PATH, so agents get no suggestions until it is installed there.",
    );
  if (steps.some(({ path, wanted }) => wanted?.name === suggestionsOwner && path.includes("hooks.json#")))
    warn(
      "agent-limits",
      "Codex runs the hook for suggestions only once you have approved it there, with /hooks.",
    );
}

/** Skills on demand lie side by side in one folder and the others in another, so a `../` path between the two fails. */
async function warnOfParted(
  { warn }: Context,
  project: Project,
  { enabled }: ProjectState,
  { moved, inspect }: { moved: ReadonlySet<string>; inspect: Inspect },
): Promise<void> {
  const skills = sortedEntries(enabled).filter(([, { kind }]) => kind === "skill");
  const sides = new Map(skills.map(([name, pin]) => [name, isOnDemand(pin)]));
  if (new Set(sides.values()).size < 2) return;
  const pairs: [from: string, to: string][] = [];
  for (const [name, pin] of skills) {
    const text = isOnDemand(pin)
      ? (await inspect(name, pin))?.switched?.get(skillFileName)
      : installedText(project, name);
    for (const other of new Set(
      Array.from(text?.matchAll(/\.\.\/([\w.-]+)\//g) ?? [], ([, one = ""]) => one),
    ))
      if (sides.get(other) === !sides.get(name) && (moved.has(name) || moved.has(other)))
        pairs.push([name, other]);
  }
  if (pairs.length === 0) return;
  const lines = pairs.map(([from, to]) => `${from} refers to ../${to}/`);
  const rest = [...new Set(pairs.flat().filter((name) => !sides.get(name)))];
  warn(
    "missing-files",
    `These paths fail while only one of the two skills is on demand:${listed([...firstFew(lines, 10), `To put the others on demand too, run: ${commandLine`enable ${rest} --on-demand`}`])}`,
  );
}

/** It serves only a warning, so a skill that is not in place is passed over. */
function installedText({ scope, pins, roots }: Project, name: string): string | undefined {
  const pin = pins.get(name);
  try {
    const folder = pin && diskPath(scope, realFolderOf(name, pin, roots()));
    return folder && readBytes(join(folder, skillFileName), { length: skillHeadBytes }).toString();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}
