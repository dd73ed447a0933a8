import type { Proposal } from "../change/candidate.js";
import { changedNames, refuseNeeded, withRequests } from "../change/candidate.js";
import { change } from "../change/change.js";
import { diskPath } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { localSources } from "../project/local-sources.js";
import type { Project } from "../project/project.js";
import { knownNames, requireProject, stateWith } from "../project/state.js";
import type { ChangeOptions, ChangeResult } from "../types.js";

export interface EnableOptions extends ChangeOptions {
  names: readonly string[];
}

/** Takes packages, and the dependencies that only they need, out of the agents' folders. Their pins stay. */
export function disable(options: EnableOptions): Promise<ChangeResult> {
  return setEnabled("disable", options);
}

export function enable(options: EnableOptions): Promise<ChangeResult> {
  return setEnabled("enable", options);
}

function setEnabled(command: "enable" | "disable", options: EnableOptions): Promise<ChangeResult> {
  return change(command, options, async (project): Promise<Proposal> => {
    requireProject(project);
    const { requests } = project;
    const names = knownNames(options.names, project);
    if (names.size === 0)
      throw new SkillpmError("usage", "No package is named.", `Run ${quotedCommand`${command} <name...>`}.`);
    const disabled = new Set(project.disabled);
    for (const name of names) disabled[command === "disable" ? "add" : "delete"](name);
    const candidate = stateWith(project, {
      file: withRequests(project.file, { requests, disabled }),
      pins: project.pins,
    });
    const { enabled } = candidate;
    if (command === "disable")
      refuseNeeded(
        command,
        names,
        [...requests.keys()].filter((name) => !disabled.has(name)),
        project.pins,
      );
    const stuck = [...names].find(
      (name) => enabled.has(name) !== (command === "enable") || !project.pins.has(name),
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
    const targets = new Set([...names, ...changedNames(project, candidate)]);
    if (command === "disable") refuseInPlace(project, targets);
    return { candidate, intent: { kind: "toggle", names: targets } };
  });
}

/** A package whose source lies in an agent's folder cannot be disabled, because skillpm never moves a source. */
function refuseInPlace({ scope, pins, places }: Project, names: ReadonlySet<string>): void {
  const sources = localSources(scope, pins);
  for (const [path, { name }] of places()) {
    if (!names.has(name) || !sources.has(diskPath(scope, path))) continue;
    const hint = "Move the source out of the agents' folders, and install it from there.";
    throw new SkillpmError("source-overlap", `${name} cannot be disabled: ${path} is its source.`, hint);
  }
}
