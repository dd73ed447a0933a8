import { isDeepStrictEqual } from "node:util";
import type { RuleId } from "../manifest/audit-rules.js";
import { finding } from "../manifest/audit-rules.js";
import { lockfileName, normaliseName, signatureFileName } from "../manifest/names.js";
import { describeSigner } from "../manifest/package-summary.js";
import { withoutPatch } from "../manifest/patches/record.js";
import type { Power, SignatureSummary, Signer } from "../manifest/public-types.js";
import type { Pin, PinnedSource } from "../manifest/schemas/lockfile.js";
import type { SignerRule } from "../manifest/schemas/policy.js";
import type { Scope } from "../manifest/scope.js";
import { installedDigest } from "../manifest/transforms.js";
import { hasCode, messageOf } from "../platform/errors.js";
import { matches, matchesSource } from "./globs.js";
import type { Policy } from "./policy.js";
import type { SignedFile } from "./signatures/oms.js";
import type { PolicyFinding } from "./waivers.js";

/**
 * What a policy check knows of a package. It comes from the package's bytes if they are available, and
 * otherwise from the lockfile.
 */
export interface CheckedPackage {
  name: string;
  pin: Pin;
  /** The name that its own files give it, by which agents know it. */
  ownName?: string | undefined;
  /** Its real folder. */
  path: string;
  powers: readonly Power[];
  /** Its files as they were published, before any new name or patch. */
  files: readonly SignedFile[];
  /** The signature file's bytes, or undefined if there is no such file or it is not available. */
  signature: Buffer | undefined;
  /**
   * Verifies the pin's npm provenance, and gives the reason if that fails. It is called only if a rule
   * depends on it.
   */
  attestationProblem: () => Promise<string | undefined>;
}

export interface PolicyResult {
  signature: SignatureSummary;
  findings: PolicyFinding[];
}

/** Checks a package against policies, for activations and audits alike. */
export async function checkPolicies(
  checked: CheckedPackage,
  policies: readonly Policy[],
  scope: Scope,
): Promise<PolicyResult> {
  const { name, pin, path, powers } = checked;
  const findings: PolicyFinding[] = [];
  const report = (rule: RuleId, message: string, policy?: Policy) =>
    findings.push({ finding: finding(rule, name, path, `${name} ${message}`), policy });
  for (const policy of policies) {
    const { sources, denyPowers = [], denyDigests = [], denyPatches } = policy.rules;
    for (const source of sourcesOf(pin)) {
      if (sources && !sources.some((glob) => matchesSource(glob, source, policy, scope)))
        report("policy-source", `comes from ${source.url}, which ${policy.file} does not allow`, policy);
    }
    const denied = powers.filter((power) => denyPowers.includes(power));
    if (denied.length > 0)
      report("policy-power", `has ${denied.join(", ")}, which ${policy.file} denies`, policy);
    const digest = [pin.digest, installedDigest(withoutPatch(pin)), installedDigest(pin)].find((one) =>
      denyDigests.includes(one),
    );
    if (digest) report("policy-digest", `is ${digest}, which ${policy.file} denies`, policy);
    if (denyPatches && pin.patch) report("policy-patch", `is patched, which ${policy.file} denies`, policy);
  }
  return { signature: await checkSignature(checked, policies, scope, report), findings };
}

async function checkSignature(
  checked: CheckedPackage,
  policies: readonly Policy[],
  scope: Scope,
  report: (rule: RuleId, message: string, policy?: Policy) => void,
): Promise<SignatureSummary> {
  const { pin, signature: bytes, files } = checked;
  const hasFile = files.some(({ path }) => path === signatureFileName);
  const verifier = bytes && (await import("./signatures/verify.js"));
  const oms = bytes && verifier?.intactSignature(bytes, files);
  if (typeof oms === "string") report("signature-invalid", `does not match its signature: ${oms}`);

  const signers: Signer[] = [];
  const problems: string[] = [];
  const refuse = (problem: string, policy: Policy) => {
    problems.push(problem);
    report("policy-signer", `needs a signer that ${policy.file} trusts, but ${problem}`, policy);
  };
  for (const [policy, rules] of demandsOn(checked, policies, scope)) {
    if (runsUnsigned(pin)) {
      refuse("its marketplace entry adds hooks or servers, which no signature covers", policy);
      continue;
    }
    const results = rules.flatMap((rule) =>
      typeof oms === "object" && verifier ? verifier.signerUnder(rule, policy, oms) : [],
    );
    const hasSigner = () => results.some((result) => typeof result !== "string");
    try {
      if (!hasSigner() && pin.attestation) results.push(await attestedUnder(rules, checked));
    } catch (error) {
      if (!hasCode(error, "offline", "source-unavailable")) throw error;
      report(
        "signature-unchecked",
        `has npm provenance that could not be checked: ${messageOf(error)}`,
        policy,
      );
      continue;
    }
    signers.push(...results.filter((result) => typeof result !== "string"));
    // A signature that is not on this machine cannot be checked. The package is reported as not installed
    // instead.
    if (hasSigner() || (hasFile && !bytes)) continue;
    const reasons = results.filter((result) => typeof result === "string");
    const problem =
      reasons.join("; ") ||
      (typeof oms === "string" ? `its signature is not valid: ${oms}` : "it is not signed");
    refuse(problem, policy);
  }

  const signer = signers.find((one) => isDeepStrictEqual(one, pin.signer)) ?? signers[0];
  const isClaimed = hasFile || pin.attestation !== undefined;
  if (pin.signer && (signer ? !isDeepStrictEqual(signer, pin.signer) : !isClaimed)) {
    const truth = signer ? `is signed by ${describeSigner(signer)}` : "is not signed";
    report("signer-mismatch", `${truth}, but ${lockfileName} says ${describeSigner(pin.signer)}`);
  }
  if (typeof oms === "string") return { status: "invalid", signer: null, problem: oms };
  if (signer && problems.length === 0) return { status: "verified", signer, problem: null };
  if (!isClaimed && !pin.registryKey) return { status: "unsigned", signer: null, problem: null };
  const otherwise = hasFile && !bytes ? "it is not installed" : "no policy trusts a signer for it";
  return { status: "unverified", signer: null, problem: problems[0] ?? otherwise };
}

/**
 * The sets of signer rules that apply to a package. One rule of each set must hold. There is a set for each
 * of the package's names and sources, so that neither `--as` nor a marketplace can escape a rule or borrow
 * another package's.
 */
function demandsOn(
  { name, ownName, pin }: CheckedPackage,
  policies: readonly Policy[],
  scope: Scope,
): [Policy, SignerRule[]][] {
  const published = pin.renamed?.original.replace(/^[^:]*:\s*(?:[|>][-+]?\s)?|\s#.*|["']/gs, "").trim();
  const others = [published, ownName, pin.request?.extension].filter((one) => one !== undefined);
  const names = [...new Set([name, ...others.map(normaliseName)])];
  const guises = names.flatMap((one) => sourcesOf(pin).map((source) => ({ name: one, source })));
  return policies.flatMap((policy) =>
    guises
      .map(({ name: one, source }) =>
        (policy.rules.signers ?? []).filter(({ packages: glob }) =>
          /[/:]/.test(glob) ? matchesSource(glob, source, policy, scope) : matches(glob, one, true),
        ),
      )
      .filter(
        (rules, at, all) => rules.length > 0 && at === all.findIndex((one) => isDeepStrictEqual(one, rules)),
      )
      .map((rules): [Policy, SignerRule[]] => [policy, rules]),
  );
}

function sourcesOf({ listedIn, source }: Pin): PinnedSource[] {
  return listedIn ? [listedIn, source] : [source];
}

/**
 * Whether a marketplace entry spells out hooks or servers, which no signature covers. An entry that only
 * names a file of the package is fine, since that file is signed.
 */
function runsUnsigned({ entry }: Pin): boolean {
  const { hooks = [], mcpServers = [] } = entry?.fields ?? {};
  return [hooks, mcpServers].flat().some((value) => value !== null && typeof value !== "string");
}

async function attestedUnder(
  rules: readonly SignerRule[],
  checked: CheckedPackage,
): Promise<Signer | string> {
  const { identity = "", issuer = "" } = checked.pin.attestation ?? {};
  const signer: Signer = { type: "identity", identity, issuer };
  if (!rules.some((rule) => rule.identity === identity && rule.issuer === issuer))
    return `its npm provenance is from ${describeSigner(signer)}`;
  return (await checked.attestationProblem()) ?? signer;
}
