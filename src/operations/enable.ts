import { changedNames, localSources, ownedPaths, withRequests } from "../change/candidate.js";
import { change } from "../change/change.js";
import { refuseNeeded } from "../change/resolution.js";
import { enabledPins } from "../manifest/dependencies.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Current } from "../project/project.js";
import { knownNames, requireProject } from "../project/project.js";
import type { ChangeOptions, ChangeResult } from "../types.js";

export interface EnableOptions extends ChangeOptions {
  names: readonly string[];
}

/** Takes packages out of the agents' folders, with what only they need. Their pins stay. */
export function disable(options: EnableOptions): Promise<ChangeResult> {
  return setEnabled("disable", options);
}

export function enable(options: EnableOptions): Promise<ChangeResult> {
  return setEnabled("enable", options);
}

function setEnabled(command: "enable" | "disable", options: EnableOptions): Promise<ChangeResult> {
  return change(command, options, async (current, { scope }) => {
    requireProject(scope, current);
    const { requests } = current.project;
    const names = knownNames(options.names, current);
    if (names.size === 0)
      throw new SkillpmError("usage", "No package is named.", `Run ${quotedCommand`${command} <name...>`}.`);
    const disabled = new Set(current.project.disabled);
    for (const name of names) disabled[command === "disable" ? "add" : "delete"](name);
    const project = withRequests({ ...current.project, disabled }, requests);
    const enabled = enabledPins(project, current.pins);
    if (command === "disable")
      refuseNeeded(
        command,
        names,
        [...requests.keys()].filter((name) => !disabled.has(name)),
        current.pins,
      );
    const stuck = [...names].find(
      (name) => enabled.has(name) !== (command === "enable") || !current.pins.has(name),
    );
    if (stuck !== undefined) {
      throw requests.has(stuck)
        ? new SkillpmError("lock-mismatch", `${stuck} is not pinned yet.`, `Run ${quotedCommand`install`}.`)
        : new SkillpmError(
            "usage",
            `${stuck} is only a dependency.`,
            `${quotedCommand`info ${stuck}`} shows which package to ${command}.`,
          );
    }
    const targets = new Set([...names, ...changedNames(current, project, current.pins)]);
    if (command === "disable") refuseInPlace(scope, current, targets);
    return { project, pins: current.pins, targets, skips: (name) => !targets.has(name) };
  });
}

/** A source is never moved, so agents would go on reading one that lies in their folders. */
function refuseInPlace(scope: Scope, current: Current, names: ReadonlySet<string>): void {
  const sources = localSources(scope, current.pins);
  for (const [path, { name }] of ownedPaths(scope, current).pinned) {
    if (!names.has(name) || !sources.has(diskPath(scope, path))) continue;
    const hint = "Move the source out of the agents' folders, and install it from there.";
    throw new SkillpmError("source-overlap", `${name} cannot be disabled: ${path} is its source.`, hint);
  }
}
