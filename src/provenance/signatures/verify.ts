import { describeSigner } from "../../manifest/package-summary.js";
import type { Signer } from "../../manifest/public-types.js";
import type { SignerRule } from "../../manifest/schemas/policy.js";
import { firstFew, hasCode, messageOf } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";
import type { Policy } from "../policy.js";
import { chainSigner } from "./chain.js";
import { isForged, isSignedBy } from "./envelope.js";
import { keylessSigner } from "./keyless.js";
import { type OmsSignature, omsDifferences, readOms, type SignedFile } from "./oms.js";
import { fingerprintOf, readCertificates, readPublicKeys } from "./pem.js";

const shownDifferences = 5;

/**
 * Returns the signature if it is for exactly these files, whoever made it. Otherwise it returns what is
 * wrong.
 */
export function intactSignature(bytes: Buffer, files: readonly SignedFile[]): OmsSignature | string {
  try {
    const signature = readOms(bytes);
    if (isForged(signature)) return "its certificate's key did not sign it";
    const differences = omsDifferences(signature, files);
    if (differences.length === 0) return signature;
    return firstFew(differences, shownDifferences).join(", ");
  } catch (error) {
    if (!hasCode(error, "invalid-file")) throw error;
    return messageOf(error).replace(/\.$/, "");
  }
}

/**
 * Remembers verified chains, since a publisher signs hundreds of skills with one. Rules are read anew for
 * each operation, so keying by the rule keeps a result for only that long.
 */
const chains = new WeakMap<SignerRule, Map<string, Signer | string>>();

/** Returns the signer of an intact signature if this rule trusts it, and otherwise the reason why not. */
export function signerUnder(rule: SignerRule, policy: Policy, signature: OmsSignature): Signer | string {
  if (rule.publicKey !== undefined) {
    const key = readPublicKeys(rule.publicKey, policy).find((one) => isSignedBy(signature, one));
    return key ? { type: "key", key: fingerprintOf(key) } : `${rule.publicKey} did not sign it`;
  }
  if (rule.certificateRoot !== undefined) {
    const known = chains.get(rule) ?? new Map<string, Signer | string>();
    const id = signature.certificates.map((der) => sha256(der)).join();
    const result = known.get(id) ?? underRoots(rule.certificateRoot, policy, signature.certificates);
    chains.set(rule, known.set(id, result));
    return result;
  }
  const found = keylessSigner(signature);
  if (typeof found === "string") return found;
  const signer: Signer = { type: "identity", identity: found.identity, issuer: found.issuer };
  const isTrusted = found.identity === rule.identity && found.issuer === rule.issuer;
  return isTrusted
    ? signer
    : `it is signed by ${describeSigner(signer)}, not ${rule.identity}, by ${rule.issuer}`;
}

function underRoots(path: string, policy: Policy, chain: readonly Buffer[]): Signer | string {
  const results = readCertificates(path, policy).map((root) => chainSigner(chain, root));
  const reasons = [...new Set(results.filter((result) => typeof result === "string"))];
  return results.find((result) => typeof result !== "string") ?? `${reasons.join(", or ")} (${path})`;
}
