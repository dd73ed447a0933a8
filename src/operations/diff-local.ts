// `diff --local`: your own edits, against the pins.

import { describeDifference, isWork } from "../activation/plan/compare.js";
import type { Found } from "../activation/plan/disk.js";
import type { PartPlacement, Placement } from "../activation/plan/placement.js";
import { isWhole } from "../activation/plan/placement.js";
import { packageDiff } from "../audit/package-diff.js";
import { type Side } from "../audit/text-diff.js";
import { stagePart } from "../change/bytes.js";
import { isAsPlaced } from "../change/patches/edits.js";
import { componentsIn } from "../change/placements.js";
import { selected } from "../change/resolution.js";
import type { StagingContext } from "../install/sources/source.js";
import { hasComponents, isLive } from "../manifest/lockfile.js";
import { skillFileName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { withoutTransforms } from "../manifest/transforms.js";
import { mapConcurrently } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { earlierCopyAt, earlierPinFinder } from "../project/earlier-pins.js";
import { inspectFolder } from "../project/inspection.js";
import type { Packages } from "../project/packages.js";
import { openPackages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import { enabledPlaces, requireProject } from "../project/state.js";
import { type Revision, revisionAt } from "../project/update-summary.js";
import { maskOwn } from "../provenance/masks.js";
import type { PackageDiff } from "../types.js";
import type { DiffOptions } from "./diff.js";

export async function localDiffs(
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
