import type { PackageSummary } from "./public-types.js";
import type { Pin } from "./schemas/lockfile.js";

export function describePackage(
  name: string,
  { kind, version, digest, source, request, listedIn, powers = [], signer, registryKey, attestation }: Pin,
): PackageSummary {
  const asked = listedIn ?? source;
  return {
    name,
    kind,
    version: version ?? null,
    digest,
    powers,
    source: { type: source.type, url: source.url, path: source.path },
    provenance: {
      requested: request?.source ?? source.url,
      ref: request?.ref ?? (("ref" in asked && asked.ref) || null),
      commit: source.type === "git" ? source.commit : null,
      integrity: ("integrity" in source && source.integrity) || null,
    },
    vouched: { signer: signer ?? null, registryKey: registryKey ?? null, attestation: attestation ?? null },
  };
}
