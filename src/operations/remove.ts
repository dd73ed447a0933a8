import { findAgents } from "../agents/choose.js";
import type { Proposal } from "../change/candidate.js";
import { refuseNeeded } from "../change/candidate.js";
import { change } from "../change/change.js";
import { ownAgents, withRequests } from "../change/entries.js";
import { refuseTeams } from "../change/overrides.js";
import { presetsNamed } from "../change/update-presets.js";
import { neededBy } from "../manifest/dependencies.js";
import { isOnDemand } from "../manifest/lockfile.js";
import { normaliseName, projectFileName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import { findScope } from "../manifest/scope.js";
import { isSystemError, rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Project } from "../project/project.js";
import { withSourcesExpanded } from "../project/selection.js";
import { knownNames, readSettings, requireProject, stateWith } from "../project/state.js";
import type { ChangeOptions, ChangeResult, PersonalOptions } from "../types.js";

export interface RemoveOptions extends ChangeOptions, PersonalOptions {
  /** Packages, or sources: a source stands for all that was installed from it. */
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
  return change("remove", options, async (project, _context, whole): Promise<Proposal> => {
    if (project.file.isPersonal) refuseTeams("remove", names, whole);
    refuseGlobal(names, project, keepFiles);
    // What is installed only as a dependency goes when nothing needs it any more.
    const words = withSourcesExpanded(names, project, (name) => project.requests.has(name));
    refusePresets(words, project);
    const named = knownNames(words, project);
    requireProject(project);
    if (agents.length > 0) return withoutAgents(project, agents);
    const staying = [...project.requests.keys()].filter((name) => !named.has(name));
    refuseNeeded("remove", named, staying, project.pins);
    const needed = neededBy(staying, project.pins);
    const removed = new Set([...neededBy(named, project.pins).keys()].filter((name) => !needed.has(name)));
    if (keepFiles) refuseKeptOnDemand(removed, project);
    const without = <T>(all: ReadonlyMap<string, T>) =>
      new Map([...all].filter(([name]) => !removed.has(name)));
    return {
      candidate: stateWith(project, {
        file: withRequests(project.file, { ...project, requests: without(project.requests) }),
        pins: project.hasLockfile ? without(project.pins) : null,
      }),
      intent: { kind: "remove", names: removed, keepFiles: keepFiles ?? false },
    };
  });
}

function refusePresets(words: readonly string[], project: Project): void {
  const [preset] = words.flatMap((word) => presetsNamed(word, project));
  if (preset === undefined) return;
  throw new SkillpmError(
    "unknown-package",
    `${preset} is a preset, and not a package.`,
    `To stop following it, take it out of "extends" in ${projectFileName}, and run ${quotedCommand`install`}.`,
  );
}

/** The folder of a skill on demand would be kept where no agent looks, with switches that nothing takes back. */
function refuseKeptOnDemand(names: ReadonlySet<string>, { enabled, file }: Project): void {
  const hidden = [...enabled].flatMap(([name, pin]) => (names.has(name) && isOnDemand(pin) ? name : []));
  if (hidden.length === 0) return;
  throw new SkillpmError(
    "usage",
    `--keep-files would keep ${hidden.join(", ")} on demand, where no agent looks.`,
    `First run ${quotedCommand`enable ${[...hidden, ...(file.isPersonal ? ["--personal"] : [])]}`}.`,
  );
}

/** Names that the project lacks may be the user's own, from `install -g`. */
function refuseGlobal(typed: readonly string[], { scope, pins, requests }: Project, keepFiles = false): void {
  const unknown = typed.map(normaliseName).filter((name) => !pins.has(name) && !requests.has(name));
  if (scope.global || unknown.length === 0) return;
  let names: string[];
  try {
    const own = readSettings(findScope({ global: true, cwd: scope.cwd })).requests;
    names = unknown.filter((name) => own.has(name));
  } catch (error) {
    // The names are unknown here in any case, and that is the error to report.
    if (!isSystemError(error)) rethrowUnlessUserError(error);
    return;
  }
  if (names.length === 0) return;
  throw new SkillpmError(
    "unknown-package",
    `This project has no package named ${names.map((name) => `"${name}"`).join(", ")}, but your global ones do.`,
    `Run ${quotedCommand`remove -g ${[...names, ...(keepFiles ? ["--keep-files"] : [])]}`}.`,
  );
}

function withoutAgents(project: Project, ids: readonly string[]): Proposal {
  const { isPersonal, settings } = project.file;
  const chosen = isPersonal ? findAgents(settings.agents ?? [], project.scope) : project.agents();
  const whose = isPersonal ? "your own" : "the project's";
  const dropped = findAgents(ids, project.scope);
  const stranger = dropped.find((agent) => !chosen.includes(agent));
  const known = `${isPersonal ? "Your own" : "The project's"} agents are: ${chosen.map(({ id }) => id).join(", ") || "none"}.`;
  if (stranger)
    throw new SkillpmError("unknown-agent", `${stranger.id} is not one of ${whose} agents.`, known);
  for (const { preset } of project.layers) {
    const given = dropped.find((agent) =>
      findAgents(preset?.settings.agents ?? [], project.scope).includes(agent),
    );
    if (preset && given)
      throw new SkillpmError(
        "usage",
        `The preset ${preset.name} gives the agent ${given.id}, so it cannot be removed here.`,
        "Ask whoever keeps the preset.",
      );
  }
  const agents = chosen.filter((agent) => !dropped.includes(agent)).map(({ id }) => id);
  if (agents.length === 0 && !isPersonal) {
    throw new SkillpmError(
      "usage",
      "A project needs at least one agent.",
      `Add another first, with ${quotedCommand`install --agent <id>`}.`,
    );
  }
  return {
    candidate: stateWith(project, {
      file: editProjectFile(project.file, { agents: ownAgents(project.file, agents) }),
    }),
    intent: { kind: "drop-agents" },
  };
}
