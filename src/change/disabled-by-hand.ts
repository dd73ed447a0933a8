// Whoever sets `"disabled": true` by hand and commits it leaves the extension's entries and links in the commit. A clone
// has no record of having placed them, so it finds them from the extension's bytes.

import type { Placement, Placements } from "../activation/plan/placement.js";
import { fileOfPath } from "../activation/plan/placement.js";
import { componentPlaces } from "../agents/components/targets.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { scopePath, skillsFolders } from "../manifest/scope.js";
import { hasCode } from "../platform/errors.js";
import type { Project } from "../project/project.js";
import { layerStates } from "../project/state.js";
import { type Change, isUnattended } from "./candidate.js";

/** The team's disabled extensions that this machine has never seen, if git has anything in the agents' places. */
export async function disabledUnseen({ project, activates, intent }: Change): Promise<[string, Pin][]> {
  if (intent.kind !== "sync" || isUnattended(intent) || project.scope.global) return [];
  const { team } = layerStates(project);
  const isOn = (name: string) => [team, project, activates].some(({ enabled }) => enabled.has(name));
  const unseen = [...team.pins].filter(
    ([name, { kind, proposed }]) =>
      kind === "extension" && !proposed && !isOn(name) && !project.activeState().pins.has(name),
  );
  if (unseen.length === 0) return [];
  const { folders, configs } = componentPlaces(project.scope);
  const places = [...folders, ...configs.keys()].map((real) => scopePath(project.scope, real));
  const { paths } = await project.commits();
  return [...places, ...skillsFolders(team.roots())].some((place) => paths.has(place)) ? unseen : [];
}

/** Those that git tracks and that are just as skillpm would write them. Any other may be the project's own. */
export async function committedAsWritten(
  project: Project,
  components: Placements,
): Promise<[string, Placement][]> {
  const { paths } = await project.commits();
  return [...components].filter(([path, placement]) => {
    try {
      return (
        paths.has(fileOfPath(path, placement.content)) &&
        project.compare(path, placement).differences.length === 0
      );
    } catch (error) {
      if (hasCode(error, "invalid-file")) return false;
      throw error;
    }
  });
}
