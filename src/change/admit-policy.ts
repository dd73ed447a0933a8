import type { Workspace } from "../install/sources/source.js";
import { doubtAttestation } from "../install/stage/npm-provenance.js";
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
import type { Verdict } from "../provenance/policy-check.js";

interface Vetting {
  workspace: Workspace;
  project: ProjectFile;
  pins: Pins;
  policies: readonly Policy[];
  stock: Stock;
  /** Whether this machine's own record already bears out a pin's npm provenance. */
  isProved: (name: string, pin: Pin) => boolean;
}

/**
 * Judges the named packages by their bytes. It throws for those that `blocks`, and warns of the others, since
 * a policy stops only what is added or changed.
 */
export async function vet(
  { workspace, project, pins, policies, stock, isProved }: Vetting,
  names: Iterable<string>,
  blocks: (name: string) => boolean,
): Promise<Map<string, Verdict>> {
  const { scope, context } = workspace;
  const verdicts = new Map<string, Verdict>();
  const judged = [...names].filter(
    (name) => policies.length > 0 || isVouchedFor(assertDefined(pins.get(name))),
  );
  if (judged.length === 0) return verdicts;
  const [{ judge }, { waiverOf }] = await Promise.all([
    import("../provenance/policy-check.js"),
    import("../provenance/waivers.js"),
  ]);
  const roots = rootsOf(scope, project, pins.values());
  const refusals: string[] = [];
  for (const name of judged) {
    await yieldIfDue(context.signal);
    const pin = assertDefined(pins.get(name));
    if (blocks(name) && !(await stock.inspect(name, pin))) await stock.stage([[name, pin]]);
    const subject = {
      ...asPinned(name, pin, roots, await stock.inspect(name, pin)),
      doubtAttestation: async () =>
        isProved(name, pin) ? undefined : doubtAttestation(pin, pins, workspace),
    };
    const verdict = await judge(subject, policies, scope);
    verdicts.set(name, verdict);
    for (const charge of verdict.charges) {
      const { rule, message } = charge.finding;
      if (rule === "signer-mismatch" || waiverOf(charge, policies, scope, () => [pin.digest])) continue;
      if (charge.policy && blocks(name)) refusals.push(`${message} [${rule}]`);
      else context.warn(charge.policy ? "policy-violation" : rule, `${message}.`);
    }
  }
  if (refusals.length === 0) return verdicts;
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
