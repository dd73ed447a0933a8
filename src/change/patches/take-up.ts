// Reads a patch file as it is now, whatever the lockfile records: after an edit by hand, or a merge by git.

import type { StagingContext } from "../../install/sources/source.js";
import { hasConflictMarkers, isUntouchedMerge, type Sides, sidesIn } from "../../manifest/git-conflicts.js";
import { checkPins } from "../../manifest/lockfile.js";
import { lockfileName } from "../../manifest/names.js";
import { applyPatch } from "../../manifest/patches/apply.js";
import { type Contents, contentsOf } from "../../manifest/patches/contents.js";
import { patchFileOf, withoutPatch } from "../../manifest/patches/record.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { installedFiles } from "../../manifest/transforms.js";
import { conflictVersions } from "../../platform/committed.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand, shellWord } from "../../platform/hints.js";
import type { Packages } from "../../project/packages.js";
import { readPatchFile } from "../../project/patch-files.js";
import { ifItApplies } from "../../project/patch-proof.js";
import type { Project } from "../../project/project.js";
import type { Merger } from "./merge.js";

/** What the steps of patching share. */
export interface Patching {
  context: StagingContext;
  project: Project;
  packages: Packages;
  merger: Merger;
}

/** A package before its patch file is applied, and after. */
export interface Patched {
  base: Contents;
  contents: Contents;
  /** Undefined if there is no such file. */
  text: string | undefined;
}

export async function unpatchedContents({ packages }: Patching, name: string, pin: Pin): Promise<Contents> {
  return contentsOf(await packages.unpatched(name, pin), installedFiles(withoutPatch(pin)));
}

/** Applies the patch file to the pin's published files. Undefined stands for a conflict. */
export async function withPatchFile(
  patching: Patching,
  name: string,
  pin: Pin,
): Promise<Patched | undefined> {
  const text = readPatchFile(patching.context.scope, name);
  const base = await unpatchedContents(patching, name, pin);
  if (text === undefined) return { base, contents: base, text };
  if (!hasConflictMarkers(text)) {
    const contents = await appliedOnto(patching, name, text, base);
    return contents && { base, contents, text };
  }
  // Two people changed the patch. Git could only compare their patches' lines, so their results are merged instead.
  const sides = await sidesOf(patching, name, text);
  const resultOf = (side: string) =>
    appliedOnto(patching, name, side, base).catch((error: unknown) => {
      throw hasCode(error, "invalid-patch") ? unmergeable(name) : error;
    });
  const chosen = patching.project.merge?.chosen.get(name);
  if (chosen) {
    const contents = await resultOf(sides[chosen]);
    return contents && { base, contents, text: sides[chosen] };
  }
  const [ours, theirs] = [await resultOf(sides.ours), await resultOf(sides.theirs)];
  if (!ours || !theirs) return undefined;
  const start = ifItApplies(() => applyPatch(name, sides.base ?? "", base)) ?? base;
  const contents = await patching.merger.merge(name, { base: start, ours, theirs }, ["ours", "theirs"]);
  return contents && { base, contents, text: sides.ours };
}

/** During a merge, one side may have made this patch for other published files than those that stay. */
async function appliedOnto(
  patching: Patching,
  name: string,
  text: string,
  base: Contents,
): Promise<Contents | undefined> {
  const { ours, theirs } = patching.project.merge?.sides ?? {};
  const madeFor = [ours?.get(name), theirs?.get(name)].find((pin) => pin?.patch?.hash === sha256(text));
  if (!madeFor) return applyPatch(name, text, base);
  checkPins(new Map([[name, madeFor]]), lockfileName);
  const old = await unpatchedContents(patching, name, madeFor);
  const sides = { base: old, ours: applyPatch(name, text, old), theirs: base };
  return patching.merger.merge(name, sides, ["the patch", "upstream"]);
}

/** Git's index has each side whole. The markers must do once somebody has worked on the file, or git has forgotten. */
async function sidesOf({ project }: Patching, name: string, text: string): Promise<Sides<string>> {
  const indexed = await conflictVersions(project.scope.root, patchFileOf(name));
  const sides = indexed && { ...indexed, base: indexed.base ?? undefined };
  return sides && isUntouchedMerge(text, sides) ? sides : sidesIn(text);
}

function unmergeable(name: string): SkillpmError {
  return new SkillpmError(
    "invalid-patch",
    `${patchFileOf(name)} has a git conflict, and its sides do not both apply to ${name}.`,
    `Take one side with \`git checkout --ours ${shellWord(patchFileOf(name))}\` or --theirs, and try again. Then make the other side's edits in the installed package, and run ${quotedCommand`patch ${name}`}.`,
  );
}
