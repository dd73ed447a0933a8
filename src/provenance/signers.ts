import { isDeepStrictEqual } from "node:util";
import { describeSigner } from "../manifest/package-summary.js";
import type { Pin } from "../manifest/schemas/lockfile.js";

/**
 * Each who vouched for a package and does not vouch for its next pin, in words. A workflow's identity ends in
 * the ref that it ran for, which changes with every release and makes no other signer.
 */
export function lostSigners(before: Pin, after: Pin): string[] {
  const withoutRef = (voucher: string) => voucher.replace(/@refs\/\S+/, "");
  const kept = new Set(vouchersOf(after).map(withoutRef));
  return vouchersOf(before).filter((voucher) => !kept.has(withoutRef(voucher)));
}

export function vouchersOf({ signer, attestation, registryKey }: Pin): string[] {
  const signers = [signer, attestation && { type: "identity" as const, ...attestation }];
  return [
    ...new Set(signers.flatMap((one) => (one ? describeSigner(one) : []))),
    ...(attestation?.repository ? [`a build of ${attestation.repository}`] : []),
    ...(registryKey ? [`the registry's key ${registryKey}`] : []),
  ];
}

/** Whether two pins are the same bytes, vouched for in the same way. */
export function isSameProof(left: Pin | undefined, right: Pin): boolean {
  const proofOf = (pin: Pin | undefined) => [pin?.digest, pin?.signer, pin?.attestation];
  return isDeepStrictEqual(proofOf(left), proofOf(right));
}
