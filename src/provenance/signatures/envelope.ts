import { type KeyObject, verify, X509Certificate } from "node:crypto";
import { assertBundle, type BundleWithDsseEnvelope, isBundleWithDsseEnvelope } from "@sigstore/bundle";
import { dsse } from "@sigstore/core";
import { Bundle } from "@sigstore/protobuf-specs";
import { checkForeign } from "../../manifest/documents.js";
import { decodeText, invalidFile, parseJson } from "../../manifest/json.js";
import type { ForeignDocument } from "../../manifest/schemas/index.js";

export const statementPayloadType = "application/vnd.in-toto+json";

/** A Sigstore bundle around an in-toto statement. Nothing in it is believed until a signer is verified. */
export interface Envelope {
  bundle: BundleWithDsseEnvelope;
  statement: ForeignDocument<"statement">;
  /** The certificates in DER form, the signer's first. A signature by a bare key has none. */
  certificates: Buffer[];
}

/** Parses a bundle without verifying it. It throws `invalid-file` if the form is wrong. */
export function readEnvelope(json: unknown, file: string): Envelope {
  const bundle = bundleOf(json);
  if (bundle?.content.dsseEnvelope.payloadType !== statementPayloadType)
    throw invalidFile(file, " is not a Sigstore bundle with one signed in-toto statement");
  const label = `the statement in ${file}`;
  const { content } = bundle.verificationMaterial;
  const certificates =
    content.$case === "x509CertificateChain"
      ? content.x509CertificateChain.certificates
      : content.$case === "certificate"
        ? [content.certificate]
        : [];
  return {
    bundle,
    statement: checkForeign(
      "statement",
      parseJson(decodeText(bundle.content.dsseEnvelope.payload, label), label),
      label,
    ),
    certificates: certificates.map(({ rawBytes }) => rawBytes),
  };
}

/**
 * The library's `bundleFromJSON` is not used, as it refuses the certificate chains that OMS puts in a version
 * 0.3 bundle.
 */
function bundleOf(json: unknown): BundleWithDsseEnvelope | undefined {
  try {
    const bundle = Bundle.fromJSON(json);
    assertBundle(bundle);
    return isBundleWithDsseEnvelope(bundle) ? bundle : undefined;
  } catch {
    // Any shape of JSON can arrive here, and the caller says what it should have been.
    return undefined;
  }
}

/** The hash that goes with a key: a curve's own size, and none for EdDSA. */
export function hashFor({ asymmetricKeyType, asymmetricKeyDetails }: KeyObject): string | null {
  if (asymmetricKeyType?.startsWith("ed")) return null;
  return { secp384r1: "sha384", secp521r1: "sha512" }[asymmetricKeyDetails?.namedCurve ?? ""] ?? "sha256";
}

export function isSignedBy({ bundle }: Envelope, key: KeyObject): boolean {
  const { payloadType, payload, signatures } = bundle.content.dsseEnvelope;
  const signed = dsse.preAuthEncoding(payloadType, payload);
  // Sigstore's own signers use SHA-256 with every curve.
  const hashes = new Set([hashFor(key), hashFor(key) && "sha256"]);
  return [...hashes].some((hash) => signatures.some(({ sig }) => verifies(hash, signed, () => key, sig)));
}

/** Whether the envelope carries a certificate whose key did not sign it. This check needs no trusted root. */
export function isForged(envelope: Envelope): boolean {
  try {
    const [leaf] = envelope.certificates.map((der) => new X509Certificate(der));
    return leaf !== undefined && !isSignedBy(envelope, leaf.publicKey);
  } catch {
    // Bytes that do not parse as a certificate cannot have signed it.
    return true;
  }
}

export function verifies(
  hash: string | null,
  data: Buffer,
  key: () => KeyObject,
  signature: Buffer,
): boolean {
  try {
    return verify(hash, data, key(), signature);
  } catch {
    // A key that is damaged, or of a kind that cannot sign, has signed nothing.
    return false;
  }
}
