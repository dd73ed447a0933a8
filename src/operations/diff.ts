import { packageDiff } from "../audit/package-diff.js";
import type { Proposal } from "../change/candidate.js";
import { withPatches } from "../change/patches/carry.js";
import { refuseBlockedDiff, resolveUpdate, selected } from "../change/resolution.js";
import { selectedPresets } from "../change/update-presets.js";
import { presetChanges } from "../install/presets/summary.js";
import type { StagingContext } from "../install/sources/source.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { sameLockedPin } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import { withoutPatch } from "../manifest/patches/record.js";
import type { PresetChange } from "../manifest/preset-types.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { unprovenFiles } from "../manifest/transforms.js";
import { assertDefined, byBytes, mapConcurrently } from "../platform/collections.js";
import { branchPoint } from "../platform/committed.js";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { isHere, openBase, refuseForbiddenSource } from "../project/base-packages.js";
import { chosenLayer, layerOf } from "../project/chosen-layer.js";
import { operate } from "../project/context.js";
import { openPackages } from "../project/packages.js";
import { patchDisagreement, patchedNames, patchMismatch } from "../project/patch-files.js";
import type { Project } from "../project/project.js";
import { withPreview } from "../project/staging.js";
import { requireProject, stateWith } from "../project/state.js";
import { revisionAt, unreadRevision } from "../project/update-summary.js";
import { readPolicies } from "../provenance/policy.js";
import type { PackageDiff, PackageSelection, PolicyOptions, Report, SourceOptions } from "../types.js";
import { localDiffs } from "./diff-local.js";

export interface DiffOptions extends SourceOptions, PackageSelection, PolicyOptions {
  /** Show your own edits, instead of what an update would change. */
  local?: boolean | undefined;
  /** Show what has changed since the checked-out branch left this git ref, instead of what an update would change. */
  base?: string | undefined;
  /** Give only the summaries, and leave `files` empty. */
  stat?: boolean | undefined;
}

export interface DiffResult extends Report {
  packages: PackageDiff[];
  /** Set if a preset is added, moved or removed. */
  presets?: PresetChange[];
}

type Diffs = Omit<DiffResult, keyof Report>;

/** Shows what an update, a branch or your own edits change in each package. It changes nothing but the cache. */
export function diff(options: DiffOptions = {}): Promise<DiffResult> {
  return operate("diff", options, async (scope, context) => {
    const { base, local, personal } = options;
    const clash = local ? "--local" : personal ? "--personal" : scope.global && "-g";
    if (base !== undefined && clash)
      throw new SkillpmError(
        "usage",
        `--base compares the team's pins, and does not go with ${clash}.`,
        "Give one of them.",
      );
    return withPreview(scope, context, async (project, context) => {
      if (base !== undefined) return branchDiffs(layerOf(project, "team"), context, base, options);
      if (local) return { packages: await localDiffs(project, context, options) };
      return updateDiffs(layerOf(project, chosenLayer(project, options)), context, options);
    });
  });
}

async function branchDiffs(
  project: Project,
  context: StagingContext,
  ref: string,
  options: DiffOptions,
): Promise<Diffs> {
  const { scope, pins, linkProblem } = project;
  const base = await openBase(context, project, await branchPoint(scope.root, ref));
  if (!base.pins) requireProject(project);
  const all = new Map([...(base.pins ?? []), ...pins]);
  const isSelected = selected({ ...project, pins: all }, options);
  // An install takes a patch file as it is, so one that the lockfile does not record would change text unseen.
  const unrecorded = patchedNames(scope, pins)
    .filter(isSelected)
    .flatMap((name) => patchDisagreement(scope, name, assertDefined(pins.get(name))) ?? []);
  if (unrecorded.length > 0) throw patchMismatch(unrecorded);
  const names = [...all.keys()]
    .filter((name) => isSelected(name) && !sameLockedPin(base.pins?.get(name), pins.get(name)))
    .toSorted(byBytes);
  const policies = readPolicies(project, options.policy);
  const packages = openPackages(context, project);
  const here = names
    .filter((name) => pins.has(name))
    .map((name) => [name, assertDefined(pins.get(name))] as const);
  for (const [name, pin] of here) {
    const problem = linkProblem(name, pin);
    if (problem) throw problem;
    if (!(await isHere(packages, pin))) await refuseForbiddenSource(name, pin, policies, project);
  }
  await packages.fetch(here);
  for (const [name, pin] of here) {
    await packages.provePatch(name, pin);
    const [unproven] = unprovenFiles(await packages.folderOf(pin), name, pin);
    if (unproven === undefined) continue;
    const message = `${name}: ${unproven} differs from the published file by more than its name.`;
    throw new SkillpmError("digest-mismatch", message, `Find out who changed ${lockfileName}.`);
  }
  const earlier = await base.revisions(names, policies);
  const diffs = await mapConcurrently(names, 1, async (name) => {
    const pin = pins.get(name);
    return packageDiff(name, [earlier.get(name), pin && (await revisionAt(packages, name, pin))], options);
  });
  const presets = presetChanges(base.presets, project.file.presets).filter(selectedPresets(project, options));
  return { packages: diffs, ...(presets.length > 0 && { presets }) };
}

async function updateDiffs(project: Project, context: StagingContext, options: DiffOptions): Promise<Diffs> {
  const { pins, staged, blockers, moved } = await resolveUpdate(project, context, options);
  refuseBlockedDiff(blockers);
  const fresh = new Map(staged.map((one) => [one.name, one]));
  const names = [...fresh.keys(), ...[...project.pins.keys()].filter((name) => !pins.has(name))].toSorted(
    byBytes,
  );
  const changing = new Set(names);
  const packages = openPackages(context, project);
  await packages.fetch([...project.pins].filter(([name]) => changing.has(name)));
  const diffs = await mapConcurrently(names, 1, async (name) => {
    const { old, now } = await withPatchMerged(context, project, pins, name, fresh.get(name));
    const after = now && { ...unreadRevision(now.pin), folder: now.folder, inspection: now };
    return packageDiff(name, [old && (await revisionAt(packages, name, old)), after], options);
  });
  const presets = presetChanges(project.file.presets, moved.file.presets);
  return { packages: diffs, ...(presets.length > 0 && { presets }) };
}

/** A package before and after an update. If its patch would conflict, both are as they were published. */
async function withPatchMerged(
  context: StagingContext,
  project: Project,
  pins: Pins,
  name: string,
  fresh: StagedPackage | undefined,
): Promise<{ old: Pin | undefined; now: StagedPackage | undefined }> {
  const old = project.pins.get(name);
  if (!fresh) return { old, now: undefined };
  const proposal: Proposal = {
    candidate: stateWith(project, { pins }),
    intent: { kind: "update" },
    staged: [fresh],
  };
  try {
    return { old, now: (await withPatches(context, project, proposal, { dryRun: true })).staged?.[0] };
  } catch (error) {
    if (!hasCode(error, "patch-conflict", "invalid-patch")) throw error;
    const message = `An update of ${name} would conflict with its patch, so only what upstream changed is shown.`;
    context.warn("patch-conflict", `${message} ${quotedCommand`update ${name}`} says how to resolve that.`);
    return { old: old && withoutPatch(old), now: fresh };
  }
}
