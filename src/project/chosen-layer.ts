// Which layer a command edits, and the view of the project that it gets.

import { normaliseName } from "../manifest/names.js";
import { SkillpmError } from "../platform/errors.js";
import type { Project } from "./project.js";
import type { ProjectState } from "./state.js";
import { layerStates } from "./state.js";

export interface LayerChoice {
  personal?: boolean | undefined;
  names?: readonly string[] | undefined;
  /** Whether a name means the personal link that stands in for it, and not the team's pin. */
  prefersOwn?: boolean;
  /** Whether the command starts the team's layer if there is none. */
  startsProject?: boolean;
}

/** The layer that a command works on. It is the personal one if that is asked for, or has all that is named. */
export function chosenLayer(
  project: ProjectState,
  { personal, names = [], prefersOwn, startsProject }: LayerChoice,
): "team" | "own" {
  if (personal && project.scope.global)
    throw new SkillpmError(
      "usage",
      "--personal is for a project; with -g all is yours already.",
      "Give one of them.",
    );
  if (personal || !project.personal) return personal ? "own" : "team";
  const { team, own, names: inEffect } = project.personal;
  if (team.file.text === null && !team.hasLockfile && !startsProject) return "own";
  const has = ({ pins, requests }: ProjectState, word: string) => {
    // A component is named after its package.
    const name = normaliseName(word.split(":", 1)[0] ?? "");
    return pins.has(name) || requests.has(name);
  };
  const yours = names.filter(
    (name) => has(own, name) && (!has(team, name) || (prefersOwn && inEffect.has(normaliseName(name)))),
  );
  if (yours.length === 0 || yours.length === names.length) return yours.length === 0 ? "team" : "own";
  throw new SkillpmError(
    "usage",
    `Personal packages are named along with others: ${yours.join(", ")}.`,
    "Run the command once for your own packages, and once for the team's.",
  );
}

/** The project as if it had only the team's layer, or only the personal one. A command edits such a view. */
export function layerOf(project: Project, layer: "team" | "own"): Project {
  if (layer === "team") return project.personal ? { ...project, ...project.personal.team } : project;
  const { agents: chosen, skillRoots } = project;
  const lock = { lockText: project.personalLockText, merge: undefined };
  return { ...project, ...layerStates(project).own, ...lock, agents: chosen, skillRoots };
}
