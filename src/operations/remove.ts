import { findAgents } from "../agents/choose.js";
import { type Candidate, withRequests } from "../change/candidate.js";
import { change } from "../change/change.js";
import { refuseNeeded } from "../change/resolution.js";
import { neededBy } from "../manifest/dependencies.js";
import { editProjectFile } from "../manifest/project-file.js";
import type { Scope } from "../manifest/scope.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { agentsOf, type Current, knownNames, requireProject } from "../project/project.js";
import type { ChangeOptions, ChangeResult } from "../types.js";

export interface RemoveOptions extends ChangeOptions {
  names?: readonly string[] | undefined;
  /** Agents to drop from the project, instead of packages. */
  agents?: readonly string[] | undefined;
  /** Leave the folders and links, as the user's own. */
  keepFiles?: boolean | undefined;
}

export async function remove(options: RemoveOptions): Promise<ChangeResult> {
  const { names = [], agents = [], keepFiles } = options;
  if (names.length > 0 === agents.length > 0 || (keepFiles && agents.length > 0)) {
    const hint = `Run ${quotedCommand`remove <name...> [--keep-files]`}, or ${quotedCommand`remove --agent <id...>`}.`;
    throw new SkillpmError(
      "usage",
      names.length + agents.length === 0
        ? "Nothing is named."
        : "Name either packages or agents: every agent of a project gets every package.",
      hint,
    );
  }
  return change("remove", options, async (current, { scope }) => {
    const named = knownNames(names, current);
    requireProject(scope, current);
    if (agents.length > 0) return withoutAgents(scope, current, agents);
    const staying = [...current.project.requests.keys()].filter((name) => !named.has(name));
    refuseNeeded("remove", named, staying, current.pins);
    const needed = neededBy(staying, current.pins);
    const removed = new Set([...neededBy(named, current.pins).keys()].filter((name) => !needed.has(name)));
    const without = <T>(all: ReadonlyMap<string, T>) =>
      new Map([...all].filter(([name]) => !removed.has(name)));
    return {
      project: withRequests(current.project, without(current.project.requests)),
      pins: current.lockText === null ? null : without(current.pins),
      targets: removed,
      onlyRemoves: true,
      // Nothing about another package may stand in the way of a removal.
      skips: (name) => !removed.has(name),
      ...(keepFiles ? { released: removed } : {}),
    };
  });
}

function withoutAgents(scope: Scope, current: Current, ids: readonly string[]): Candidate {
  const chosen = agentsOf(scope, current.project);
  const dropped = findAgents(ids, scope);
  const stranger = dropped.find((agent) => !chosen.includes(agent));
  const known = `The project's agents are: ${chosen.map(({ id }) => id).join(", ")}.`;
  if (stranger)
    throw new SkillpmError("unknown-agent", `${stranger.id} is not one of the project's agents.`, known);
  const agents = chosen.filter((agent) => !dropped.includes(agent)).map(({ id }) => id);
  if (agents.length === 0) {
    throw new SkillpmError(
      "usage",
      "A project needs at least one agent.",
      `Add another first, with ${quotedCommand`install --agent <id>`}.`,
    );
  }
  return {
    project: editProjectFile(current.project, { agents }),
    pins: current.lockText === null ? null : current.pins,
    targets: "all",
    onlyRemoves: true,
  };
}
