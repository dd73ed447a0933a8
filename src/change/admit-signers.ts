import { isDeepStrictEqual } from "node:util";
import type { StagingContext } from "../install/sources/source.js";
import { evidenceFor } from "../install/stage/npm-provenance.js";
import { enabledPins } from "../manifest/dependencies.js";
import { withoutEmpty } from "../manifest/json.js";
import { lockfileName } from "../manifest/names.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { assertDefined } from "../platform/collections.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Stock } from "../project/packages.js";
import type { Current } from "../project/project.js";
import { readPolicies } from "../provenance/policy.js";
import type { PolicyResult } from "../provenance/policy-check.js";
import { describeSigners, isSameProof, lostSigners } from "../provenance/signers.js";
import type { ChangeOptions, SignerChange } from "../types.js";
import { enforcePolicies } from "./admit-policy.js";
import { type Candidate, includes } from "./candidate.js";

/**
 * Holds what a change activates or pins anew against the policies, and gives the pins with their verified
 * signers. A plain install looks at the rest too, so that a new rule's signers come to be locked.
 */
export async function settleSigners(
  context: StagingContext,
  current: Current,
  candidate: Candidate,
  { activated, stock }: { activated: ReadonlySet<string>; stock: Stock },
  options: ChangeOptions,
): Promise<{ pins: Pins; policyResults: Map<string, PolicyResult> }> {
  const { project, rollback, frozen, onlyRemoves, staged = [] } = candidate;
  const pins = new Map(candidate.locks ?? candidate.pins ?? []);
  if (onlyRemoves && staged.length === 0) return { pins, policyResults: new Map() };
  const policies = readPolicies(context.scope, project, options.policy);
  const fresh = new Set(staged.map(({ name }) => name));
  for (const name of fresh) {
    const pin = assertDefined(pins.get(name));
    if (pin.source.type === "npm") pins.set(name, { ...pin, ...(await evidenceFor(pin.source, context)) });
  }
  const enabled = enabledPins(project, pins);
  const blocks = (name: string) => activated.has(name) || (fresh.has(name) && enabled.has(name));
  const names = [...pins.keys()].filter(
    (name) =>
      activated.has(name) ||
      fresh.has(name) ||
      (policies.length > 0 && enabled.has(name) && includes(candidate.repairs, name)),
  );
  const isProved = (name: string, pin: Pin) =>
    fresh.has(name) ||
    (rollback
      ? !rollback.to.unadmitted.includes(name)
      : current.active?.checks?.[name]?.signature === "verified" &&
        isSameProof(current.activePins.get(name), pin));
  const policyResults = await enforcePolicies(
    { context, project, pins, policies, stock, isProved },
    names,
    blocks,
  );
  if (rollback) return { pins, policyResults };

  const changes: SignerChange[] = [];
  for (const name of frozen ? names.filter(blocks) : names) {
    const [before, pin] = [current.pins.get(name), assertDefined(pins.get(name))];
    const next = withSigner(pin, before, policyResults.get(name));
    if (!frozen && !isDeepStrictEqual(next, pin)) pins.set(name, next);
    const lost = before ? lostSigners(before, next) : [];
    if (lost.length > 0) changes.push({ name, from: lost, to: describeSigners(next) });
  }
  await requireApproval(changes, { ...options, frozen }, context);
  return { pins, policyResults };
}

/** The same bytes keep their signer on a machine whose policy has no rule for them. */
function withSigner(pin: Pin, before: Pin | undefined, policyResult: PolicyResult | undefined): Pin {
  const isDisproved = policyResult?.findings.some(({ finding }) => finding.rule === "signer-mismatch");
  const kept = before?.digest === pin.digest && !isDisproved ? before.signer : undefined;
  const signer = policyResult?.signature.signer ?? kept;
  return signer || pin.signer ? withoutEmpty({ ...pin, signer }) : pin;
}

async function requireApproval(
  changes: SignerChange[],
  { allow, approveSigners, dryRun, frozen }: ChangeOptions & { frozen: boolean | undefined },
  context: StagingContext,
): Promise<void> {
  if (changes.length === 0) return;
  if (!frozen && (allow?.includes("signer-change") || (!dryRun && (await approveSigners?.(changes))))) return;
  const lines = changes.flatMap(({ name, from, to }) => [
    name,
    `  was: ${from.join("; ")}`,
    `  now: ${to.join("; ") || "no trusted signer"}`,
  ]);
  const message = `These would lose or change their signer:${listed(lines)}`;
  const hint = frozen
    ? `Find out why ${lockfileName} says otherwise. ${quotedCommand`install --allow signer-change`} locks the present signer.`
    : "If the publisher confirms it, add: --allow signer-change";
  if (!dryRun || frozen) throw new SkillpmError("signer-changed", message, hint);
  context.warn("signer-changed", `${message}\n  ${hint}`);
}
