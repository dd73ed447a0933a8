// The lockfile is untrusted, and a reviewer reads the patch file and not the hashes. So a pin's patched files count
// only once they are shown to be what that file makes of the published ones.

import { digestOf } from "../manifest/digest.js";
import { lockfileName, skillFileName } from "../manifest/names.js";
import { applyPatch, revertPatch } from "../manifest/patches/apply.js";
import { type Contents, contentsOf, listOf } from "../manifest/patches/contents.js";
import { fileWithNewMarkers, hiddenChange, textMadeBinary } from "../manifest/patches/flaws.js";
import { patchFileOf, withoutPatch } from "../manifest/patches/record.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { installedDigest, installedFiles, isRenameProven } from "../manifest/transforms.js";
import { assertDefined } from "../platform/collections.js";
import { hasCode } from "../platform/errors.js";

/** Why the patched files in a folder cannot be taken on the word of this pin and patch, if they cannot. */
export function proofProblem(folder: string, name: string, pin: Pin, text: string): string | undefined {
  const published = unpatchedFrom(folder, name, pin, text);
  if (!published) return describeUnproven(name);
  const patched = contentsOf(folder, installedFiles(pin));
  const marked = fileWithNewMarkers(published, patched);
  if (marked) return `${patchFileOf(name)} adds the markers of a git conflict to ${marked}`;
  const hidden = textMadeBinary(published, patched) ?? hiddenChange(name, text, published, patched);
  return hidden && `${patchFileOf(name)} hides its change to ${hidden} as binary data`;
}

/** The package before its patch, from a folder with its patched files. Undefined if `text` does not lead there. */
export function unpatchedFrom(folder: string, name: string, pin: Pin, text: string): Contents | undefined {
  const unpatched = ifItApplies(() => revertPatch(name, text, contentsOf(folder, installedFiles(pin))));
  const isProven =
    unpatched &&
    digestOf(listOf(unpatched)) === installedDigest(withoutPatch(pin)) &&
    (!pin.renamed || isRenameProven(assertDefined(unpatched.get(skillFileName)).read(), name, pin)) &&
    patchedFrom(unpatched, name, pin, text);
  return isProven ? unpatched : undefined;
}

/** The package after its patch. Undefined if `text` does not give the files that the pin records. */
export function patchedFrom(unpatched: Contents, name: string, pin: Pin, text: string): Contents | undefined {
  const patched = ifItApplies(() => applyPatch(name, text, unpatched));
  return patched && digestOf(listOf(patched)) === installedDigest(pin) ? patched : undefined;
}

export function ifItApplies(apply: () => Contents): Contents | undefined {
  try {
    return apply();
  } catch (error) {
    if (hasCode(error, "invalid-patch")) return undefined;
    throw error;
  }
}

export function describeUnproven(name: string): string {
  return `${patchFileOf(name)} does not turn the published ${name} into the files that ${lockfileName} records`;
}
