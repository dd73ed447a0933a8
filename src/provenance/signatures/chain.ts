import { X509Certificate } from "node:crypto";
import { X509Certificate as SigstoreCertificate } from "@sigstore/core";
import { verifyCertificateChain } from "@sigstore/verify/dist/key/certificate.js";
import type { Signer } from "../../manifest/public-types.js";
import { messageOf } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";

/** Sigstore tries every path through the certificates that it is given, so their number is limited. */
const longestChain = 8;

/**
 * Verifies that a chain, with the signer's certificate first, leads to `root` and is valid now. It returns
 * the signer, or the reason for the failure.
 */
export function chainSigner(chain: readonly Buffer[], root: X509Certificate): Signer | string {
  const [leaf, ...offered] = chain.slice(0, longestChain).map((der) => new X509Certificate(der));
  if (!leaf) return "it has no certificate";
  const isUnder = (certificate: X509Certificate, issuer: X509Certificate) =>
    certificate.issuer === issuer.subject && certificate.verify(issuer.publicKey);
  // Sigstore trusts every certificate of an authority, so only those that descend from the root are passed.
  const trusted = [root];
  for (const issuer of trusted) {
    const isNew = (one: X509Certificate) => !trusted.some(({ subject }) => subject === one.subject);
    for (const one of offered) if (isNew(one) && isUnder(one, issuer)) trusted.push(one);
  }
  if (!trusted.some((issuer) => isUnder(leaf, issuer))) return "its certificate leads to another root";
  const now = new Date();
  if (now > new Date(leaf.validTo)) return `its certificate expired on ${leaf.validTo}`;
  try {
    const certChain = trusted.map(({ raw }) => SigstoreCertificate.parse(raw));
    const authority = { certChain, validFor: { start: now, end: now } };
    verifyCertificateChain(now, SigstoreCertificate.parse(leaf.raw), [authority], "code-signing");
  } catch (error) {
    return `its chain is not valid: ${messageOf((error instanceof Error && error.cause) || error)}`;
  }
  return { type: "certificate", subject: subjectOf(leaf), root: `sha256:${sha256(root.raw)}` };
}

function subjectOf({ subject, subjectAltName, serialNumber }: X509Certificate): string {
  return subject?.replaceAll("\n", ", ") || subjectAltName || `serial ${serialNumber}`;
}
