import { isDeepStrictEqual } from "node:util";
import { checkForeign } from "../../manifest/documents.js";
import { withoutEmpty } from "../../manifest/json.js";
import { lockfileName, npmNameInUrl, npmNameOf } from "../../manifest/names.js";
import type { Attestation } from "../../manifest/public-types.js";
import type { Pin, PinnedSource, Pins } from "../../manifest/schemas/lockfile.js";
import { remembered } from "../../platform/context.js";
import { hasCode, messageOf } from "../../platform/errors.js";
import type { Release } from "../../provenance/signatures/npm.js";
import { fromRegistry, packumentOf } from "../sources/npm-registry.js";
import { withSource } from "../sources/open.js";
import type { SourceContext } from "../sources/source.js";
import { specOfPin } from "../sources/spec/spec.js";
import { digestInSource } from "./stage.js";

type NpmSource = Extract<PinnedSource, { type: "npm" }>;

const verifier = () => import("../../provenance/signatures/npm.js");

function releaseOf({ url, version, integrity }: NpmSource): Release {
  return { name: npmNameOf(url), version, integrity };
}

/**
 * Verifies the registry signature and the provenance of a release that was just resolved. A false proof is an error.
 * One that cannot be checked, as behind a mirror, draws a warning and is not recorded.
 */
export function evidenceFor(
  source: NpmSource,
  context: SourceContext,
): Promise<Pick<Pin, "registryKey" | "attestation">> {
  const label = `${source.url}@${source.version}`;
  async function proved<T>(
    what: string,
    check: () => Promise<T | { problem: string }>,
  ): Promise<T | undefined> {
    const result = await check().catch((error: unknown) => {
      if (!hasCode(error, "source-unavailable", "offline", "invalid-file")) throw error;
      return { problem: messageOf(error).replace(/\.$/, "") };
    });
    if (typeof result !== "object" || result === null || !("problem" in result)) return result;
    context.warn("signature-unverified", `${label}: ${what} is unverified: ${result.problem}.`);
    return undefined;
  }
  return remembered(context, `evidence ${label}`, async () => {
    const { versions } = await packumentOf(specOfPin(source), context);
    const { signatures, attestations } = versions?.[source.version]?.dist ?? {};
    const isSigned = Array.isArray(signatures) && signatures.length > 0;
    return withoutEmpty({
      registryKey: isSigned
        ? await proved("its registry signature", () => registryKeyOf(source, signatures, context))
        : undefined,
      attestation: attestations
        ? await proved("its provenance", () => attestationOf(releaseOf(source), context))
        : undefined,
    });
  });
}

async function registryKeyOf(
  source: NpmSource,
  signatures: unknown,
  context: SourceContext,
): Promise<string | { problem: string }> {
  const release = releaseOf(source);
  const keys = await fromRegistry("registryKeys", release.name, "-/npm/v1/keys", context);
  if (!keys) return { problem: "the registry publishes no keys" };
  const checked = checkForeign("registrySignatures", signatures, "dist.signatures");
  const signers = (await verifier()).registrySigners(release, checked, keys);
  if (signers.length === 0) return { problem: "the registry does not list the key" };
  const lasting = signers.find(({ expires }) => !expires || Date.parse(expires) > Date.now());
  if (lasting) return lasting.keyid;
  // An expired key still counts for a release published before it expired. Only the full packument has that date.
  const full = await fromRegistry("packument", release.name, npmNameInUrl(release.name), context);
  const published = Date.parse(String(full?.time?.[release.version]));
  return (
    signers.find(({ expires }) => published < Date.parse(String(expires)))?.keyid ?? {
      problem: "it was not shown to be published before its key expired",
    }
  );
}

async function attestationOf(
  release: Release,
  context: SourceContext,
): Promise<Attestation | { problem: string }> {
  const path = `-/npm/v1/attestations/${npmNameInUrl(release.name)}@${release.version}`;
  const all = (await fromRegistry("attestations", release.name, path, context)) ?? { attestations: [] };
  const result = (await verifier()).verifyAttestation(release, all);
  return typeof result === "string" ? { problem: result } : result;
}

/**
 * Returns why a pin's provenance does not hold, or undefined if it does. Provenance covers a tarball, and the lockfile
 * is untrusted, so the tarball must be shown to hold the pinned files. `pins` is given so that one reading of a tarball
 * serves every package that comes from it.
 */
export async function attestationProblem(
  pin: Pin,
  pins: Pins,
  context: SourceContext,
): Promise<string | undefined> {
  const { source } = pin;
  if (source.type !== "npm") return "it is not from npm";
  const release = releaseOf(source);
  const { digests, proof } = await remembered(context, `proof ${JSON.stringify(release)}`, () =>
    withSource(specOfPin(source), context, async (opened) => {
      const siblings = [...pins].flatMap(([name, { source: other }]) =>
        other.type === "npm" && isDeepStrictEqual(releaseOf(other), release)
          ? { name, path: other.path }
          : [],
      );
      const { integrity } = { integrity: "", ...opened.pinAt(".") };
      return {
        digests: new Map([...(await digestInSource(opened, siblings))].map(([{ path }, one]) => [path, one])),
        proof: await attestationOf({ ...release, integrity }, context).catch((error: unknown) => {
          if (!hasCode(error, "signature-invalid", "invalid-file")) throw error;
          return { problem: messageOf(error).replace(/\.$/, "") };
        }),
      };
    }),
  );
  if ("problem" in proof) return proof.problem;
  if (digests.get(source.path) !== pin.digest) return "the attested tarball holds other files";
  return isDeepStrictEqual(proof, pin.attestation)
    ? undefined
    : `its provenance is not what ${lockfileName} says`;
}
