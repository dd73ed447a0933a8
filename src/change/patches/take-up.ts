// Reads a patch file as it is now, whatever the lockfile records: after an edit by hand, or a merge by git.

import type { StagingContext } from "../../install/sources/source.js";
import { hasConflictMarkers, isUntouchedMerge, type Sides, sidesIn } from "../../manifest/git-conflicts.js";
import { checkPins } from "../../manifest/lockfile.js";
import type { Side } from "../../manifest/merge.js";
import { lockfileName } from "../../manifest/names.js";
import { applyPatch } from "../../manifest/patches/apply.js";
import { type Contents, contentsOf } from "../../manifest/patches/contents.js";
import { patchFileOf, withoutPatch } from "../../manifest/patches/record.js";
import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import { installedFiles } from "../../manifest/transforms.js";
import { checkedOutCommits, conflictVersions } from "../../platform/committed.js";
import { hasCode, rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand, shellWord } from "../../platform/hints.js";
import { mergeText } from "../../platform/merge-text.js";
import type { Packages } from "../../project/packages.js";
import { readPatchFile } from "../../project/patch-files.js";
import { ifItApplies } from "../../project/patch-proof.js";
import type { Project } from "../../project/project.js";
import { type Merger, mergeIfClean } from "./merge.js";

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
  /** In a merge: the side whose patch was taken alone, since the two conflict. */
  chosen?: Side;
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
  const sides = hasConflictMarkers(text)
    ? await sidesOf(patching, name, text)
    : await sidesOfCleanMerge(patching, name, text);
  if (!sides) {
    const contents = await appliedOnto(patching, name, text, base);
    return contents && { base, contents, text };
  }
  // Two people changed the patch. Git could only compare their patches' lines, so their results are merged instead.
  const resultOf = (side: string) =>
    appliedOnto(patching, name, side, base).catch((error: unknown) => {
      throw hasCode(error, "invalid-patch") ? unmergeable(name) : error;
    });
  const [ours, theirs] = [await resultOf(sides.ours), await resultOf(sides.theirs)];
  if (!ours || !theirs) return undefined;
  const results = { base: (await startOf(patching, name, sides.base, base)) ?? base, ours, theirs };
  const chosen = patching.project.merge?.chosen.get(name);
  if (chosen && !(await mergeIfClean(patching.context, results)))
    return { base, contents: results[chosen], text: sides[chosen], chosen };
  const contents = await patching.merger.merge(name, results, ["ours", "theirs"]);
  return contents && { base, contents, text: hasConflictMarkers(text) ? sides.ours : text };
}

async function appliedOnto(
  patching: Patching,
  name: string,
  text: string,
  base: Contents,
): Promise<Contents | undefined> {
  const { ours, theirs } = patching.project.merge?.sides ?? {};
  const old = await madeFor(patching, name, text, [ours, theirs]);
  if (!old) return applyPatch(name, text, base);
  const sides = { base: old, ours: applyPatch(name, text, old), theirs: base };
  return patching.merger.merge(name, sides, ["the patch", "upstream"]);
}

/** What the patch that both sides started from makes of the files that stay, if that can be worked out. */
async function startOf(
  patching: Patching,
  name: string,
  text: string | undefined,
  base: Contents,
): Promise<Contents | undefined> {
  const applied = ifItApplies(() => applyPatch(name, text ?? "", base));
  if (applied || text === undefined) return applied;
  try {
    const old = await madeFor(patching, name, text, [patching.project.merge?.sides.base]);
    if (!old) return undefined;
    return await mergeIfClean(patching.context, {
      base: old,
      ours: applyPatch(name, text, old),
      theirs: base,
    });
  } catch (error) {
    // The source may have lost those files. The merge then keeps what either side has.
    rethrowUnlessUserError(error);
    return undefined;
  }
}

/** During a merge, a patch may have been made for other published files than those that stay. */
async function madeFor(
  patching: Patching,
  name: string,
  text: string,
  sides: readonly (Pins | undefined)[],
): Promise<Contents | undefined> {
  const pin = sides.map((pins) => pins?.get(name)).find((one) => one?.patch?.hash === sha256(text));
  if (!pin) return undefined;
  checkPins(new Map([[name, pin]]), lockfileName);
  return unpatchedContents(patching, name, pin);
}

/** Git's index has each side whole. The markers must do once somebody has worked on the file, or git has forgotten. */
async function sidesOf({ project }: Patching, name: string, text: string): Promise<Sides<string>> {
  const indexed = await conflictVersions(project.scope.root, patchFileOf(name));
  const sides = indexed && { ...indexed, base: indexed.base ?? undefined };
  return sides && isUntouchedMerge(text, sides) ? sides : sidesIn(text);
}

/**
 * Git can join two patches for different versions without a conflict, into one that fits neither. Undefined unless
 * the text is just that, so that an edit by hand is never passed over.
 */
async function sidesOfCleanMerge(
  { context, project, packages }: Patching,
  name: string,
  text: string,
): Promise<Sides<string> | undefined> {
  const pinOf = (side: keyof Sides<Pins>) => project.merge?.sides[side]?.get(name);
  const [own, other, start] = [pinOf("ours"), pinOf("theirs"), pinOf("base")];
  const isNew = (pin: Pin | undefined) => pin?.patch && pin.patch.hash !== sha256(text);
  if (!start || !isNew(own) || !isNew(other) || own?.digest === other?.digest) return undefined;
  const commits = (await checkedOutCommits(project.scope.root, lockfileName)) ?? [];
  const texts = await Promise.all(commits.map((commit) => commit.read(patchFileOf(name))));
  const [ours, theirs] = [own, other].map((pin) =>
    texts.find((one) => one && sha256(one) === pin?.patch?.hash),
  );
  const base = packages.patchOf(name, start);
  if (!ours || !theirs || !base) return undefined;
  const { bytes } = await mergeText(
    { base: Buffer.from(base), ours: Buffer.from(ours), theirs: Buffer.from(theirs) },
    ["ours", "theirs"],
    { folder: context.newFolder(), signal: context.signal },
  );
  return bytes.toString() === text ? { base, ours, theirs } : undefined;
}

function unmergeable(name: string): SkillpmError {
  return new SkillpmError(
    "invalid-patch",
    `${patchFileOf(name)} has a git conflict, and its sides do not both apply to ${name}.`,
    `Take one side with \`git checkout --ours ${shellWord(patchFileOf(name))}\` or --theirs, and try again. Then make the other side's edits in the installed package, and run ${quotedCommand`patch ${name}`}.`,
  );
}
