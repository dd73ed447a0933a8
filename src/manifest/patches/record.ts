// What a pin says of its patch. Nothing here reads a patch, so a project without one never loads that code.

import { SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import { sortedFiles } from "../digest.js";
import { patchFolderName, signatureFileName } from "../names.js";
import type { LockedFile, Pin } from "../schemas/lockfile.js";

export type PatchRecord = NonNullable<Pin["patch"]>;

export const patchEnding = ".patch";

export function patchFileOf(name: string): string {
  return `${patchFolderName}/${name}${patchEnding}`;
}

/** The pin of the same package before its patch. Its `powers` and `requires` are still those of the patched bytes. */
export function withoutPatch(pin: Pin): Pin {
  if (!pin.patch) return pin;
  const { patch: _patch, ...rest } = pin;
  return rest;
}

/** The digest that approvals and waivers are bound to. A new name changes nothing that runs, but a patch can. */
export function patchedDigest({ digest, patch }: Pick<Pin, "digest" | "patch">): string {
  return patch?.digest ?? digest;
}

/** The files that a patch adds, changes or deletes. */
export function patchedPaths({ files = [], deleted = [] }: Pick<PatchRecord, "files" | "deleted">): string[] {
  return [...files.map(({ path }) => path), ...deleted].toSorted();
}

export function filesAfterPatch(
  files: readonly LockedFile[],
  patch: Pick<PatchRecord, "files" | "deleted">,
): LockedFile[] {
  const touched = new Set(patchedPaths(patch));
  return sortedFiles([...files.filter(({ path }) => !touched.has(path)), ...(patch.files ?? [])]);
}

/** A signature is checked on the published bytes, so it must be the published one itself. */
export function touchesSignature(patch: Pick<PatchRecord, "files" | "deleted">): boolean {
  return patchedPaths(patch).some((path) => path.toLowerCase() === signatureFileName);
}

export function invalidPatch(name: string, problem: string): SkillpmError {
  return new SkillpmError(
    "invalid-patch",
    `${patchFileOf(name)} ${problem}.`,
    `Correct it, or restore it from version control. ${quotedCommand`patch --drop ${name}`} sets it aside.`,
  );
}
