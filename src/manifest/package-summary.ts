import { patchedPaths, patchFileOf } from "./patches/record.js";
import type { CatalogEntry, CatalogFilter, PackageSummary, Signer } from "./public-types.js";
import type { Pin } from "./schemas/lockfile.js";
import type { Power } from "./vocabulary.js";

export function describePackage(name: string, pin: Pin): PackageSummary {
  const {
    kind,
    version,
    digest,
    source,
    request,
    listedIn,
    powers = [],
    signer,
    registryKey,
    attestation,
    patch,
  } = pin;
  const placement = request?.placement ?? pin.placement;
  const asked = listedIn ?? source;
  return {
    name,
    kind,
    version: version ?? null,
    digest,
    powers,
    ...(placement && { placement }),
    ...(request?.exclude && { excluded: request.exclude }),
    ...(request?.link && { link: true }),
    ...(request?.onDemand && { onDemand: true }),
    ...(pin.proposed && { proposed: true }),
    ...(patch && {
      patch: { file: patchFileOf(name), hash: patch.hash, digest: patch.digest, paths: patchedPaths(patch) },
    }),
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

export function revisionOf({ version, provenance, digest, link }: PackageSummary): string {
  return link
    ? withVersion(version, "link")
    : describeRevision({ version, commit: provenance.commit, digest });
}

/** A version with its short commit or, where there is none, its short digest. */
export function describeRevision({
  version,
  commit,
  digest,
}: {
  version: string | null;
  commit: string | null;
  digest: string;
}): string {
  return withVersion(version, commit?.slice(0, 7) ?? digest.slice(0, "sha256:".length + 7));
}

function withVersion(version: string | null, id: string): string {
  return version === null ? id : `${version} (${id})`;
}

export const powerNouns: Record<Power, string> = {
  hooks: "a hook",
  mcp: "an MCP server",
  "inline-shell": "inline shell",
  "allowed-tools": "pre-approved tools",
  scripts: "a script",
};

/** What a package asks of a host, which is a program that embeds skillpm. */
type Audience = Pick<CatalogEntry, "allowedProfiles" | "requiredTools">;

export function suits(
  { allowedProfiles, requiredTools }: Audience,
  { profile, tools }: CatalogFilter,
): boolean {
  const profileFits = profile === undefined || allowedProfiles === null || allowedProfiles.includes(profile);
  return profileFits && (tools === undefined || requiredTools.every((tool) => tools.includes(tool)));
}

export function describeSigner(signer: Signer): string {
  switch (signer.type) {
    case "key":
      return `the key ${signer.key}`;
    case "certificate":
      return `${signer.subject}, under the root ${signer.root}`;
    case "identity":
      return `${signer.identity}, by ${signer.issuer}`;
  }
}
