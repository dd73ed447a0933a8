import { createPublicKey } from "node:crypto";
import { checkForeign } from "../../manifest/documents.js";
import { withoutEmpty } from "../../manifest/json.js";
import type { Attestation } from "../../manifest/public-types.js";
import type { ForeignDocument } from "../../manifest/schemas/index.js";
import { SkillpmError } from "../../platform/errors.js";
import { parseIntegrity } from "../../platform/hash.js";
import { npmPurl } from "../purl.js";
import { isForged, readEnvelope, verifies } from "./envelope.js";
import { keylessSigner } from "./keyless.js";

/** One published tarball. */
export interface Release {
  name: string;
  version: string;
  integrity: string;
}

const provenanceTypes = ["https://slsa.dev/provenance/v1", "https://slsa.dev/provenance/v0.2"];

function invalid({ name, version }: Release, problem: string): SkillpmError {
  const hint = "The registry, or something on the way to it, is not giving what was published.";
  return new SkillpmError("signature-invalid", `npm:${name}@${version}: ${problem}.`, hint);
}

/**
 * The registry's keys that signed a release. It throws if a signature names one of those keys but does not
 * verify.
 */
export function registrySigners(
  release: Release,
  signatures: ForeignDocument<"registrySignatures">,
  { keys }: ForeignDocument<"registryKeys">,
): ForeignDocument<"registryKeys">["keys"] {
  const signed = Buffer.from(`${release.name}@${release.version}:${release.integrity}`);
  return signatures.flatMap(({ keyid, sig }) => {
    const known = keys.find((key) => key.keyid === keyid);
    if (!known) return [];
    const key = () => createPublicKey({ key: Buffer.from(known.key, "base64"), format: "der", type: "spki" });
    if (verifies("sha256", signed, key, Buffer.from(sig, "base64"))) return known;
    throw invalid(release, `the registry's signature by ${keyid} is not for this tarball`);
  });
}

/**
 * Verifies a release's provenance. It returns who built it and from what, or the reason why that is not
 * proved. It throws if the provenance is forged, or is for another tarball.
 */
export function verifyAttestation(
  release: Release,
  { attestations }: ForeignDocument<"attestations">,
): Attestation | string {
  const found = attestations.find(({ predicateType }) => provenanceTypes.includes(predicateType));
  if (!found) return "the registry has no SLSA provenance for it";
  const label = `the provenance of npm:${release.name}@${release.version}`;
  const envelope = readEnvelope(found.bundle, label);
  const { subject, predicateType, predicate } = envelope.statement;
  if (isForged(envelope)) throw invalid(release, "its provenance was not signed by its certificate's key");
  const { algorithm, hex } = parseIntegrity(release.integrity);
  if (algorithm !== "sha512") return "the registry gives no SHA-512 of the tarball";
  const purl = npmPurl(release.name, release.version);
  const isAbout = subject.some(({ name, digest }) => name === purl && digest.sha512 === hex);
  if (!isAbout || !provenanceTypes.includes(predicateType))
    throw invalid(release, "its provenance is for something other than this tarball");
  const signer = keylessSigner(envelope);
  if (typeof signer === "string") return signer;
  const { buildDefinition, materials } = checkForeign("slsaPredicate", predicate, label);
  const [origin] = buildDefinition?.resolvedDependencies ?? materials ?? [];
  // The workflow writes the statement and could say anything there, so the certificate's values are
  // preferred.
  return withoutEmpty({
    identity: signer.identity,
    issuer: signer.issuer,
    repository: signer.repository || origin?.uri?.replace(/^git\+|@refs\/.*$/g, "") || undefined,
    commit: signer.commit || origin?.digest?.gitCommit || origin?.digest?.sha1 || undefined,
  });
}
