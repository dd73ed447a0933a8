import { isDeepStrictEqual } from "node:util";
import { projectFileName } from "../manifest/names.js";
import { hasSource } from "../manifest/project-file.js";
import { blame } from "../platform/blame.js";
import type { Context } from "../platform/context.js";
import { hasCode, listed, messageOf, SkillpmError } from "../platform/errors.js";
import type { Project } from "../project/project.js";
import { missingRequired, presetBreaches } from "../project/project-policy.js";
import { layerStates, type ProjectState } from "../project/state.js";
import { type Policy, readPolicies } from "../provenance/policy.js";
import { type PolicyFinding, waiverOf } from "../provenance/waivers.js";
import type { PolicyOptions } from "../types.js";
import { onlyRemoves, type Proposal } from "./candidate.js";

/**
 * Holds the team's presets, and what it must have, against the policies. As with packages, a policy stops only a breach
 * that this change brings about. A plain `install` and an `update` warn of the others.
 */
export function admitProject(
  context: Context,
  project: Project,
  { candidate, intent }: Proposal,
  options: PolicyOptions,
): void {
  const [before, after] = [layerStates(project).team, layerStates(candidate).team];
  const { scope } = after;
  let policies: Policy[];
  try {
    policies = readPolicies(after, options.policy);
  } catch (error) {
    // A policy that cannot be read must not keep anybody from taking a package out.
    if (!onlyRemoves(intent) || !hasCode(error, "invalid-file")) throw error;
    return context.warn("policy-violation", `What the policy requires was not checked: ${messageOf(error)}`);
  }
  const looksAtAll = ["sync", "update", "write-files"].includes(intent.kind);
  if (looksAtAll) warnOfIdleAmendments(context, after);
  const refusals: PolicyFinding[] = [];
  function judge(found: PolicyFinding, blocks: boolean, digest?: string): void {
    if (waiverOf(found, policies, scope, () => [digest])) return;
    if (blocks) refusals.push(found);
    else if (looksAtAll) context.warn("policy-violation", `${found.finding.message}.`);
  }

  for (const { preset } of after.layers) {
    if (!preset) continue;
    const { name, pin } = preset;
    const isActive = isDeepStrictEqual(layerStates(project.activeState()).team.file.presets?.get(name), pin);
    const blocks = !isActive && (looksAtAll || !isDeepStrictEqual(before.file.presets?.get(name), pin));
    for (const found of presetBreaches(name, pin, policies, scope)) judge(found, blocks, pin.digest);
  }
  // The project as it was is judged by the new policies too, so a new rule does not stop the update that brings it.
  const keyOf = ({ finding, policy }: PolicyFinding) =>
    `${policy?.file} ${finding.package ?? finding.message}`;
  const missing = missingRequired(after, policies);
  const known = new Set((missing.length > 0 ? missingRequired(before, policies) : []).map(keyOf));
  for (const found of missing) judge(found, !known.has(keyOf(found)));
  refuseBreaches(refusals, movedPresets(before, after));
}

/** The presets that are new or have another pin. An update can go on without them. */
function movedPresets(...[before, after]: [ProjectState, ProjectState]): string[] {
  return [...(after.file.presets ?? [])].flatMap(([name, { digest }]) =>
    before.file.presets?.get(name)?.digest === digest ? [] : name,
  );
}

function warnOfIdleAmendments({ warn }: Context, { file, requests }: ProjectState): void {
  for (const [name, entry] of Object.entries(file.settings.packages ?? {}))
    if (!hasSource(entry) && !requests.has(name))
      warn(
        "preset-ignored",
        `${projectFileName} amends ${name}, which no preset gives. Give that entry a "source", or delete it.`,
      );
}

export function refuseBreaches(breaches: readonly PolicyFinding[], causes: readonly string[]): void {
  if (breaches.length === 0) return;
  const lines = breaches.map(({ finding: { rule, message } }) => `${message} [${rule}]`);
  const message = `A policy forbids this:${listed(lines)}`;
  throw blame(causes, new SkillpmError("policy-violation", message, "Ask whoever keeps the policy."));
}
