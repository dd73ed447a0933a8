import type { PackageSummary } from "./public-types.js";
import type { Pin } from "./schemas/lockfile.js";

export function describePackage(
  name: string,
  { kind, version, digest, source, request }: Pin,
): PackageSummary {
  return {
    name,
    kind,
    version: version ?? null,
    digest,
    source: { type: source.type, url: source.url, path: source.path },
    provenance: {
      requested: request?.source ?? source.url,
      ref: request?.ref ?? (("ref" in source && source.ref) || null),
      commit: source.type === "git" ? source.commit : null,
      integrity: ("integrity" in source && source.integrity) || null,
    },
  };
}
