import { canonicalJson, withoutEmpty } from "../manifest/json.js";
import { describeSigner } from "../manifest/package-summary.js";
import { patchedDigest, patchFileOf } from "../manifest/patches/record.js";
import type { Pin, PinnedSource, Pins } from "../manifest/schemas/lockfile.js";
import { installedFiles } from "../manifest/transforms.js";
import { sortedEntries } from "../platform/collections.js";
import { parseIntegrity, sha256 } from "../platform/hash.js";
import { skillpmVersion } from "../platform/version.js";
import { purlOf } from "../provenance/purl.js";

interface Inventory {
  pins: Pins;
  /** The packages that the project file names. */
  requested: Iterable<string>;
  isEnabled: (name: string) => boolean;
}

const refOf = (name: string) => `package/${name}`;

/**
 * Builds a CycloneDX 1.6 document. It holds no time and not the name of the project's folder, so the same project file
 * and lockfile always give the same bytes.
 */
export function cycloneDxOf({ pins, requested, isEnabled }: Inventory): object {
  const refsOf = (names: Iterable<string>) =>
    [...names]
      .filter((name) => pins.has(name))
      .toSorted()
      .map(refOf);
  const packages = sortedEntries(pins);
  const content = {
    version: 1,
    metadata: {
      tools: { components: [{ type: "application", name: "skillpm", version: skillpmVersion }] },
      component: { type: "application", "bom-ref": "project", name: "agent-skills" },
    },
    components: packages.map(([name, pin]) => componentOf(name, pin, isEnabled(name))),
    dependencies: [
      { ref: "project", dependsOn: refsOf(requested) },
      ...packages.map(([name, { dependencies = {} }]) => ({
        ref: refOf(name),
        dependsOn: refsOf(Object.keys(dependencies)),
      })),
    ],
  };
  // The serial number is a hash of the content with a UUID's version and variant digits, so it is reproducible.
  const uuid = sha256(canonicalJson(content)).replace(
    /^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/,
    "$1-$2-5$3-8$4-$5",
  );
  return {
    $schema: "http://cyclonedx.org/schema/bom-1.6.schema.json",
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    serialNumber: `urn:uuid:${uuid}`,
    ...content,
  };
}

function componentOf(name: string, pin: Pin, isEnabled: boolean): object {
  const { kind, source, version, digest, signer, registryKey, attestation, patch } = pin;
  const commit = source.type === "git" ? source.commit : undefined;
  const properties = {
    kind,
    digest,
    patch: patch && patchFileOf(name),
    "patch-hash": patch?.hash,
    "patched-digest": patch?.digest,
    source: source.url,
    path: source.path,
    commit,
    marketplace: pin.listedIn?.url,
    power: pin.powers,
    capability: pin.requires?.capabilities,
    "locked-signer": signer && describeSigner(signer),
    "registry-key": registryKey,
    "built-by": attestation && describeSigner({ type: "identity", ...attestation }),
    "built-from": attestation?.repository,
    "built-from-commit": attestation?.commit,
  };
  return withoutEmpty({
    type: "library",
    "bom-ref": refOf(name),
    name,
    // CycloneDX allows at most 1024 characters in a version.
    version: version?.slice(0, 1024) ?? commit,
    scope: isEnabled ? "required" : "excluded",
    hashes: hashesOf(patchedDigest(pin)),
    pedigree: patch && {
      ancestors: [{ type: "library", name, hashes: hashesOf(digest) }],
      patches: [{ type: "unofficial", diff: { url: encodeURI(patchFileOf(name)).replaceAll("#", "%23") } }],
    },
    purl: purlOf(name, source),
    externalReferences: referencesTo(source),
    properties: Object.entries(properties).flatMap(([key, values]) =>
      [values ?? []].flat().map((value) => ({ name: `skillpm:${key}`, value })),
    ),
    components: (patch ? installedFiles(pin) : pin.files).map(({ path, hash }) => ({
      type: "file",
      name: path,
      hashes: [{ alg: "SHA-256", content: hash }],
    })),
  });
}

function hashesOf(digest: string): object[] {
  return [{ alg: "SHA-256", content: digest.slice("sha256:".length) }];
}

function referencesTo(source: PinnedSource): object[] {
  if (!/^\w+:\/\//.test(source.url) || !URL.canParse(source.url)) return [];
  const url = new URL(source.url).href;
  if (source.type === "git") return [{ type: "vcs", url }];
  if (source.type !== "archive") return [{ type: "distribution", url }];
  const { algorithm, hex } = parseIntegrity(source.integrity);
  return [{ type: "distribution", url, hashes: [{ alg: algorithm.replace("sha", "SHA-"), content: hex }] }];
}
