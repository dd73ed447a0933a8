import { isOnDemand } from "../manifest/lockfile.js";
import { findScope } from "../manifest/scope.js";
import { isSystemError, rethrowUnlessUserError } from "../platform/errors.js";
import { commandLine } from "../platform/hints.js";
import { withInvocation } from "../platform/invocation.js";
import { layerStates, type ProjectState, readProjectFiles } from "../project/state.js";
import { obstacleFinder } from "./on-demand.js";

/**
 * The commands that take skills out of the agents' lists, and have them suggested instead. The team's skills, the
 * personal ones and the global ones each need other flags, so these are for whichever are the most. There are none if no
 * skill can be on demand.
 */
export function budgetRemedy(project: ProjectState): string[] {
  const { team, own } = layerStates(project);
  const [most] = [team, own, ...(project.scope.global ? [] : globalState(project))]
    .map((state) => ({ state, count: movableCount(state) }))
    .toSorted((left, right) => right.count - left.count);
  if (!most?.count) return [];
  const { state } = most;
  // Suggestions are a setting of the team's, also for personal skills.
  const { suggest } = (state === own ? team : state).settings;
  return withInvocation({ global: state.scope.global }, () => [
    commandLine`enable '*' --on-demand ${state === own ? ["--personal"] : []}`,
    ...(suggest ? [] : [commandLine`install --suggest`]),
  ]);
}

function movableCount(state: ProjectState): number {
  const obstacleTo = obstacleFinder(state);
  return [...state.enabled].filter(([name, pin]) => !isOnDemand(pin) && !obstacleTo(name)).length;
}

function globalState({ scope }: ProjectState): ProjectState[] {
  try {
    return [readProjectFiles(findScope({ cwd: scope.cwd, global: true }))];
  } catch (error) {
    // A command with -g would fail on the same file, and so it is no remedy.
    if (!isSystemError(error)) rethrowUnlessUserError(error);
    return [];
  }
}
