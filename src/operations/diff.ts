import { describeDifference, isWork } from "../activation/plan/compare.js";
import type { Found } from "../activation/plan/disk.js";
import type { PartPlacement, Placement } from "../activation/plan/placement.js";
import { isWhole } from "../activation/plan/placement.js";
import { diffFolders, type Side } from "../audit/text-diff.js";
import { stagePart } from "../change/bytes.js";
import type { Proposal } from "../change/candidate.js";
import { withPatches } from "../change/patches/carry.js";
import { isAsPlaced } from "../change/patches/edits.js";
import { componentsIn } from "../change/placements.js";
import { refuseBlockedDiff, resolveUpdate, selected } from "../change/resolution.js";
import { chosenPresets } from "../change/update-presets.js";
import { presetChanges } from "../install/presets/summary.js";
import type { StagingContext } from "../install/sources/source.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { hasComponents, isLive, sameLockfile } from "../manifest/lockfile.js";
import { lockfileName, skillFileName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import { withoutPatch } from "../manifest/patches/record.js";
import type { PresetChange } from "../manifest/preset-types.js";
import type { ChangeSummary, PackageSummary, PowerUse } from "../manifest/public-types.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { unprovenFiles, withoutTransforms } from "../manifest/transforms.js";
import { assertDefined, byBytes, mapConcurrently } from "../platform/collections.js";
import { branchPoint } from "../platform/committed.js";
import { hasCode, rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { isHere, openBase, refuseForbiddenSource } from "../project/base-packages.js";
import { chosenLayer, layerOf } from "../project/chosen-layer.js";
import { operate } from "../project/context.js";
import { earlierCopyAt, earlierPinFinder } from "../project/earlier-pins.js";
import { inspectFolder } from "../project/inspection.js";
import type { Packages } from "../project/packages.js";
import { openPackages } from "../project/packages.js";
import { patchDisagreement, patchedNames, patchMismatch } from "../project/patch-files.js";
import type { Project } from "../project/project.js";
import { withPreview } from "../project/staging.js";
import { enabledPlaces, requireProject, stateWith } from "../project/state.js";
import {
  type Revision,
  revisionAt,
  summarise,
  unreadRevision,
  usesBeyond,
} from "../project/update-summary.js";
import { maskOwn, maskPublished } from "../provenance/masks.js";
import { readPolicies } from "../provenance/policy.js";
import type { FileDiff, PackageSelection, PolicyOptions, Report, SourceOptions } from "../types.js";

export interface DiffOptions extends SourceOptions, PackageSelection, PolicyOptions {
  /** Show your own edits, instead of what an update would change. */
  local?: boolean | undefined;
  /** Show what has changed since the checked-out branch left this git ref, instead of what an update would change. */
  base?: string | undefined;
  /** Give only the summaries, and leave `files` empty. */
  stat?: boolean | undefined;
}

export interface PackageDiff {
  name: string;
  from: PackageSummary | null;
  /** The package after the change. It is null if the change drops it, and in a diff of your own edits. */
  to: PackageSummary | null;
  /** For your own edits: the folder that has them. */
  path: string | null;
  summary: ChangeSummary;
  /** The powers that an update or a branch adds and removes. */
  powers: { added: PowerUse[]; removed: PowerUse[] };
  files: FileDiff[];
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

function packageDiff(
  name: string,
  [before, after]: readonly (Revision | undefined)[],
  { stat }: DiffOptions,
  mask = maskPublished,
): PackageDiff {
  const summary = summarise(name, before, after);
  const [had, has] = [before?.inspection?.uses ?? [], after?.inspection?.uses ?? []];
  // Where the earlier text cannot be had, each changed file is shown whole.
  const sideOf = (one: Revision | undefined) =>
    one?.folder === undefined ? undefined : { ...one, folder: one.folder };
  const changed = new Set(summary.files.map(({ path }) => path));
  const files = stat
    ? []
    : diffFolders(sideOf(before), sideOf(after), mask).filter(({ path }) => changed.has(path));
  const powers = { added: usesBeyond(has, had), removed: usesBeyond(had, has) };
  return { name, from: summary.from, to: summary.to, path: null, summary, powers, files };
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
  const alone = (name: string, pin: Pin | undefined): Pins => new Map(pin && [[name, pin]]);
  const names = [...all.keys()]
    .filter(
      (name) =>
        isSelected(name) && !sameLockfile(alone(name, base.pins?.get(name)), alone(name, pins.get(name))),
    )
    .toSorted(byBytes);
  const policies = readPolicies(project, options.policy);
  const packages = openPackages(context, project);
  const here = names.flatMap((name) => [...alone(name, pins.get(name))]);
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
  const { named, excluded } = chosenPresets(project, options);
  const presets = presetChanges(base.presets, project.file.presets).filter(
    ({ name }) => (named?.has(name) ?? true) && !excluded.has(name),
  );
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

async function localDiffs(
  project: Project,
  context: StagingContext,
  options: DiffOptions,
): Promise<PackageDiff[]> {
  const { scope } = context;
  requireProject(project);
  const isSelected = selected(project, options);
  const { compare } = project;
  const findEarlier = earlierPinFinder(context, project, compare);
  const known = new Map(project.placed());
  for (const [path, locked] of enabledPlaces(project)) {
    if (!isSelected(locked.name) || locked.link !== undefined) continue;
    if (compare(path, locked).differences.length === 0) continue;
    for (const entry of (await findEarlier(path, locked)) ?? []) known.set(...entry);
  }
  const edited = [...enabledPlaces(project)].flatMap(([path, locked]): Edited | never[] => {
    if (!isSelected(locked.name)) return [];
    // After a pull the folder may still hold the earlier pin, so it is compared with whichever pin is closer.
    const earlier = known.get(path);
    if (earlier && !isWhole(earlier) && compare(path, earlier).differences.length === 0) return [];
    const distance = (one: Placement) => compare(path, one).differences.length;
    const placement = isWhole(earlier) && distance(earlier) <= distance(locked) ? earlier : locked;
    const { found, differences } = compare(path, placement);
    const whole = differences.find((difference) => difference.path === path);
    if (whole) context.warn("local-changes", `${describeDifference(whole)}.`);
    if (whole || differences.length === 0) return [];
    return { name: placement.name, pin: placement.pin, path, found };
  });
  const packages = openPackages(context, project);
  edited.push(...(await editedCopies(context, project, packages, isSelected)));
  await packages.fetch(edited.map(({ name, pin }) => [name, pin]));
  return mapConcurrently(edited, 1, async ({ name, pin, path, found, part }) => {
    const before = part
      ? await asEdited(name, pin, "skill", {
          folder: await stagePart(context, part, packages),
          files: part.files,
        })
      : await revisionAt(packages, name, pin);
    const after = await asEdited(name, pin, part ? "skill" : pin.kind, {
      ...found,
      folder: diskPath(scope, path),
    });
    const from = describePackage(name, pin);
    const { summary, ...edits } = packageDiff(name, [before, after], options, maskOwn);
    const powers = summary.powers?.map(({ detail, was, ...change }) => ({
      ...change,
      detail: maskOwn("", detail),
      was: was && maskOwn("", was),
    }));
    return {
      ...edits,
      from,
      path,
      summary: { ...summary, from, powers: powers ?? null },
      powers: { added: [], removed: [] },
    };
  });
}

/** A folder that no pin describes. An edit may have left it unreadable as a package, and its text is still shown. */
async function asEdited(name: string, pin: Pin, kind: Pin["kind"], side: Side): Promise<Revision> {
  const files = side.files.filter(({ path }) => !side.irregular?.has(path));
  const isPackage = kind !== "skill" || files.some(({ path }) => path === skillFileName);
  const inspection = isPackage
    ? await inspectFolder(side.folder, name, { ...withoutTransforms(pin), kind, files }).catch(
        rethrowUnlessUserError,
      )
    : undefined;
  return { ...side, pin: undefined, inspection: inspection ?? undefined };
}

interface Edited {
  name: string;
  pin: Pin;
  path: string;
  found: Found;
  /** Set for an agent's copy that differs from the package, and is compared with what skillpm made. */
  part?: PartPlacement;
}

async function editedCopies(
  context: StagingContext,
  project: Project,
  { inspect }: Packages,
  isSelected: (name: string) => boolean,
): Promise<Edited[]> {
  const edited: Edited[] = [];
  for (const [name, pin] of project.enabled) {
    if (!isSelected(name) || !hasComponents(pin) || isLive(pin)) continue;
    for (const [path, part] of (await componentsIn(project, name, pin, inspect))?.placements ?? []) {
      if (part.kind !== "part" || part.content.type !== "folder" || isAsPlaced(project, path)) continue;
      const { found, differences } = project.compare(path, part);
      if (found.content?.type !== "folder" || !differences.some(isWork)) continue;
      if (!(await earlierCopyAt(context, project.scope, project.compare, [path, part])))
        edited.push({ name, pin, path, found, part });
    }
  }
  return edited;
}
