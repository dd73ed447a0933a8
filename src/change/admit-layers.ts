// Admission in a project with a personal layer. The team's files must come out as they would without that layer.

import type { PlannedStep } from "../activation/plan/plan.js";
import type { StagingContext } from "../install/sources/source.js";
import { samePin } from "../manifest/lockfile.js";
import { projectFileName } from "../manifest/names.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Packages } from "../project/packages.js";
import type { ProjectState } from "../project/state.js";
import { layerStates, withPersonal } from "../project/state.js";
import type { ChangeOptions } from "../types.js";
import { type Admission, admit, withAdmission } from "./admit.js";
import { type Change, teamsPartOf } from "./candidate.js";

/** Admits the change, and gives the state that the files of both layers will hold. */
export async function admitLayers(
  context: StagingContext,
  change: Change,
  steps: readonly PlannedStep[],
  packages: Packages,
  options: ChangeOptions,
): Promise<{ admission: Admission; final: ProjectState }> {
  const { project, candidate, intent, isPersonal } = change;
  const admission = await admit(context, change, steps, packages, options);
  if (!candidate.personal && !isPersonal) return { admission, final: withAdmission(change, admission) };

  const [before, { team, own }] = [layerStates(project), layerStates(candidate)];
  const isYours = (name: string) => candidate.personal?.names.has(name) === true;
  const share = (isOwn: boolean) => ({
    // A package that is on for one person alone is theirs to approve.
    approvals: new Map(
      [...admission.approvals].filter(([name]) => (isYours(name) || !team.enabled.has(name)) === isOwn),
    ),
    signers: new Map([...admission.signers].filter(([name]) => isYours(name) === isOwn)),
  });
  const teams = share(false);
  if (isPersonal && teams.approvals.size > 0) {
    const names = [...teams.approvals.keys()];
    throw new SkillpmError(
      "team-owned",
      `${projectFileName} lacks an approval of ${names.join(", ")}, and a personal change does not write that file.`,
      `If you have read them, run ${quotedCommand`approve ${names}`} first, and commit that.`,
    );
  }
  const hidden = isPersonal ? undefined : await admitHidden(context, change, packages, options);
  const finalTeam = isPersonal
    ? team
    : withAdmission(
        { project: before.team, candidate: team, intent },
        {
          approvals: new Map([...teams.approvals, ...(hidden?.approvals ?? [])]),
          signers: new Map([...teams.signers, ...(hidden?.signers ?? [])]),
        },
      );
  const finalOwn = withAdmission({ project: before.own, candidate: own, intent }, share(true));
  const isSame = finalTeam === team && finalOwn === own;
  return {
    admission,
    final: isSame ? candidate : withPersonal(finalTeam, finalOwn, await project.commits()),
  };
}

/** A new pin of the team's reaches teammates even if it is off or replaced here, so it needs its checks and approval. */
async function admitHidden(
  context: StagingContext,
  change: Change,
  packages: Packages,
  options: ChangeOptions,
): Promise<Admission | undefined> {
  const part = teamsPartOf(change);
  const hidden = new Set(
    [...part.activates.enabled].flatMap(([name, pin]) =>
      samePin(pin, change.activates.enabled.get(name)) || samePin(pin, part.project.enabled.get(name))
        ? []
        : name,
    ),
  );
  if (hidden.size === 0) return undefined;
  const roleOf = (name: string) => (hidden.has(name) ? part.roleOf(name) : "skip");
  return admit(context, { ...part, roleOf }, [], packages, { ...options, filesOnly: true });
}
