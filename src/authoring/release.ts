import { join } from "node:path";
import { digestOf } from "../manifest/digest.js";
import { signatureFileName } from "../manifest/names.js";
import type { PackageJson } from "../manifest/schemas/authoring.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { ownTarballs } from "../publish/file-list.js";
import { checkPackageJson, packageJsonName, readPackageJson } from "../publish/package-json.js";
import type { Release } from "../publish/publish-once.js";
import { writeTarball } from "../publish/tarball.js";
import type { Packed, TokenOptions } from "../types.js";
import { checkSnapshot, requireShippable } from "./check.js";
import { type AuthorContext, shown, takeSnapshot } from "./package-folder.js";
import { ignoredYetListed, leftOut } from "./unlisted-files.js";

export function requirePackageJson({ scope, folder }: AuthorContext): PackageJson {
  const file = shown(scope, join(folder, packageJsonName));
  const written = readPackageJson(folder, file);
  if (written) return checkPackageJson(written, file);
  const hint = `${quotedCommand`new`} writes one. The least is {"name": "my-skill", "version": "1.0.0"}`;
  throw new SkillpmError("invalid-file", `${folder} has no ${packageJsonName}.`, hint);
}

/** Checks the listed files, and packs them in the scratch folder. `copy` holds them unpacked. */
export async function buildRelease(
  context: AuthorContext,
  packageJson: PackageJson,
  options: TokenOptions,
): Promise<Release & { copy: string }> {
  const { folder, scratch } = context;
  const snapshot = await takeSnapshot(context, packageJson);
  // The name and version that a registry is told must be those in the tarball.
  if (JSON.stringify(readPackageJson(snapshot.copy, packageJsonName)) !== JSON.stringify(packageJson)) {
    const message = `${join(folder, packageJsonName)} is a link, or changed while it was read.`;
    throw new SkillpmError("project-changed", message, "Make it a regular file, and run the command again.");
  }
  const surprises = [
    ...(await leftOut(folder, snapshot, ownTarballs(packageJson))),
    ...(packageJson.files ? [] : await ignoredYetListed(folder, snapshot)),
  ];
  for (const { code, message } of surprises) context.warn(code, message);
  requireShippable(context, await checkSnapshot(context, snapshot, packageJson.version), options);
  const { copy, files } = snapshot;
  return { packageJson, copy, files, tarball: await writeTarball(copy, files, scratch, context.signal) };
}

export function describeRelease({ packageJson: { name, version }, files, tarball }: Release): Packed {
  return {
    name,
    version,
    digest: digestOf(files),
    integrity: tarball.integrity,
    bytes: tarball.bytes,
    hasSignature: files.some(({ path }) => path === signatureFileName),
    files: files.map(({ path }) => path),
  };
}
