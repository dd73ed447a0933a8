import { isDeepStrictEqual } from "node:util";
import { describeSigner } from "../manifest/package-summary.js";
import type { Signer } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";

/** Someone who stands behind a pin: its signer, the repository that it was built from, or its registry. */
interface Endorser {
  /** Equal for the same endorser in two releases of a package. */
  id: string;
  description: string;
}

/** Describes each endorser of `before` that `after` lacks. */
export function lostSigners(before: Pin, after: Pin): string[] {
  const kept = new Set(endorsersOf(after).map(({ id }) => id));
  return descriptionsOf(endorsersOf(before).filter(({ id }) => !kept.has(id)));
}

export function describeSigners(pin: Pin): string[] {
  return descriptionsOf(endorsersOf(pin));
}

function descriptionsOf(endorsers: readonly Endorser[]): string[] {
  return [...new Set(endorsers.map(({ description }) => description))];
}

function endorsersOf({ signer, attestation, registryKey }: Pin): Endorser[] {
  const endorsers: Endorser[] = [];
  const add = (parts: string[], description: string) =>
    endorsers.push({ id: JSON.stringify(parts.map(withoutRef)), description });
  for (const one of [signer, attestation && { type: "identity" as const, ...attestation }])
    if (one) add([one.type, ...identifyingFields(one)], describeSigner(one));
  if (attestation?.repository)
    add(["repository", attestation.repository], `a build of ${attestation.repository}`);
  if (registryKey) add(["registry", registryKey], `the registry's key ${registryKey}`);
  return endorsers;
}

function identifyingFields(signer: Signer): string[] {
  switch (signer.type) {
    case "key":
      return [signer.key];
    case "certificate":
      return [signer.subject, signer.root];
    case "identity":
      return [signer.identity, signer.issuer];
  }
}

/** A workflow's identity ends in the git ref that it ran for. That changes with every release of one signer. */
function withoutRef(identity: string): string {
  return identity.replace(/@refs\/\S+/, "");
}

/** Whether two pins have the same bytes, signer and attestation. */
export function isSameProof(left: Pin | undefined, right: Pin): boolean {
  const proofOf = (pin: Pin | undefined) => [pin?.digest, pin?.signer, pin?.attestation];
  return isDeepStrictEqual(proofOf(left), proofOf(right));
}
