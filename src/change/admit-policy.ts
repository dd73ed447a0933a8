import type { StagingContext } from "../install/sources/source.js";
import { attestationProblem } from "../install/stage/npm-provenance.js";
import { signatureFileName } from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { assertDefined } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { asPinned } from "../project/inspection.js";
import type { Stock } from "../project/packages.js";
import { rootsOf } from "../project/project.js";
import type { Policy } from "../provenance/policy.js";
import type { PolicyResult } from "../provenance/policy-check.js";

interface PolicyInputs {
  context: StagingContext;
  project: ProjectFile;
  pins: Pins;
  policies: readonly Policy[];
  stock: Stock;
  /** Whether this machine's own record already bears out a pin's npm provenance. */
  isProved: (name: string, pin: Pin) => boolean;
}

/**
 * Checks the named packages by their bytes. It throws for those that `blocks`, and warns of the others, since
 * a policy stops only what is added or changed.
 */
export async function enforcePolicies(
  { context, project, pins, policies, stock, isProved }: PolicyInputs,
  names: Iterable<string>,
  blocks: (name: string) => boolean,
): Promise<Map<string, PolicyResult>> {
  const { scope } = context;
  const policyResults = new Map<string, PolicyResult>();
  const toCheck = [...names].filter(
    (name) => policies.length > 0 || isVouchedFor(assertDefined(pins.get(name))),
  );
  if (toCheck.length === 0) return policyResults;
  const [{ checkPolicies }, { waiverOf }] = await Promise.all([
    import("../provenance/policy-check.js"),
    import("../provenance/waivers.js"),
  ]);
  const roots = rootsOf(scope, project, pins.values());
  const refusals: string[] = [];
  for (const name of toCheck) {
    await yieldIfDue(context.signal);
    const pin = assertDefined(pins.get(name));
    if (blocks(name) && !(await stock.inspect(name, pin))) await stock.stage([[name, pin]]);
    const checked = {
      ...asPinned(name, pin, roots, await stock.inspect(name, pin)),
      attestationProblem: async () =>
        isProved(name, pin) ? undefined : attestationProblem(pin, pins, context),
    };
    const policyResult = await checkPolicies(checked, policies, scope);
    policyResults.set(name, policyResult);
    for (const found of policyResult.findings) {
      const { rule, message } = found.finding;
      if (rule === "signer-mismatch" || waiverOf(found, policies, scope, () => [pin.digest])) continue;
      if (found.policy && blocks(name)) refusals.push(`${message} [${rule}]`);
      else context.warn(found.policy ? "policy-violation" : rule, `${message}.`);
    }
  }
  if (refusals.length === 0) return policyResults;
  const rotation = refusals.some((line) => line.endsWith("[policy-signer]"))
    ? " If a publisher has a new key, add it to the policy beside the old one."
    : "";
  const hint = `Leave those packages out, or ask whoever keeps the policy.${rotation}`;
  throw new SkillpmError("policy-violation", `A policy forbids this:${listed(refusals)}`, hint);
}

function isVouchedFor({ files, signer, registryKey, attestation }: Pin): boolean {
  return (
    Boolean(signer ?? registryKey ?? attestation) || files.some(({ path }) => path === signatureFileName)
  );
}
