import { isDeepStrictEqual } from "node:util";
import type { StagingContext } from "../install/sources/source.js";
import { lockfileName } from "../manifest/names.js";
import { samePresets } from "../manifest/project-file.js";
import type { Signer } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { blaming } from "../platform/blame.js";
import { assertDefined } from "../platform/collections.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Inspect } from "../project/packages.js";
import { readPolicies } from "../provenance/policy.js";
import type { PolicyResult } from "../provenance/policy-check.js";
import { describeSigners, isSameProof, lostSigners } from "../provenance/signers.js";
import type { ChangeOptions, SignerChange } from "../types.js";
import type { Admission } from "./admit.js";
import { enforcePolicies } from "./admit-policy.js";
import type { Change } from "./candidate.js";
import { goesBack, isFrozen, onlyRemoves } from "./candidate.js";

/**
 * Holds what a change activates or pins anew against the policies, and gives the signers that the lockfile must
 * record. A plain install looks at the other packages too, so that a new rule's signers come to be locked.
 */
export async function admitSigners(
  context: StagingContext,
  { project, candidate, intent, staged, roleOf }: Change,
  activated: ReadonlySet<string>,
  inspect: Inspect,
  options: ChangeOptions,
): Promise<{ signers: Admission["signers"]; results: ReadonlyMap<string, PolicyResult> }> {
  const signers = new Map<string, Signer | undefined>();
  if (onlyRemoves(intent)) return { signers, results: new Map() };
  const { pins, enabled } = candidate;
  const policies = readPolicies(candidate, options.policy);
  const resolved = new Set(staged.map(({ name }) => name));
  const blocks = (name: string) => activated.has(name) || (resolved.has(name) && enabled.has(name));
  // A preset can bring a rule that a package breaks which nothing else has changed.
  const hasNewRules = !samePresets(project.file.presets, candidate.file.presets);
  const names = [...pins.keys()].filter(
    (name) =>
      activated.has(name) ||
      resolved.has(name) ||
      (policies.length > 0 && enabled.has(name) && (roleOf(name) === "repair" || hasNewRules)),
  );
  const { active } = project;
  const isProved = (name: string, pin: Pin) =>
    resolved.has(name) ||
    (goesBack(intent)
      ? !intent.to.unadmitted.includes(name)
      : active?.checks.get(name)?.signature === "verified" && isSameProof(active.pins().get(name), pin));
  const results = await enforcePolicies(context, candidate, { policies, inspect, names, blocks, isProved });
  if (goesBack(intent)) return { signers, results };

  const frozen = isFrozen(intent);
  const changes: SignerChange[] = [];
  for (const name of frozen ? names.filter(blocks) : names) {
    const [before, pin] = [project.pins.get(name), assertDefined(pins.get(name))];
    const signer = signerOf(pin, before, results.get(name));
    if (!frozen && !isDeepStrictEqual(signer, pin.signer)) signers.set(name, signer);
    const lost = before ? lostSigners(before, { ...pin, signer }) : [];
    if (lost.length > 0) changes.push({ name, from: lost, to: describeSigners({ ...pin, signer }) });
  }
  await requireApproval(changes, { ...options, frozen }, context);
  return { signers, results };
}

/** The same bytes keep their signer on a machine whose policy has no rule for them. */
function signerOf(pin: Pin, before: Pin | undefined, result: PolicyResult | undefined): Signer | undefined {
  const isDisproved = result?.findings.some(({ finding }) => finding.rule === "signer-mismatch");
  const kept = before?.digest === pin.digest && !isDisproved ? before.signer : undefined;
  return result?.signature.signer ?? kept;
}

async function requireApproval(
  changes: SignerChange[],
  { allow, approveSigners, dryRun, frozen }: ChangeOptions & { frozen: boolean | undefined },
  context: StagingContext,
): Promise<void> {
  if (changes.length === 0) return;
  if (!frozen && (allow?.includes("signer-change") || (!dryRun && (await approveSigners?.(changes))))) return;
  const error = blaming(changes, (some) => refusal(some, frozen));
  if (!dryRun || frozen) throw error;
  context.warn("signer-changed", `${error.message}\n  ${error.hint}`);
}

function refusal(changes: readonly SignerChange[], frozen: boolean | undefined): SkillpmError {
  const lines = changes.flatMap(({ name, from, to }) => [
    name,
    `  was: ${from.join("; ")}`,
    `  now: ${to.join("; ") || "no trusted signer"}`,
  ]);
  const message = `These would lose or change their signer:${listed(lines)}`;
  const hint = frozen
    ? `Find out why ${lockfileName} says otherwise. ${quotedCommand`install --allow signer-change`} locks the present signer.`
    : "If the publisher confirms it, add: --allow signer-change";
  return new SkillpmError("signer-changed", message, hint);
}
