import { comparer, describeDifference } from "../activation/plan/compare.js";
import type { Placement } from "../activation/plan/placement.js";
import { configFinder } from "../agents/components/targets.js";
import { diffFolders, type Side } from "../audit/text-diff.js";
import { ownedPaths } from "../change/candidate.js";
import { refuseBlockedUpdate, resolveUpdate, selected } from "../change/resolution.js";
import type { StagingContext } from "../install/sources/source.js";
import { enabledPins } from "../manifest/dependencies.js";
import { installedDigest, installedFiles } from "../manifest/digest.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PackageSummary, PowerUse } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { assertDefined, byBytes, mapConcurrently } from "../platform/collections.js";
import { operate, withPreview } from "../project/context.js";
import type { Stock } from "../project/packages.js";
import { stockOf } from "../project/packages.js";
import { type Current, placesOf, requireProject } from "../project/project.js";
import type { FileDiff, PackageSelection, Report, SourceOptions } from "../types.js";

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
  /** What an update would let it do, and no longer. */
  powers: { added: PowerUse[]; removed: PowerUse[] };
  files: FileDiff[];
}

export interface DiffResult extends Report {
  packages: PackageDiff[];
}

/** Changes nothing but the cache. */
export function diff(options: DiffOptions = {}): Promise<DiffResult> {
  return operate("diff", options, (scope, context) =>
    withPreview(scope, context, async (current, context) => ({
      packages: await (options.local ? localDiffs : updateDiffs)(current, context, options),
    })),
  );
}

async function updateDiffs(
  current: Current,
  context: StagingContext,
  options: DiffOptions,
): Promise<PackageDiff[]> {
  const { pins, staged, blockers } = await resolveUpdate(current, context, options);
  refuseBlockedUpdate(blockers);
  const fresh = new Map(staged.map((one) => [one.name, one]));
  const names = [...fresh.keys(), ...[...current.pins.keys()].filter((name) => !pins.has(name))].toSorted(
    byBytes,
  );
  const changing = new Set(names);
  const stock = stockOf(current, context);
  await stock.stage([...current.pins].filter(([name]) => changing.has(name)));
  return mapConcurrently(names, 1, async (name) => {
    const [old, now] = [current.pins.get(name), fresh.get(name)];
    const [had, has] = [(old && (await stock.inspect(name, old))?.uses) ?? [], now?.uses ?? []];
    return {
      name,
      from: old ? describePackage(name, old) : null,
      to: now ? describePackage(name, now.pin) : null,
      path: null,
      powers: { added: usesBeyond(has, had), removed: usesBeyond(had, has) },
      files: diffFolders(
        old && sideOf(stock, old),
        now && { folder: now.folder, files: installedFiles(now.pin) },
      ),
    };
  });
}

async function localDiffs(
  current: Current,
  context: StagingContext,
  options: DiffOptions,
): Promise<PackageDiff[]> {
  const { scope } = context;
  requireProject(scope, current);
  const isSelected = selected(current, options);
  const pins = new Map([...enabledPins(current.project, current.pins)].filter(([name]) => isSelected(name)));
  const compare = comparer(scope, configFinder(scope));
  const { placed } = ownedPaths(scope, current);
  const edited = [...placesOf(scope, current.project, pins)].flatMap(([path, locked]) => {
    // After a pull the folder may still be at the pin that was placed, and the edits are to that.
    const earlier = placed.get(path);
    const distance = (one: Placement) => compare(path, one).differences.length;
    const placement = earlier?.pin && distance(earlier) <= distance(locked) ? earlier : locked;
    const { found, differences } = compare(path, placement);
    const whole = differences.find((difference) => difference.path === path);
    if (whole) context.warn("local-changes", `${describeDifference(whole)}.`);
    if (whole || differences.length === 0) return [];
    return { name: placement.name, pin: assertDefined(placement.pin), path, files: found.files };
  });
  const stock = stockOf(current, context);
  await stock.stage(edited.map(({ name, pin }) => [name, pin]));
  return edited.map(({ name, pin, path, files }) => {
    const edits = diffFolders(sideOf(stock, pin), { folder: diskPath(scope, path), files });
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

function sideOf({ staged }: Stock, pin: Pin): Side {
  return { folder: assertDefined(staged.get(installedDigest(pin))), files: installedFiles(pin) };
}

function usesBeyond(these: readonly PowerUse[], those: readonly PowerUse[]): PowerUse[] {
  const known = new Set(those.map(({ power, detail }) => `${power} ${detail}`));
  return these.filter(({ power, detail }) => !known.has(`${power} ${detail}`));
}
