import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { bundleToJSON, toDSSEBundle } from "@sigstore/bundle";
import { dsse } from "@sigstore/core";
import { SkillpmError } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand } from "../../platform/hints.js";
import { hashFor, statementPayloadType } from "./envelope.js";
import { omsStatement, type SignedFile } from "./oms.js";

/** The curves that every OMS verifier accepts. */
const curves = ["prime256v1", "secp384r1", "secp521r1"];

export function newSigningKey(): KeyObject {
  return generateKeyPairSync("ec", { namedCurve: "prime256v1" }).privateKey;
}

export function publicKeyPem(key: KeyObject): string {
  return createPublicKey(key).export({ type: "spki", format: "pem" }).toString();
}

/** `label` says where the text came from. No part of the text reaches a message. */
export function parseSigningKey(pem: string, label: string): KeyObject {
  const refuse = (problem: string, hint = `${quotedCommand`keygen`} makes one.`) =>
    new SkillpmError("invalid-key", `${label} ${problem}.`, hint);
  if (/-----BEGIN ENCRYPTED|^Proc-Type: 4,ENCRYPTED/m.test(pem))
    throw refuse("is encrypted", 'Pass it decrypted: SKILLPM_SIGNING_KEY="$(openssl pkey -in <file>)"');
  let key: KeyObject;
  try {
    key = createPrivateKey(pem.replace(/^\ufeff/, ""));
  } catch {
    throw refuse(
      pem.includes("PUBLIC KEY") ? "is a public key, not a private one" : "is not a private key in PEM",
    );
  }
  if (!curves.includes(key.asymmetricKeyDetails?.namedCurve ?? ""))
    throw refuse("is not an ECDSA key on P-256, P-384 or P-521");
  return key;
}

/** The text of a signature file: a Sigstore bundle around the statement of these files. */
export function signFiles(name: string, files: readonly SignedFile[], key: KeyObject): string {
  const payload = Buffer.from(JSON.stringify(omsStatement(name, files)));
  const bundle = toDSSEBundle({
    artifact: payload,
    artifactType: statementPayloadType,
    signature: sign(hashFor(key), dsse.preAuthEncoding(statementPayloadType, payload), key),
    // The reference verifier refuses any other hint.
    keyHint: sha256(publicKeyPem(key)),
  });
  const json = bundleToJSON(bundle);
  // The library leaves an empty list out, and Python's model of a bundle requires it.
  const verificationMaterial = { publicKey: json.verificationMaterial.publicKey, tlogEntries: [] };
  return `${JSON.stringify({ ...json, verificationMaterial })}\n`;
}
