import { checkForeign, readText } from "../../manifest/documents.js";
import { parseJson } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { npmNameInUrl, npmNameOf } from "../../manifest/names.js";
import type { ForeignDocument, ForeignFormat } from "../../manifest/schemas/index.js";
import { remembered } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import { integrityOfHex } from "../../platform/hash.js";
import { registryFor } from "../../platform/npm-config.js";
import { publicAddress } from "../../platform/secrets.js";
import { type Download, download, npmConfigOf, requireDownload } from "./download.js";
import { highestRelease, rangesOf } from "./releases.js";
import type { SourceContext } from "./source.js";
import type { SourceSpec } from "./spec/type.js";

const abbreviated = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*";

type Packument = ForeignDocument<"packument"> & { registry: string };

export interface NpmRelease {
  version: string;
  integrity: string;
  deprecated: string | undefined;
  download: () => Promise<Download>;
}

/** Fetches a document from the registry that serves this package, or returns undefined if it is not there. */
export async function fromRegistry<F extends ForeignFormat>(
  format: F,
  name: string,
  path: string,
  context: SourceContext,
  accept = "application/json",
): Promise<ForeignDocument<F> | undefined> {
  const registry = registryFor(await npmConfigOf(context), name);
  const url = registry + path;
  const found = await download({ url, home: registry, accept, maxBytes: limits.indexBytes }, context);
  const label = publicAddress(url);
  return found && checkForeign(format, parseJson(readText(found.file, label) ?? "", label), label);
}

/** The registry's list of a package's versions. */
export function packumentOf({ url }: SourceSpec, context: SourceContext): Promise<Packument> {
  return remembered(context, url, async () => {
    const name = npmNameOf(url);
    const registry = registryFor(await npmConfigOf(context), name);
    const found = await fromRegistry("packument", name, npmNameInUrl(name), context, abbreviated);
    if (found) return { ...found, registry };
    throw new SkillpmError(
      "source-unavailable",
      `The registry ${publicAddress(registry)} has no package ${name} (404).`,
      "Check the name. A private package needs its scope's registry and credentials in .npmrc.",
    );
  });
}

/** Finds the release that a spec's range or dist-tag names now. A spec with neither means `latest`. */
export async function findRelease(spec: SourceSpec, context: SourceContext): Promise<NpmRelease> {
  const { versions = {}, "dist-tags": tags = {}, registry } = await packumentOf(spec, context);
  const ranges = rangesOf(spec);
  const tag = spec.ref ?? "latest";
  const version =
    ranges.length > 0
      ? highestRelease(spec, Object.keys(versions), ranges)
      : new Map(Object.entries(tags)).get(tag);
  const { dist, deprecated } = versions[version ?? ""] ?? {};
  if (version === undefined || dist === undefined) {
    const hint = `Its dist-tags are: ${Object.keys(tags).join(", ") || "none"}. A skill is selected with -s, not @.`;
    throw new SkillpmError("ref-not-found", `${spec.source} has no version or dist-tag "${tag}".`, hint);
  }
  const integrity =
    /sha512-[A-Za-z0-9+/]{86}==/.exec(dist.integrity ?? "")?.[0] ??
    /sha256-[A-Za-z0-9+/]{43}=/.exec(dist.integrity ?? "")?.[0] ??
    (/^[0-9a-f]{40}$/i.test(dist.shasum ?? "") ? integrityOfHex("sha1", dist.shasum ?? "") : undefined);
  if (integrity === undefined || !URL.canParse(dist.tarball, registry)) {
    const message = `The registry gives no usable tarball and integrity for ${spec.source}@${version}.`;
    throw new SkillpmError("source-unavailable", message, "Publish that version again, or choose another.");
  }
  const request = { url: new URL(dist.tarball, registry).href, home: registry, integrity };
  return {
    version,
    integrity,
    deprecated: typeof deprecated === "string" ? deprecated : undefined,
    download: () => requireDownload({ ...request, maxBytes: limits.archiveBytes }, context),
  };
}
