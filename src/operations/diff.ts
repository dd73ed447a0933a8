import { comparer, describeDifference } from "../activation/compare.js";
import type { Placement } from "../activation/placements.js";
import { placementsOf } from "../activation/placements.js";
import type { Workspace } from "../install/sources/source.js";
import { enabledPins } from "../manifest/dependencies.js";
import { installedDigest, installedFiles } from "../manifest/digest.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PackageSummary } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { byBytes, present } from "../platform/collections.js";
import { refuseBlockedUpdate } from "./blockers.js";
import { ownedPaths } from "./candidate.js";
import { type Current, requireProject, rootsOf } from "./current.js";
import { operate } from "./operate.js";
import { diffFolders, type Side } from "./patches.js";
import { openStock } from "./stock.js";
import type { FileDiff, PackageSelection, Report, SourceOptions } from "./types.js";
import { resolveUpdate, selected } from "./update.js";
import { withPreview } from "./workspace.js";

export interface DiffOptions extends SourceOptions, PackageSelection {
  /** Show your own edits, instead of what an update would change. */
  local?: boolean | undefined;
}

export interface PackageDiff {
  name: string;
  from: PackageSummary | null;
  /** Null if an update would drop it, and for your own edits. */
  to: PackageSummary | null;
  /** For your own edits: the folder that has them. */
  path: string | null;
  files: FileDiff[];
}

export interface DiffResult extends Report {
  packages: PackageDiff[];
}

/** Changes nothing but the cache. */
export function diff(options: DiffOptions = {}): Promise<DiffResult> {
  return operate("diff", options, (scope, context) =>
    withPreview(scope, context, async (current, workspace) => ({
      packages: await (options.local ? localDiffs : updateDiffs)(current, workspace, options),
    })),
  );
}

async function updateDiffs(
  current: Current,
  workspace: Workspace,
  options: DiffOptions,
): Promise<PackageDiff[]> {
  const { pins, staged, blockers } = await resolveUpdate(current, workspace, options);
  refuseBlockedUpdate(blockers);
  const fresh = new Map(staged.map((one) => [one.name, one]));
  const names = [...fresh.keys(), ...[...current.pins.keys()].filter((name) => !pins.has(name))].toSorted(
    byBytes,
  );
  const changing = new Set(names);
  const pinned = await pinnedSides(
    [...current.pins].filter(([name]) => changing.has(name)),
    current,
    workspace,
  );
  return names.map((name) => {
    const [old, now] = [current.pins.get(name), fresh.get(name)];
    return {
      name,
      from: old ? describePackage(name, old) : null,
      to: now ? describePackage(name, now.pin) : null,
      path: null,
      files: diffFolders(old && pinned(old), now && { folder: now.folder, files: installedFiles(now.pin) }),
    };
  });
}

async function localDiffs(
  current: Current,
  workspace: Workspace,
  options: DiffOptions,
): Promise<PackageDiff[]> {
  const { scope, context } = workspace;
  requireProject(scope, current);
  const isSelected = selected(current, options);
  const pins = new Map([...enabledPins(current.project, current.pins)].filter(([name]) => isSelected(name)));
  const compare = comparer(scope);
  const { placed } = ownedPaths(scope, current);
  const edited = [...placementsOf(rootsOf(scope, current.project), pins)].flatMap(([path, locked]) => {
    // After a pull the folder may still be at the pin that was placed, and the edits are to that.
    const earlier = placed.get(path);
    const distance = (one: Placement) => compare(path, one).differences.length;
    const placement = earlier?.pin && distance(earlier) <= distance(locked) ? earlier : locked;
    const { found, differences } = compare(path, placement);
    const whole = differences.find((difference) => difference.path === path);
    if (whole) context.warn("local-changes", `${describeDifference(whole)}.`);
    if (whole || differences.length === 0) return [];
    return { name: placement.name, pin: present(placement.pin), path, files: found.files };
  });
  const pinned = await pinnedSides(
    edited.map(({ name, pin }) => [name, pin]),
    current,
    workspace,
  );
  return edited.map(({ name, pin, path, files }) => {
    const edits = diffFolders(pinned(pin), { folder: diskPath(scope, path), files });
    return { name, from: describePackage(name, pin), to: null, path, files: edits };
  });
}

async function pinnedSides(
  pins: readonly (readonly [string, Pin])[],
  current: Current,
  workspace: Workspace,
): Promise<(pin: Pin) => Side> {
  const { pinned, placed } = ownedPaths(workspace.scope, current);
  const stock = openStock([], [pinned, placed], comparer(workspace.scope), workspace);
  await stock.stage(pins);
  return (pin) => ({ folder: present(stock.staged.get(installedDigest(pin))), files: installedFiles(pin) });
}
