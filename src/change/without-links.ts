// What a change does differently on a system that cannot make links, in a project that commits its packages. Whatever
// it leaves there must be what a teammate's install would leave, or that teammate gets something to commit.

import { textContent } from "../activation/plan/disk.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import { hasComponents, isLive, isOnDemand, sameLockfile } from "../manifest/lockfile.js";
import { projectFileName } from "../manifest/names.js";
import { editProjectFile } from "../manifest/project-file.js";
import type { Context } from "../platform/context.js";
import { makesLinks } from "../platform/disk-traits.js";
import { layerOf } from "../project/chosen-layer.js";
import type { Project } from "../project/project.js";
import { layerStates, stateWith } from "../project/state.js";
import { isFrozen, type Proposal } from "./candidate.js";
import { commitsPackages } from "./git-index.js";

/** Turns the project to copies if the change may call for a new link. Every system can then place the same files. */
export async function withCopiesForAll(
  context: Context,
  project: Project,
  proposal: Proposal,
): Promise<Proposal> {
  const { candidate } = proposal;
  if (
    makesLinks ||
    proposal.isPersonal ||
    candidate.settings.copy !== undefined ||
    !mayNeedNewLink(layerOf(project, "team"), { ...proposal, candidate: layerStates(candidate).team })
  )
    return proposal;
  const isCommitted = candidate.settings.vendor ?? (project.hasLinks() || (await commitsPackages(project)));
  if (!isCommitted || project.scope.global) return proposal;
  context.warn(
    "vendor-copies",
    `This system cannot make the links that teammates would get, so this change sets "copy": true in ${projectFileName}. Commit that with the copies.`,
  );
  return {
    ...proposal,
    candidate: stateWith(candidate, { file: editProjectFile(candidate.file, { copy: true }) }),
  };
}

function mayNeedNewLink(project: Project, { candidate, intent }: Proposal): boolean {
  if (isFrozen(intent) || !["sync", "add", "update", "import", "toggle"].includes(intent.kind)) return false;
  const pins = [...candidate.enabled];
  const linksSkills = candidate.skillRoots().length > 1 && pins.some(([, { kind }]) => kind === "skill");
  if (!linksSkills && !pins.some(([, pin]) => hasComponents(pin) || isLive(pin))) return false;
  if (intent.kind === "toggle")
    return pins.some(
      ([name, pin]) =>
        !project.enabled.has(name) || isOnDemand(pin) !== isOnDemand(project.enabled.get(name) ?? pin),
    );
  const isSame = candidate.file.text === project.file.text && sameLockfile(candidate.pins, project.pins);
  // With no committed link to go by, even a plain install places copies.
  return !isSame || (linksSkills && !project.hasLinks());
}

/** Has each link written as git would write it here. That is needed to bring back a committed one, as in a rollback. */
export function withLinksAsText(steps: readonly PlannedStep[]): readonly PlannedStep[] {
  if (makesLinks) return steps;
  return steps.map((step) =>
    step.after?.type === "link" && step.wanted?.kind !== "saved"
      ? { ...step, after: textContent(step.after.target), text: step.after.target }
      : step,
  );
}
