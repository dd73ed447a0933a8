import { checkForeign, readText } from "../../manifest/documents.js";
import { parseJson } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { npmNameInUrl, npmNameOf } from "../../manifest/names.js";
import type { ForeignDocument, ForeignFormat } from "../../manifest/schemas/index.js";
import { remembered } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import { integrityOfHex } from "../../platform/hash.js";
import { mirrored, registryFor, setting } from "../../platform/npm-config.js";
import { publicAddress } from "../../platform/secrets.js";
import { type Download, download, npmConfigOf, requireDownload } from "./download.js";
import { noReleaseIn, rangesOf } from "./releases.js";
import { notCached, type SourceContext } from "./source.js";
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
    const config = await npmConfigOf(context);
    const registry = registryFor(config, name);
    // Only the full list says when each version was published.
    const needsDates = setting(config, "before") ?? setting(config, "min-release-age");
    const accept = needsDates ? undefined : abbreviated;
    const found = await fromRegistry("packument", name, npmNameInUrl(name), context, accept);
    if (found) return { ...found, registry };
    throw new SkillpmError(
      "source-unavailable",
      `The registry ${publicAddress(registry)} has no package ${name} (404).`,
      "Check the name. A private package needs its scope's registry and credentials in .npmrc.",
    );
  });
}

/** The version that npm would take now for a spec's range or dist-tag, or the error that says why there is none. */
export async function chooseVersion(
  spec: SourceSpec,
  context: SourceContext,
): Promise<string | SkillpmError> {
  const packument = await packumentOf(spec, context);
  const { versions = {}, "dist-tags": tags = {}, time } = packument;
  const config = await npmConfigOf(context);
  const { cutoffFor, pickVersion } = await import("./npm-pick.js");
  // As in npm, a version that is already pinned is installed whatever its age.
  const cutoff = spec.isPinned ? undefined : cutoffFor(config, npmNameOf(spec.url));
  if (cutoff && !time) {
    if (context.offline) return notCached(`${spec.source} for ${cutoff.setting}`);
    context.warn(
      "undated",
      `The registry gives no dates for ${spec.source}, so ${cutoff.setting} cannot apply.`,
    );
  }
  const ranges = rangesOf(spec);
  const defaultTag = setting(config, "tag") ?? "latest";
  const wanted = { ref: spec.ref ?? "*", alsoWithin: ranges.slice(1), defaultTag };
  const version = pickVersion(packument, { ...wanted, before: cutoff?.before });
  if (version !== undefined) return version;
  const tooNew = cutoff && pickVersion(packument, { ...wanted, before: undefined });
  if (tooNew) {
    return new SkillpmError(
      "ref-not-found",
      `${spec.source}@${tooNew} is too new for npm's setting ${cutoff.setting}, and no older version fits.`,
      `Wait, or add min-release-age-exclude[]=${npmNameOf(spec.url)} to .npmrc.`,
    );
  }
  if (ranges.length > 0) return noReleaseIn(spec, Object.keys(versions), ranges);
  const hint = `Its dist-tags are: ${Object.keys(tags).join(", ") || "none"}. A skill is selected with -s, not @.`;
  const message = `${spec.source} has no version or dist-tag "${spec.ref ?? defaultTag}".`;
  return new SkillpmError("ref-not-found", message, hint);
}

export async function findRelease(spec: SourceSpec, context: SourceContext): Promise<NpmRelease> {
  const version = await chooseVersion(spec, context);
  if (version instanceof SkillpmError) throw version;
  const { versions = {}, registry } = await packumentOf(spec, context);
  const { dist, deprecated } = versions[version] ?? {};
  const listed = dist && integrityOf(dist);
  if (
    !dist?.tarball ||
    !URL.canParse(dist.tarball, registry) ||
    (!listed && (dist.integrity || dist.shasum))
  ) {
    const message = `The registry gives no usable tarball and integrity for ${spec.source}@${version}.`;
    throw new SkillpmError("source-unavailable", message, "Publish that version again, or choose another.");
  }
  const tarball = new URL(dist.tarball, registry);
  const fetch = () => downloadTarball(tarball, registry, listed, context);
  return {
    version,
    // Some registries list no hash. As npm does, skillpm then pins the hash of what it is sent.
    integrity: listed ?? (await fetch()).integrity,
    deprecated: typeof deprecated === "string" ? deprecated : undefined,
    download: fetch,
  };
}

function integrityOf(dist: {
  integrity?: string | null | undefined;
  shasum?: string | null | undefined;
}): string | undefined {
  const [integrity, shasum] = [dist.integrity ?? "", dist.shasum ?? ""];
  return (
    /sha512-[A-Za-z0-9+/]{86}==/.exec(integrity)?.[0] ??
    /sha256-[A-Za-z0-9+/]{43}=/.exec(integrity)?.[0] ??
    /sha1-[A-Za-z0-9+/]{27}=/.exec(integrity)?.[0] ??
    (/^[0-9a-f]{40}$/i.test(shasum) ? integrityOfHex("sha1", shasum) : undefined)
  );
}

async function downloadTarball(
  tarball: URL,
  registry: string,
  integrity: string | undefined,
  context: SourceContext,
): Promise<Download> {
  const config = await npmConfigOf(context);
  const from = (home: string) => {
    const url = mirrored(config, tarball, home).href;
    return { url, home, integrity, mayBePlain: integrity !== undefined, maxBytes: limits.archiveBytes };
  };
  // npm moves even a scoped package's tarball to the main registry, so that is asked if the scope's own lacks it.
  const [own, main] = [from(registry), from(registryFor(config, ""))];
  return (
    (own.url !== main.url && (await download(own, context))) ||
    requireDownload(own.url === main.url ? own : main, context)
  );
}
