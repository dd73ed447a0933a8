import type { SourceContext } from "../install/sources/source.js";
import { signatureFileName } from "../manifest/names.js";
import { patchedDigest } from "../manifest/patches/record.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { blaming } from "../platform/blame.js";
import { assertDefined } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { asPinned } from "../project/inspection.js";
import type { Inspect } from "../project/packages.js";
import type { ProjectState } from "../project/state.js";
import type { Policy } from "../provenance/policy.js";
import type { PolicyResult } from "../provenance/policy-check.js";
import type { ChangeResult } from "../types.js";

interface Enforcement {
  policies: readonly Policy[];
  inspect: Inspect;
  names: Iterable<string>;
  /** Whether a breach by this package stops the change. A policy stops only what is added or changed. */
  blocks: (name: string) => boolean;
  /** Whether this machine's own record already bears out a pin's npm provenance. */
  isProved: (name: string, pin: Pin) => boolean;
}

interface Refusal {
  name: string;
  rule: string;
  message: string;
}

/** Checks the named packages by their bytes. It throws for those that block, and warns of the others. */
export async function enforcePolicies(
  context: SourceContext,
  { pins, roots }: ProjectState,
  { policies, inspect, names, blocks, isProved }: Enforcement,
): Promise<Map<string, PolicyResult>> {
  const { scope } = context;
  const policyResults = new Map<string, PolicyResult>();
  const toCheck = [...names].filter(
    (name) => policies.length > 0 || claimsSignature(assertDefined(pins.get(name))),
  );
  if (toCheck.length === 0) return policyResults;
  const [{ checkPolicies }, { waiverOf }] = await Promise.all([
    import("../provenance/policy-check.js"),
    import("../provenance/waivers.js"),
  ]);
  const refusals: Refusal[] = [];
  for (const name of toCheck) {
    await yieldIfDue(context.signal);
    const pin = assertDefined(pins.get(name));
    const checked = {
      ...asPinned(name, pin, roots(), await inspect(name, pin)),
      // Only the registry can bear out npm provenance, and it is asked only when a rule rests on that.
      attestationProblem: async () =>
        isProved(name, pin)
          ? undefined
          : (await import("../install/stage/npm-provenance.js")).attestationProblem(pin, pins, context),
    };
    const policyResult = await checkPolicies(checked, policies, scope);
    policyResults.set(name, policyResult);
    for (const found of policyResult.findings) {
      const { rule, message } = found.finding;
      if (rule === "signer-mismatch" || waiverOf(found, policies, scope, () => [patchedDigest(pin)]))
        continue;
      if (found.policy && blocks(name)) refusals.push({ name, rule, message });
      else context.warn(found.policy ? "policy-violation" : rule, `${message}.`);
    }
  }
  if (refusals.length > 0) throw blaming(refusals, violation);
  return policyResults;
}

function violation(refusals: readonly Refusal[]): SkillpmError {
  const rotation = refusals.some(({ rule }) => rule === "policy-signer")
    ? " If a publisher has a new key, add it to the policy beside the old one."
    : "";
  const patched = [...new Set(refusals.flatMap(({ name, rule }) => (rule === "policy-patch" ? name : [])))];
  const drop =
    patched.length > 0 ? ` ${quotedCommand`patch --drop ${patched}`} goes back to the published bytes.` : "";
  const hint = `Leave those packages out, or ask whoever keeps the policy.${rotation}${drop}`;
  const lines = refusals.map(({ rule, message }) => `${message} [${rule}]`);
  return new SkillpmError("policy-violation", `A policy forbids this:${listed(lines)}`, hint);
}

export function signaturesOf(results: ReadonlyMap<string, PolicyResult>): ChangeResult["signatures"] {
  return [...results].flatMap(([name, { signature }]) =>
    signature.status === "unsigned" ? [] : { name, ...signature },
  );
}

function claimsSignature({ files, signer, registryKey, attestation }: Pin): boolean {
  return (
    Boolean(signer ?? registryKey ?? attestation) || files.some(({ path }) => path === signatureFileName)
  );
}
