import { TrustedRoot } from "@sigstore/protobuf-specs";
import seeds from "@sigstore/tuf/seeds.json" with { type: "json" };
import { toSignedEntity, toTrustMaterial, Verifier } from "@sigstore/verify";
import { readText } from "../../manifest/documents.js";
import { invalidFile, parseJson } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { assertDefined } from "../../platform/collections.js";
import { messageOf } from "../../platform/errors.js";
import { absolutePath, environment } from "../../platform/invocation.js";
import type { Envelope } from "./envelope.js";

interface Keyless {
  identity: string;
  issuer: string;
  /** The repository that the workflow ran from, according to the certificate authority. */
  repository: string | undefined;
  commit: string | undefined;
}

/**
 * Verifies a keyless signature: its certificate must come from the trusted authority, and a log must show
 * that it was valid at the time. It returns the signer, or the reason for the failure. Callers compare the
 * identity themselves, since Sigstore would read it as a regular expression.
 */
export function keylessSigner({ bundle, certificates }: Envelope): Keyless | string {
  if (certificates.length === 0) return "it has no certificate";
  const verifier = new Verifier(trustMaterial());
  try {
    const entity = toSignedEntity(bundle);
    const { subjectAlternativeName: identity, extensions } = verifier.verify(entity).identity ?? {};
    if (!identity || !extensions?.issuer || entity.key.$case !== "certificate")
      return "its certificate names no identity and issuer";
    const { certificate } = entity.key;
    const claim = (field: number) =>
      certificate.extension(`1.3.6.1.4.1.57264.1.${field}`)?.valueObj.subs[0]?.value.toString();
    return { identity, issuer: extensions.issuer, repository: claim(12), commit: claim(13) };
  } catch (error) {
    return `Sigstore does not vouch for it (${messageOf(error)})`;
  }
}

/**
 * The default is the public Sigstore's root as it was when skillpm was built, so that verifying fetches
 * nothing.
 */
function trustMaterial(): ReturnType<typeof toTrustMaterial> {
  const file = environment().SKILLPM_TRUSTED_ROOT;
  const hint = "SKILLPM_TRUSTED_ROOT must name a Sigstore trusted_root.json.";
  const text = file
    ? readText(absolutePath(file), file, limits.manifestBytes)
    : Buffer.from(assertDefined(Object.values(seeds)[0]).targets["trusted_root.json"], "base64").toString();
  if (text === undefined) throw invalidFile(String(file), " does not exist", hint);
  const json = parseJson(text, String(file));
  try {
    return toTrustMaterial(TrustedRoot.fromJSON(json));
  } catch {
    throw invalidFile(String(file), " is not a trusted root", hint);
  }
}
