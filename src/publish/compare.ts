import { digestOf } from "../manifest/digest.js";
import type { PublishIntent } from "../manifest/schemas/authoring.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { byBytes } from "../platform/collections.js";
import { remembered } from "../platform/context.js";
import { listedBriefly, SkillpmError } from "../platform/errors.js";
import { type Asker, fetchTarball, type Packument } from "./lookup.js";

export interface Comparer extends Asker {
  /** The files in a tarball, as an install would see them. */
  filesIn(tarball: string): Promise<LockedFile[]>;
}

type LockedContext = { state: "absent" | "same" } | { state: "other"; digest: string; files: LockedFile[] };

/**
 * What the registry holds under a version, by the tarball that it serves. The integrity that it lists would
 * not do: it differs for another gzip of the same files, and may be listed before the tarball is stored.
 */
export async function compareRelease(
  { versions = {} }: Packument,
  ours: Pick<PublishIntent, "version" | "digest">,
  comparer: Comparer,
): Promise<LockedContext> {
  const release = versions[ours.version];
  if (release === undefined) return { state: "absent" };
  const files = await remembered(comparer.context, `published ${ours.version}`, async () =>
    comparer.filesIn(await fetchTarball(release.dist?.tarball, comparer)),
  );
  const digest = digestOf(files);
  return digest === ours.digest ? { state: "same" } : { state: "other", digest, files };
}

export function versionTaken(
  { registry, name, version, digest }: PublishIntent,
  files: readonly LockedFile[],
  context: { digest: string; files: readonly LockedFile[] },
): SkillpmError {
  const byPath = (list: readonly LockedFile[]) =>
    new Map(list.map(({ path, hash, mode }) => [path, hash + mode]));
  const [ours, theirs] = [byPath(files), byPath(context.files)];
  const paths = [...new Set([...ours.keys(), ...theirs.keys()])]
    .filter((path) => ours.get(path) !== theirs.get(path))
    .toSorted(byBytes);
  return new SkillpmError(
    "version-taken",
    `${registry} has ${name}@${version} as ${context.digest}, and yours is ${digest}. They differ in:${listedBriefly(paths)}`,
    "A published version never changes. Raise the version in package.json, and sign again.",
  );
}
