// A transform turns a package's published bytes into the bytes that agents get. The digest in a pin is always
// of the published bytes, and each transform records in a field of the pin what it did to them.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { assertDefined, memoised } from "../platform/collections.js";
import { sha256 } from "../platform/hash.js";
import { digestOf } from "./digest.js";
import { nameEntryFor, swapNameEntry } from "./frontmatter.js";
import { normaliseName, skillFileName } from "./names.js";
import type { PackageFacts } from "./package-facts.js";
import { invalidSkill } from "./package-facts.js";
import { filesAfterPatch, patchedPaths } from "./patches/record.js";
import type { LockedFile, Pin } from "./schemas/lockfile.js";
import { parseSkillFile } from "./skill-file.js";

/** A package that has been written to a folder of its own, and that no agent can see yet. */
interface Staged {
  folder: string;
  /** The name that it is installed under. */
  name: string;
  /** Its folder in the source, for messages. */
  label: string;
  /** What its published bytes say. */
  facts: PackageFacts;
}

/** The fields of a pin that transforms own. */
export type Transformed = Pick<Pin, "renamed" | "patch">;

interface Transform {
  field: keyof Transformed;
  /** Rewrites the staged folder, and gives its field of the pin. Gives nothing if it does not apply. */
  apply?(staged: Staged): Transformed | undefined;
  /** The file list after it, given the list before it. */
  filesAfter(files: LockedFile[], pin: Transformed): LockedFile[];
  /**
   * The files in an installed folder that cannot be shown to follow from the published ones. The lockfile is
   * untrusted and no digest covers a transform's field, so the field alone proves nothing.
   */
  unproven(folder: string, name: string, pin: Pin): string[];
}

/** Agents go by the name in a skill's frontmatter, so a skill under another name needs that line rewritten. */
const rename: Transform = {
  field: "renamed",
  apply({ folder, name, label, facts: { skill } }) {
    if (skill?.name === undefined || normaliseName(skill.name) === name) return undefined;
    const path = join(folder, skillFileName);
    const published = readFileSync(path);
    const swapped = swapNameEntry(published, nameEntryFor(name));
    const reread = swapped && parseSkillFile(swapped.bytes);
    const isReversible = swapped && swapNameEntry(swapped.bytes, swapped.original)?.bytes.equals(published);
    if (!swapped || !isReversible || !reread || "problem" in reread || reread.name !== name) {
      throw invalidSkill(
        `${label}/${skillFileName} cannot be renamed to ${name}: its name is not on one line of its own`,
      );
    }
    writeFileSync(path, swapped.bytes);
    return { renamed: { original: swapped.original, hash: sha256(swapped.bytes) } };
  },
  filesAfter: (files, { renamed }) =>
    files.map((file) =>
      file.path === skillFileName ? { ...file, hash: assertDefined(renamed).hash } : file,
    ),
  unproven(folder, name, pin) {
    // Below a patch of the same file, the rename is proved together with the patch.
    if (pin.patch && patchedPaths(pin.patch).includes(skillFileName)) return [];
    return isRenameProven(readFileSync(join(folder, skillFileName)), name, pin) ? [] : [skillFileName];
  },
};

/**
 * Undoing the rename must give the published hash, and doing it again must give the renamed bytes. Without both
 * checks, a lockfile could add or drop any text and call that a rename.
 */
export function isRenameProven(bytes: Buffer, name: string, { renamed, files }: Pin): boolean {
  const published = swapNameEntry(bytes, assertDefined(renamed).original)?.bytes;
  return (
    published !== undefined &&
    sha256(published) === files.find(({ path }) => path === skillFileName)?.hash &&
    swapNameEntry(published, nameEntryFor(name))?.bytes.equals(bytes) === true
  );
}

/**
 * A patch needs the project's patch file, which staging a source knows nothing of. So `project/packages.ts` applies
 * it, and `project/patch-proof.ts` proves it.
 */
const patch: Transform = {
  field: "patch",
  filesAfter: (files, pin) => filesAfterPatch(files, assertDefined(pin.patch)),
  unproven: () => [],
};

/** In the order in which they are applied. */
const transforms: readonly Transform[] = [rename, patch];

const appliedTo = (pin: Transformed) => transforms.filter(({ field }) => pin[field] !== undefined);

/** Applies every transform that is called for, and gives the fields that the pin must gain. */
export function applyTransforms(staged: Staged): Transformed {
  const fields: Transformed = {};
  for (const transform of transforms) Object.assign(fields, transform.apply?.(staged));
  return fields;
}

export function isTransformed(pin: Transformed): boolean {
  return transforms.some(({ field }) => pin[field] !== undefined);
}

export function sameTransforms(left: Pin, right: Pin): boolean {
  return transforms.every(({ field }) => isDeepStrictEqual(left[field], right[field]));
}

/** The pin of the same package as it was published. */
export function withoutTransforms(pin: Pin): Pin {
  const published = { ...pin };
  for (const { field } of transforms) delete published[field];
  return published;
}

/** The files as agents see them. */
export function installedFiles(pin: Transformed & Pick<Pin, "files">): LockedFile[] {
  return isTransformed(pin) ? transformedFiles(pin) : pin.files;
}

const transformedFiles = memoised((pin: Transformed & Pick<Pin, "files">) =>
  appliedTo(pin).reduce((files, transform) => transform.filesAfter(files, pin), pin.files),
);

/** The digest of the files as agents see them, by which the store knows a package. */
export function installedDigest(pin: Pin): string {
  return isTransformed(pin) ? digestOf(installedFiles(pin)) : pin.digest;
}

/** The transformed files of an installed folder that do not follow from the published ones. All must exist. */
export function unprovenFiles(folder: string, name: string, pin: Pin): string[] {
  return appliedTo(pin).flatMap((transform) => transform.unproven(folder, name, pin));
}

/** For each file that a transform has changed, the file as it was published. */
export function publishedOriginals(pin: Pin): Map<string, LockedFile> {
  const installed = new Map(installedFiles(pin).map(({ path, hash }) => [path, hash]));
  return new Map(
    pin.files.filter(({ path, hash }) => installed.get(path) !== hash).map((file) => [file.path, file]),
  );
}
