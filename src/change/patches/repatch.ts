// Works out a package's patched files, and from them its patch and its pin.

import type { StagingContext } from "../../install/sources/source.js";
import { digestOf } from "../../manifest/digest.js";
import { canonicalJson, withoutEmpty } from "../../manifest/json.js";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { lockfileName, signatureFileName, skillFileName } from "../../manifest/names.js";
import { applyPatch } from "../../manifest/patches/apply.js";
import {
  type Contents,
  changedPaths,
  listOf,
  sameFile,
  writeContents,
} from "../../manifest/patches/contents.js";
import { fileWithNewMarkers, hiddenChange, textMadeBinary } from "../../manifest/patches/flaws.js";
import { noteOf } from "../../manifest/patches/read.js";
import { patchFileOf, touchesSignature, withoutPatch } from "../../manifest/patches/record.js";
import { changedLines, writePatch } from "../../manifest/patches/write.js";
import { pathsProblem } from "../../manifest/path-rules.js";
import { declaredDependencies } from "../../manifest/plugin-dependencies.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { diskPath } from "../../manifest/scope.js";
import { onBehalfOf } from "../../platform/blame.js";
import { assertDefined } from "../../platform/collections.js";
import { listedBriefly, rethrowUnlessUserError, SkillpmError } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand } from "../../platform/hints.js";
import { asInspected, type Inspection, inspectFolder } from "../../project/inspection.js";
import { localSources } from "../../project/local-sources.js";
import { openPackages } from "../../project/packages.js";
import { readPatchFile } from "../../project/patch-files.js";
import { ifItApplies, unpatchedFrom } from "../../project/patch-proof.js";
import type { Project } from "../../project/project.js";
import { type ProjectState, stateWith } from "../../project/state.js";
import type { ChangeOptions } from "../../types.js";
import type { Proposal } from "../candidate.js";
import { overruledBy, resolvedCopies } from "./conflicts.js";
import { openMerger } from "./merge.js";
import { type Patched, type Patching, unpatchedContents, withPatchFile } from "./take-up.js";

/** Gives each named package the pin that its patch file calls for. It throws if any of them has a conflict. */
export async function carryPatches(
  context: StagingContext,
  project: Project,
  proposal: Proposal,
  names: readonly string[],
  options: Pick<ChangeOptions, "dryRun">,
): Promise<Proposal> {
  const { candidate } = proposal;
  const packages = openPackages(context, project, proposal.staged);
  const merger = openMerger(context, options);
  const patching = { context, project, packages, merger };
  const pins = new Map(candidate.pins);
  const staged = new Map(proposal.staged?.map((one) => [one.name, one]));
  const news: [code: string, message: string][] = [];
  for (const name of names) {
    const [pin, earlier, fresh] = [assertDefined(pins.get(name)), project.pins.get(name), staged.get(name)];
    const patched = await onBehalfOf(
      name,
      fresh && earlier ? movedOnto(patching, name, earlier, pin, news) : withPatchFile(patching, name, pin),
    );
    if (!patched) continue;
    const {
      inspection,
      folder,
      pin: next,
    } = await onBehalfOf(name, pinOfPatched(patching, name, pin, patched));
    if (next.patch) refuseOwnSource(candidate, name);
    pins.set(name, next);
    if (fresh) staged.set(name, { ...fresh, ...inspection, pin: next, folder, archive: undefined });
    if (patched.chosen) {
      overruledBy(context).add(name);
      const message = `The two sides' patches of ${name} conflict, so only ${patched.chosen} is kept. ${patchFileOf(name)} goes to .skillpm/saved/ with both sides in it.`;
      news.push(["patch-dropped", message]);
    } else if (earlier?.patch && patched.text === undefined) {
      const message = `${patchFileOf(name)} is gone, so ${name} goes back to its published files. If the file was only left out of a commit, get it and install again.`;
      news.push(["patch-dropped", message]);
    } else if (!fresh || !earlier?.patch)
      news.push([
        "patch-taken-up",
        `${patchFileOf(name)} was not in ${lockfileName} as it is now, and is taken up.`,
      ]);
  }
  merger.refuseConflicts();
  for (const [code, message] of news) context.warn(code, message);
  return {
    ...proposal,
    candidate: stateWith(candidate, { pins }),
    staged: [...staged.values()],
    repatched: new Set(names),
  };
}

/** Merges the patch of the `earlier` pin into the files of a new one. Undefined stands for a conflict. */
async function movedOnto(
  patching: Patching,
  name: string,
  earlier: Pin,
  pin: Pin,
  news: [code: string, message: string][],
): Promise<Patched | undefined> {
  const theirs = await unpatchedContents(patching, name, pin);
  let old: Patched | undefined;
  try {
    old = await withPatchFile(patching, name, earlier);
  } catch (error) {
    // The earlier files may be lost to a force-push, or the patch may have been rewritten for the new ones.
    rethrowUnlessUserError(error);
    const text = readPatchFile(patching.context.scope, name);
    const contents = text === undefined ? theirs : ifItApplies(() => applyPatch(name, text, theirs));
    if (!contents) throw error;
    return { base: theirs, contents, text };
  }
  if (!old) return undefined;
  const { base, contents: ours } = old;
  const contents = await patching.merger.merge(name, { base, ours, theirs }, ["yours", "upstream"]);
  if (!contents) return undefined;
  const isDecided = (path: string) => patching.merger.wasDecided(name, path);
  const message = describeTakenOver(name, [base, ours], [theirs, contents], isDecided);
  if (message) news.push(["patch-upstream", message]);
  return { ...old, base: theirs, contents };
}

/** Says what a patch did before an update and no longer needs to do. */
function describeTakenOver(
  name: string,
  [base, ours]: readonly [Contents, Contents],
  [theirs, merged]: readonly [Contents, Contents],
  isDecided: (path: string) => boolean,
): string | undefined {
  const [before, after] = [changedPaths(base, ours), new Set(changedPaths(theirs, merged))];
  if (before.length > 0 && after.size === 0) {
    const what = before.some(isDecided) ? "Nothing is left of" : "Upstream has taken over";
    return `${what} your change to ${name}, so it needs no patch any more.`;
  }
  const taken = before.flatMap((path) => {
    if (isDecided(path) || sameFile(base.get(path), theirs.get(path))) return [];
    if (!after.has(path)) return path;
    const left = changedLines(theirs.get(path), merged.get(path));
    const isPartlyTaken = [...changedLines(base.get(path), ours.get(path))].some((line) => !left.has(line));
    return isPartlyTaken ? `${path}, in part` : [];
  });
  if (taken.length === 0) return undefined;
  return `Upstream has taken over your changes to these files of ${name}:${listedBriefly(taken)}`;
}

/** Stages the patched files, checks them, and gives the pin that records them. If they are as published, it has no patch. */
export async function pinOfPatched(
  { context, packages }: Patching,
  name: string,
  given: Pin,
  { base, contents, text }: Patched,
): Promise<{ pin: Pin; folder: string; inspection: Inspection }> {
  const plain = withoutPatch(given);
  const plainFolder = await packages.unpatched(name, given);
  const published = await inspectFolder(plainFolder, name, plain);
  const changed = new Set(changedPaths(base, contents));
  if (changed.size === 0)
    return { pin: withoutEmpty(asInspected(plain, published)), folder: plainFolder, inspection: published };

  const copies = resolvedCopies(context, name);
  const where =
    copies.length > 0
      ? `your resolution, ${copies.join(" and ")}`
      : `the installed package or in ${patchFileOf(name)}`;
  const refuse = (
    problem: string,
    advice = "Take that change back",
    code: SkillpmError["code"] = "invalid-patch",
  ) =>
    new SkillpmError(
      code,
      `${name} cannot be patched so: ${problem.replace(/\.$/, "")}.`,
      `${advice}, in ${where}. ${quotedCommand`patch --drop ${name}`} sets all of yours aside.`,
    );
  const files = listOf(contents);
  const record = withoutEmpty({
    digest: digestOf(files),
    deleted: [...changed].filter((path) => !contents.has(path)),
    files: files.filter(({ path }) => changed.has(path)),
  });
  const breach = pathsProblem(contents.keys());
  if (breach) throw refuse(breach);
  if (files.length > limits.packageFiles)
    throw overLimit(`The package ${name}`, `${limits.packageFiles} files`);
  if (touchesSignature(record))
    throw refuse(`${signatureFileName} is the publisher's, and must stay as it is`);
  if (given.kind === "skill" ? !contents.has(skillFileName) : files.length === 0)
    throw refuse(`it would have no ${given.kind === "skill" ? skillFileName : "files"}`);
  const marked = fileWithNewMarkers(base, contents);
  if (marked) {
    const advice = "Resolve it, or indent markers that are meant as an example";
    throw refuse(`${marked} has the markers of a git conflict`, advice, "patch-conflict");
  }
  const binary = textMadeBinary(base, contents);
  if (binary)
    throw refuse(
      `${binary} would not be text, so nobody could review it`,
      "Write it as UTF-8 without NUL bytes",
    );

  const folder = context.newFolder();
  writeContents(contents, folder);
  const pinWith = (patch: string): Pin => ({ ...plain, patch: { hash: sha256(patch), ...record } });
  // A file that still gives just these bytes, and shows them, stays as it was written.
  const isKept =
    text !== undefined &&
    unpatchedFrom(folder, name, pinWith(text), text) &&
    !hiddenChange(name, text, base, contents);
  const patch = isKept ? text : noteOf(text ?? "") + writePatch(base, contents);
  if (Buffer.byteLength(patch) > limits.patchBytes)
    throw overLimit(patchFileOf(name), inMebibytes(limits.patchBytes));

  const inspection = await inspectFolder(folder, name, pinWith(patch)).catch((error: unknown) => {
    rethrowUnlessUserError(error);
    throw refuse(error.message);
  });
  if (inspection.facts.skill?.name !== published.facts.skill?.name)
    throw refuse("its name would change, which only `install --as` can do");
  const [needs, needed] = [inspection, published].map(({ facts }) =>
    canonicalJson(declaredDependencies(facts, true)),
  );
  if (needs !== needed)
    throw refuse("its dependencies would change, and a patch cannot reach other packages");
  const pin = withoutEmpty(asInspected(pinWith(patch), inspection));
  packages.keepPatched(pin, folder, patch);
  return { pin, folder, inspection };
}

/** skillpm never rewrites a source, so a package that is installed where it lies has no other bytes to patch. */
export function refuseOwnSource({ scope, pins, places }: ProjectState, name: string): void {
  const sources = localSources(scope, pins);
  const [path] =
    [...places()].find(([at, one]) => one.name === name && sources.has(diskPath(scope, at))) ?? [];
  if (path === undefined) return;
  throw new SkillpmError(
    "source-overlap",
    `${name} cannot have a patch: ${path} is its source.`,
    `Edit it there, and run ${quotedCommand`update ${name}`} to pin it as it is.`,
  );
}
