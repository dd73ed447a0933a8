import type { StagingContext } from "../../install/sources/source.js";
import { isLive } from "../../manifest/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import {
  namesWithPatchFiles,
  patchDisagreement,
  patchedNames,
  patchMismatch,
} from "../../project/patch-files.js";
import type { Project } from "../../project/project.js";
import type { ChangeOptions } from "../../types.js";
import type { Proposal } from "../candidate.js";

/**
 * Brings a proposal into line with the patch files. A package that was resolved anew gets its patch merged in, and
 * one that is installed again takes up a patch file that was changed by hand.
 */
export async function withPatches(
  context: StagingContext,
  project: Project,
  proposal: Proposal,
  options: Pick<ChangeOptions, "dryRun">,
): Promise<Proposal> {
  const { scope } = project;
  const { candidate, intent, staged = [] } = proposal;
  // The patch files are committed, so they are for the team's packages alone.
  if (project.file.isPersonal || intent.kind === "rollback") return proposal;
  const disagreementOf = (name: string) =>
    patchDisagreement(scope, name, assertDefined(candidate.pins.get(name)));
  if (intent.kind === "sync" && intent.frozen) {
    const problems = patchedNames(scope, candidate.pins)
      .filter((name) => !intent.held?.has(name))
      .flatMap((name) => disagreementOf(name) ?? []);
    if (problems.length > 0) throw patchMismatch(problems);
    return proposal;
  }
  const files = new Set(namesWithPatchFiles(scope));
  const resolved = new Set(staged.map(({ name }) => name));
  const isInstalled = (name: string) =>
    intent.kind === "sync" || (intent.kind === "add" && intent.names.has(name));
  const names = [...candidate.pins.keys()].filter(
    (name) =>
      !isLive(assertDefined(candidate.pins.get(name))) &&
      (files.has(name) || project.pins.get(name)?.patch) &&
      (resolved.has(name) || (isInstalled(name) && disagreementOf(name))),
  );
  if (names.length === 0) return proposal;
  const { carryPatches } = await import("./repatch.js");
  return carryPatches(context, project, proposal, names.toSorted(), options);
}
