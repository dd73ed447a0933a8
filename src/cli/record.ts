import { describeSigner } from "../manifest/package-summary.js";
import type { PackageSummary, SignatureSummary } from "../manifest/public-types.js";
import type { GenerationSummary } from "../operations/generations.js";
import { type Field, fieldTable } from "./text.js";

export function describeSignature({ status, signer, problem }: SignatureSummary): string {
  if (signer) return `verified: ${describeSigner(signer)}`;
  return problem === null ? "none" : `${status}: ${problem}`;
}

/** What the lockfile says. A signer that is not verified here is shown as only that. */
export function vouchedFields(
  { signer, registryKey, attestation }: PackageSummary["vouched"],
  isVerified: boolean,
): Field[] {
  const origin = [attestation?.repository, attestation?.commit].filter(Boolean).join(" at ");
  return [
    ["locked signer", signer && !isVerified ? `${describeSigner(signer)} (not verified here)` : null],
    ["locked registry key", registryKey],
    ["locked builder", attestation && describeSigner({ type: "identity", ...attestation })],
    ["locked origin", origin || null],
  ];
}

export function negotiated(capabilities: Record<string, string>): string[] {
  return Object.entries(capabilities).map(([capability, provider]) => `${capability} from ${provider}`);
}

/** All that a generation keeps of each package. */
export function renderRecord({ packages }: GenerationSummary): string[] {
  return packages.flatMap((one) => {
    const { name, source, provenance, vouched, signatureStatus: status } = one;
    const isVerified = status === "verified";
    return [
      "",
      ...fieldTable([
        ["name", name],
        ["source", `${source.url} (${source.path})`],
        ["version", one.version],
        ["commit", provenance.commit],
        ["integrity", provenance.integrity],
        ["digest", one.digest],
        ["signature", isVerified && vouched.signer ? `verified: ${describeSigner(vouched.signer)}` : status],
        ...vouchedFields(vouched, isVerified),
        ["approved", one.approved.join(", ") || null],
        ["negotiated", ...negotiated(one.capabilities)],
      ]),
    ];
  });
}
