// Signers that share no code with skillpm's own, so that a test of verifying does not rest on it.
import { createPrivateKey, createPublicKey, generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import { initializeCA, initializeCTLog, initializeTLog } from "@sigstore/mock";
import { generate } from "selfsigned";
import { sha256 } from "./files.js";

const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const payloadType = "application/vnd.in-toto+json";
const newPair = (namedCurve = "P-256") => generateKeyPairSync("ec", { namedCurve });
const pemOf = (publicKey) => publicKey.export({ type: "spki", format: "pem" });

function bundleOf(statement, privateKey, hash, verificationMaterial) {
  const payload = Buffer.from(JSON.stringify(statement));
  const signed = Buffer.concat([
    Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `),
    payload,
  ]);
  return {
    mediaType: "application/vnd.dev.sigstore.bundle.v0.3+json",
    verificationMaterial,
    dsseEnvelope: {
      payload: base64(payload),
      payloadType,
      signatures: [{ sig: base64(sign(hash, signed, privateKey)) }],
    },
  };
}

/** The files, with a `skill.oms.sig` by this signer. */
export async function signed(files, signer, serialization = {}) {
  const resources = Object.entries(files).map(([name, text]) => ({
    name,
    algorithm: "sha256",
    digest: sha256(text.text ?? text),
  }));
  const digest = sha256(Buffer.concat(resources.map((one) => Buffer.from(one.digest, "hex"))));
  const bundle = await signer.bundle({
    _type: "https://in-toto.io/Statement/v1",
    subject: [{ name: "package", digest: { sha256: digest } }],
    predicateType: "https://model_signing/signature/v1.0",
    predicate: { serialization: { method: "files", hash_type: "sha256", ...serialization }, resources },
  });
  return { ...files, "skill.oms.sig": JSON.stringify(bundle) };
}

export function keySigner(curve = "P-256") {
  const { publicKey, privateKey } = curve === "ed25519" ? generateKeyPairSync(curve) : newPair(curve);
  const hash = { "P-256": "sha256", "P-384": "sha384", "P-521": "sha512" }[curve];
  return {
    pem: pemOf(publicKey),
    privatePem: privateKey.export({ type: "pkcs8", format: "pem" }),
    id: `sha256:${sha256(publicKey.export({ type: "spki", format: "der" }))}`,
    bundle: (statement) => bundleOf(statement, privateKey, hash, { publicKey: { hint: "any" } }),
  };
}

/** A certificate under `parent`, or a root. It signs with its whole chain. */
export async function certified(name, parent, { isAuthority = !parent, usage, pathLength, ...dates } = {}) {
  const pair = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - 60_000),
    ...dates,
    ...(parent ? { ca: { key: parent.key, cert: parent.pem } } : {}),
    extensions: [
      { name: "basicConstraints", cA: isAuthority, pathLenConstraint: pathLength, critical: true },
      { name: "keyUsage", keyCertSign: isAuthority, digitalSignature: !isAuthority, critical: true },
      ...(usage ? [{ name: "extKeyUsage", [usage]: true }] : []),
    ],
  });
  const chain = [{ rawBytes: base64(new X509Certificate(pair.cert).raw) }, ...(parent?.chain ?? [])];
  const bundle = (statement, certificates = chain) =>
    bundleOf(statement, createPrivateKey(pair.private), "sha256", { x509CertificateChain: { certificates } });
  return { key: pair.private, pem: pair.cert, chain, bundle };
}

/** A private Sigstore: its `trusted_root.json`, and keyless signers. */
export async function sigstore() {
  const later = new Date(Date.now() + 5000);
  const [logPair, ctPair] = [newPair(), newPair()];
  const authority = await initializeCA(newPair(), await initializeCTLog(ctPair, later), new Date());
  const log = await initializeTLog("https://log.example.invalid", logPair, later);
  const validFor = { start: "2020-01-01T00:00:00Z" };
  const logOf = (baseUrl, { publicKey }) => {
    const der = publicKey.export({ type: "spki", format: "der" });
    return {
      baseUrl,
      hashAlgorithm: "SHA2_256",
      publicKey: { rawBytes: base64(der), keyDetails: "PKIX_ECDSA_P256_SHA_256", validFor },
      logId: { keyId: base64(Buffer.from(sha256(der), "hex")) },
    };
  };
  const root = JSON.stringify({
    tlogs: [logOf("https://log.example.invalid", logPair)],
    ctlogs: [logOf("https://ct.example.invalid", ctPair)],
    certificateAuthorities: [
      { certChain: { certificates: [{ rawBytes: base64(authority.rootCertificate) }] }, validFor },
    ],
  });

  const signer = (identity, issuer, claims = {}) => ({
    async bundle(statement) {
      const { publicKey, privateKey } = newPair();
      const certificate = await authority.issueCertificate({
        publicKey: publicKey.export({ type: "spki", format: "der" }),
        subjectAltName: identity,
        extensions: Object.entries({ 8: issuer, ...claims }).map(([field, value]) => ({
          oid: `1.3.6.1.4.1.57264.1.${field}`,
          value,
        })),
      });
      const bundle = bundleOf(statement, privateKey, "sha256", {
        certificate: { rawBytes: base64(certificate) },
      });
      const { payload, signatures } = bundle.dsseEnvelope;
      const spec = {
        payloadHash: { algorithm: "sha256", value: sha256(Buffer.from(payload, "base64")) },
        signatures: [
          { signature: signatures[0].sig, verifier: base64(new X509Certificate(certificate).toString()) },
        ],
      };
      const [entry] = Object.values(await log.log({ apiVersion: "0.0.1", kind: "dsse", spec }));
      const { inclusionProof: proof, signedEntryTimestamp } = entry.verification;
      bundle.verificationMaterial.tlogEntries = [
        {
          logIndex: String(entry.logIndex),
          logId: { keyId: base64(Buffer.from(entry.logID, "hex")) },
          kindVersion: { kind: "dsse", version: "0.0.1" },
          integratedTime: String(entry.integratedTime),
          inclusionPromise: { signedEntryTimestamp },
          inclusionProof: {
            ...proof,
            rootHash: base64(Buffer.from(proof.rootHash, "hex")),
            checkpoint: { envelope: proof.checkpoint },
          },
          canonicalizedBody: entry.body,
        },
      ];
      return bundle;
    },
  });
  return { root, signer };
}

/** A key of an npm registry, as `/-/npm/v1/keys` lists it. */
export function registryKey(keyid, expires = null) {
  const { privateKey } = newPair();
  return {
    listed: {
      keyid,
      expires,
      key: base64(createPublicKey(privateKey).export({ type: "spki", format: "der" })),
    },
    sign: (text) => ({ keyid, sig: base64(sign("sha256", Buffer.from(text), privateKey)) }),
  };
}

/** Sets the project's own policy, before or after it has packages. */
export function setPolicy(project, policy) {
  if (!project.has("skillpm.json")) project.write({ "skillpm.json": '{"agents": ["codex"]}' });
  project.editJson("skillpm.json", (settings) => (settings.policy = policy));
}

/** The files with a signature that does not cover all of them, which is a warning where no policy asks for one. */
export async function withStaleSignature(files) {
  return { ...(await signed(files, keySigner())), "added-later.md": "Not signed.\n" };
}
