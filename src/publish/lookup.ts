import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { digestOf } from "../manifest/digest.js";
import { checkForeign, readText } from "../manifest/documents.js";
import { parseJson } from "../manifest/json.js";
import { inMebibytes, limits, overLimit } from "../manifest/limits.js";
import type { PublishIntent } from "../manifest/schemas/authoring.js";
import type { ForeignDocument } from "../manifest/schemas/index.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { byBytes } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { remembered } from "../platform/context.js";
import { listedBriefly, SkillpmError } from "../platform/errors.js";
import { downloadToFile } from "../platform/http.js";
import { publicAddress } from "../platform/secrets.js";
import type { Destination } from "./destination.js";

// Asks a registry what it has published, and compares that with a release. Unlike an install, this never uses
// the cache, since only the registry's present state counts.

export type Packument = ForeignDocument<"packument">;

export interface PublishContext extends Context {
  destination: Destination;
  scratch: string;
  /** Lists the files in a tarball as an install would see them. */
  filesIn(tarball: string): Promise<LockedFile[]>;
}

/** Fetches the registry's document for the package, which is empty if the registry has no such package. */
export async function askRegistry(context: PublishContext): Promise<Packument> {
  const { url, address } = context.destination;
  context.progress("fetch", `Asking ${address}`);
  // As with npm, `write` gets past the caches in front of a registry.
  const file = await fetchFile(`${url}?write=true`, "application/json", limits.indexBytes, context);
  if (file === undefined) return {};
  const label = publicAddress(url);
  return checkForeign("packument", parseJson(readText(file, label) ?? "", label), label);
}

/** Downloads a tarball that the registry lists, and returns its file. */
async function fetchTarball(written: string | undefined, context: PublishContext): Promise<string> {
  const { registry, address } = context.destination;
  const file =
    written !== undefined && URL.canParse(written, registry)
      ? await fetchFile(new URL(written, registry).href, undefined, limits.archiveBytes, context)
      : undefined;
  if (file !== undefined) return file;
  const message = `${address} lists this version, but does not give its tarball.`;
  throw new SkillpmError("source-unavailable", message, "Try again later.");
}

async function fetchFile(
  url: string,
  accept: string | undefined,
  maxBytes: number,
  context: PublishContext,
): Promise<string | undefined> {
  const { registry, config } = context.destination;
  const file = join(context.scratch, randomUUID());
  const tooLarge = () => overLimit(publicAddress(url), inMebibytes(maxBytes));
  const integrity = await downloadToFile(
    { url, home: registry, accept },
    { file, maxBytes, tooLarge },
    config,
    context,
  );
  return integrity === undefined ? undefined : file;
}

type PublishedVersion =
  { state: "absent" | "same" } | { state: "other"; digest: string; files: LockedFile[] };

/**
 * Compares our digest with that of the files in the registry's tarball for this version. The integrity that
 * the registry lists would not do: it differs for another gzip of the same files, and it may be listed before
 * the tarball is stored.
 */
export async function compareRelease(
  { versions = {} }: Packument,
  ours: Pick<PublishIntent, "version" | "digest">,
  context: PublishContext,
): Promise<PublishedVersion> {
  const release = versions[ours.version];
  if (release === undefined) return { state: "absent" };
  const files = await remembered(context, `published ${ours.version}`, async () =>
    context.filesIn(await fetchTarball(release.dist?.tarball, context)),
  );
  const digest = digestOf(files);
  return digest === ours.digest ? { state: "same" } : { state: "other", digest, files };
}

export function versionTaken(
  { registry, name, version, digest }: PublishIntent,
  files: readonly LockedFile[],
  published: { digest: string; files: readonly LockedFile[] },
): SkillpmError {
  const byPath = (list: readonly LockedFile[]) =>
    new Map(list.map(({ path, hash, mode }) => [path, hash + mode]));
  const [ours, theirs] = [byPath(files), byPath(published.files)];
  const paths = [...new Set([...ours.keys(), ...theirs.keys()])]
    .filter((path) => ours.get(path) !== theirs.get(path))
    .toSorted(byBytes);
  return new SkillpmError(
    "version-taken",
    `${registry} has ${name}@${version} as ${published.digest}, and yours is ${digest}. They differ in:${listedBriefly(paths)}`,
    "A published version never changes. Raise the version in package.json, and sign again.",
  );
}
