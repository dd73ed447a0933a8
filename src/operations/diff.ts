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
import { refuseBlockedUpdate, resolveUpdate, selected } from "../change/resolution.js";
import type { StagingContext } from "../install/sources/source.js";
import type { StagedPackage } from "../install/stage/stage.js";
import { hasComponents, isLive } from "../manifest/lockfile.js";
import { describePackage } from "../manifest/package-summary.js";
import { withoutPatch } from "../manifest/patches/record.js";
import type { PackageSummary, PowerUse } from "../manifest/public-types.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { installedFiles } from "../manifest/transforms.js";
import { byBytes, mapConcurrently } from "../platform/collections.js";
import { hasCode } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { chosenLayer, layerOf } from "../project/chosen-layer.js";
import { operate } from "../project/context.js";
import { earlierCopyAt, earlierPinFinder } from "../project/earlier-pins.js";
import type { Packages } from "../project/packages.js";
import { openPackages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { withPreview } from "../project/staging.js";
import { enabledPlaces, requireProject, stateWith } from "../project/state.js";
import { maskOwn, maskPublished } from "../provenance/masks.js";
import type { FileDiff, PackageSelection, Report, SourceOptions } from "../types.js";

export interface DiffOptions extends SourceOptions, PackageSelection {
  /** Show your own edits, instead of what an update would change. */
  local?: boolean | undefined;
}

export interface PackageDiff {
  name: string;
  from: PackageSummary | null;
  /** The package after an update. It is null if an update would drop it, and in a diff of your own edits. */
  to: PackageSummary | null;
  /** For your own edits: the folder that has them. */
  path: string | null;
  /** The powers that an update would add and remove. */
  powers: { added: PowerUse[]; removed: PowerUse[] };
  files: FileDiff[];
}

export interface DiffResult extends Report {
  packages: PackageDiff[];
}

/** Shows what an update would change in each package, or your own edits. It changes nothing but the cache. */
export function diff(options: DiffOptions = {}): Promise<DiffResult> {
  return operate("diff", options, (scope, context) =>
    withPreview(scope, context, async (project, context) => ({
      packages: await (options.local
        ? localDiffs(project, context, options)
        : updateDiffs(layerOf(project, chosenLayer(project, options)), context, options)),
    })),
  );
}

async function updateDiffs(
  project: Project,
  context: StagingContext,
  options: DiffOptions,
): Promise<PackageDiff[]> {
  const { pins, staged, blockers } = await resolveUpdate(project, context, options);
  refuseBlockedUpdate(blockers);
  const fresh = new Map(staged.map((one) => [one.name, one]));
  const names = [...fresh.keys(), ...[...project.pins.keys()].filter((name) => !pins.has(name))].toSorted(
    byBytes,
  );
  const changing = new Set(names);
  const packages = openPackages(context, project);
  await packages.fetch([...project.pins].filter(([name]) => changing.has(name)));
  return mapConcurrently(names, 1, async (name) => {
    const { old, now } = await withPatchMerged(context, project, pins, name, fresh.get(name));
    const [had, has] = [(old && (await packages.inspect(name, old))?.uses) ?? [], now?.uses ?? []];
    return {
      name,
      from: old ? describePackage(name, old) : null,
      to: now ? describePackage(name, now.pin) : null,
      path: null,
      powers: { added: usesBeyond(has, had), removed: usesBeyond(had, has) },
      files: diffFolders(
        old && (await sideOf(packages, old)),
        now && { folder: now.folder, files: installedFiles(now.pin) },
        maskPublished,
      ),
    };
  });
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
    const edits = diffFolders(
      part
        ? { folder: await stagePart(context, part, packages), files: part.files }
        : await sideOf(packages, pin),
      { ...found, folder: diskPath(scope, path) },
      maskOwn,
    );
    return {
      name,
      from: describePackage(name, pin),
      to: null,
      path,
      powers: { added: [], removed: [] },
      files: edits,
    };
  });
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

async function sideOf(packages: Packages, pin: Pin): Promise<Side> {
  return { folder: await packages.folderOf(pin), files: installedFiles(pin) };
}

function usesBeyond(these: readonly PowerUse[], those: readonly PowerUse[]): PowerUse[] {
  const known = new Set(those.map(({ power, detail }) => `${power} ${detail}`));
  return these.filter(({ power, detail }) => !known.has(`${power} ${detail}`));
}
