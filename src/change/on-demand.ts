// Putting skills on demand and back.

import { isOnDemand } from "../manifest/lockfile.js";
import type { Request } from "../manifest/schemas/project.js";
import { diskPath } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { localSources } from "../project/local-sources.js";
import { type ProjectState, stateWith } from "../project/state.js";
import { withRequests } from "./entries.js";

function requestOnDemand({ onDemand: _earlier, ...request }: Request, onDemand: boolean): Request {
  return onDemand ? { ...request, onDemand } : request;
}

/** The state with these requested skills on demand, or back in the model's list. Their pins stay. */
export function withOnDemand(state: ProjectState, names: Iterable<string>, onDemand: boolean): ProjectState {
  const [requests, pins] = [new Map(state.requests), new Map(state.pins)];
  let hasChanged = false;
  for (const name of names) {
    const [request, pin] = [requests.get(name), pins.get(name)];
    if (!request || !pin?.request || pin.kind !== "skill") continue;
    if ((request.onDemand ?? false) === onDemand && isOnDemand(pin) === onDemand) continue;
    requests.set(name, requestOnDemand(request, onDemand));
    pins.set(name, { ...pin, request: requestOnDemand(pin.request, onDemand) });
    hasChanged = true;
  }
  if (!hasChanged) return state;
  return stateWith(state, { file: withRequests(state.file, { requests, disabled: state.disabled }), pins });
}

/** Gives the reason why a package cannot be on demand, if there is one. */
export function obstacleFinder(state: ProjectState): (name: string) => SkillpmError | undefined {
  const { scope, pins, requests } = state;
  const sources = lazy(() => localSources(scope, pins));
  return (name) => {
    const pin = pins.get(name);
    if (pin?.kind === "extension") {
      const message = `${name} is an extension, and only skills can be on demand: its commands and subagents call its skills by name.`;
      const hint = `Install its skills by themselves, with -s and --on-demand. ${quotedCommand`disable ${`${name}:skills`}`} leaves them out of it.`;
      return new SkillpmError("usage", message, hint);
    }
    if (pin && !requests.has(name)) {
      const hint = `Install it by itself, with --on-demand. ${quotedCommand`info ${name}`} shows its source.`;
      return new SkillpmError("usage", `${name} is only a dependency.`, hint);
    }
    const home = state.skillRoots().find(({ path }) => sources().has(diskPath(scope, `${path}/${name}`)));
    if (!home) return undefined;
    const message = `${name} cannot be on demand: ${home.path}/${name} is its source, and skillpm never moves a source.`;
    return new SkillpmError(
      "source-overlap",
      message,
      "Move it out of the agents' folders, and install it from there.",
    );
  };
}

export function refuseObstacles(state: ProjectState, names: Iterable<string>): void {
  const obstacleTo = obstacleFinder(state);
  for (const name of names) {
    const obstacle = obstacleTo(name);
    if (obstacle) throw obstacle;
  }
}
