// Where packages are committed, git puts files in place that neither the lockfile nor the active generation accounts
// for: those of an earlier pin, and those of each side of a merge. They are skillpm's, and not the user's work.

import { isAbsolute } from "node:path";
import { isWork } from "../activation/plan/compare.js";
import type { Placement, Placements } from "../activation/plan/placement.js";
import { fileOfPath, filesOfPlacement, isComponent } from "../activation/plan/placement.js";
import type { StagingContext } from "../install/sources/source.js";
import { isLive, isOnDemand, sameBytes, samePin } from "../manifest/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { openCheckout } from "../platform/checkout.js";
import { assertDefined } from "../platform/collections.js";
import { ignoredFilesIn } from "../platform/committed-modes.js";
import { yieldIfDue } from "../platform/context.js";
import { lstatIfExists } from "../platform/files.js";
import { changedFiles } from "../platform/git-index.js";
import { findGitRoot, isTracked } from "../platform/work-tree.js";
import {
  componentsOfFolder,
  earlierCopyAt,
  earlierPinFinder,
  isInPlace,
  orNothing,
  pinsOfConfigFiles,
  placedBy,
} from "../project/earlier-pins.js";
import type { Merge } from "../project/merge.js";
import { type Inspect, inspector, openPackages } from "../project/packages.js";
import type { Project } from "../project/project.js";
import type { Change, Proposal } from "./candidate.js";
import { changeOf } from "./candidate.js";
import { componentsIn } from "./placements.js";

/** The project, with what git has left counted among what skillpm placed. */
export async function withLeftByGit(
  context: StagingContext,
  project: Project,
  proposal: Proposal,
  force = false,
): Promise<Project> {
  const { scope, compare, merge, settings } = project;
  if (scope.global || findGitRoot(scope.root) === undefined) return project;
  const { roleOf } = changeOf(project, proposal);
  const entries = await earlierEntries(context, project, roleOf);
  if (settings.vendor === false) return withPlaced(project, entries);
  const { left, mixed } = merge
    ? await leftByMerge(context, project, merge)
    : { left: new Map<string, Placement>(), mixed: new Set<string>() };

  const findEarlier = earlierPinFinder(context, project, compare);
  for (const [path, placement] of project.places()) {
    if (placement.link !== undefined || left.has(path) || roleOf(placement.name) === "skip") continue;
    await yieldIfDue(context.signal);
    const known = [project.placed().get(path) ?? placement, placement];
    if (!known.every((one) => compare(path, one).differences.some(isWork))) continue;
    const earlier = await findEarlier(path, placement);
    for (const [at, one] of earlier ?? [])
      if (!project.placed().has(at) || isInPlace(compare, at, one)) left.set(at, one);
    if (earlier || !force || project.placed().has(path)) continue;
    for (const [at, one] of await componentsOfFolder(project, compare, path, placement)) left.set(at, one);
  }
  const inspect = inspector(project);
  for (const [name, pin] of project.enabled) {
    if (!isOnDemand(pin) || roleOf(name) === "skip") continue;
    for (const entry of (await componentsIn(project, name, pin, inspect))?.placements ?? []) {
      const earlier = left.has(entry[0]) ? undefined : await earlierCopyAt(context, scope, compare, entry);
      if (earlier) left.set(entry[0], earlier);
    }
  }
  for (const [path, one] of await staleCopies(project, inspect)) left.set(path, one);
  return withPlaced(project, new Map([...entries, ...left]), mixed);
}

function withPlaced(project: Project, left: Placements, mixed = new Set<string>()): Project {
  if (left.size === 0) return project;
  const placed = new Map([...project.placed(), ...left]);
  return { ...project, placed: () => placed, mixed };
}

/**
 * Config files are committed even where the packages are not. A clone then has the entries of an earlier pin without
 * its files, which are fetched to learn what those entries are. Otherwise a hook that upstream has dropped would stay.
 */
async function earlierEntries(
  context: StagingContext,
  project: Project,
  roleOf: Change["roleOf"],
): Promise<Placements> {
  const { scope, compare, pins, placed } = project;
  const left = new Map<string, Placement>();
  const absent = [...project.places()].flatMap(([path, { name, pin, link }]) =>
    pin.kind === "extension" &&
    link === undefined &&
    !isLive(pin) &&
    roleOf(name) !== "skip" &&
    !placed().has(path) &&
    !lstatIfExists(diskPath(scope, path))
      ? name
      : [],
  );
  if (absent.length === 0) return left;
  const packages = openPackages(context, project);
  for (const earlier of await pinsOfConfigFiles(context, scope)) {
    for (const name of absent) {
      const [pin, present] = [earlier.get(name), assertDefined(pins.get(name))];
      // Only the source that the project uses today is asked.
      if (
        !pin ||
        pin.proposed ||
        isLive(pin) ||
        sameBytes(pin, present) ||
        pin.source.url !== present.source.url
      )
        continue;
      const inspect = () => packages.fetch([[name, pin]]).then(() => packages.inspect(name, pin));
      for (const [path, one] of await placedBy(project, name, pin, inspect))
        if (
          one.content.type === "entry" &&
          !placed().has(path) &&
          (await orNothing(async () => isInPlace(compare, path, one)))
        )
          left.set(path, one);
    }
  }
  return left;
}

/**
 * The copies and translations of live links that are committed, and are just as git checked them out. No lockfile says
 * which state of the folder they were made from, but git has them, so nothing is lost when they are renewed.
 */
async function staleCopies(project: Project, inspect: Inspect): Promise<Placements> {
  const { scope, compare, enabled, placed } = project;
  const stale = new Map<string, Placement>();
  for (const [name, pin] of enabled) {
    if (!isLive(pin) || pin.files.length === 0) continue;
    for (const [path, one] of await placedBy(project, name, pin, () => inspect(name, pin))) {
      if (isAbsolute(path) || one.content.type === "link") continue;
      const known = [one, placed().get(path) ?? one];
      if (!known.every((each) => compare(path, each).differences.some(isWork))) continue;
      const { content } = compare(path, one).found;
      if (content) stale.set(path, { kind: "recorded", name, content, isComponent: isComponent(one) });
    }
  }
  const checkout = stale.size === 0 ? undefined : await openCheckout(scope.root);
  if (!checkout) return new Map();
  const { paths } = await project.commits();
  const files = [...stale].map(([path, { content }]) => fileOfPath(path, content));
  const changed = [...(await changedFiles(checkout, files)).keys()];
  return new Map(
    [...stale].filter(([path, { content }]) => {
      const file = fileOfPath(path, content);
      const holdsIgnored = content.type === "folder" && ignoredFilesIn(diskPath(scope, path)).size > 0;
      return paths.has(file) && !holdsIgnored && !changed.some((one) => `${one}/`.startsWith(`${file}/`));
    }),
  );
}

async function leftByMerge(
  context: StagingContext,
  project: Project,
  { sides: { ours, theirs, base } }: Merge,
): Promise<{ left: Map<string, Placement>; mixed: Set<string> }> {
  const { scope, compare } = project;
  const packages = openPackages(context, project);
  const [left, mixed] = [new Map<string, Placement>(), new Set<string>()];
  for (const name of project.pins.keys()) {
    const pins = [ours.get(name), theirs.get(name)];
    // Git has simply taken the files of a package that only one side changed.
    if (samePin(pins[0], pins[1]) || pins.some((pin) => samePin(pin, base?.get(name)))) continue;
    const sides: Placements[] = [];
    for (const pin of pins) {
      const inspect = async () => {
        if (!pin) return undefined;
        if (!(await packages.inspect(name, pin))) await packages.fetch([[name, pin]]);
        return packages.inspect(name, pin);
      };
      sides.push(pin ? await placedBy(project, name, pin, inspect) : new Map());
    }
    for (const [path, any] of new Map(sides.flatMap((side) => [...side]))) {
      const both = sides.map((side) => side.get(path));
      const whole = both.find((one) => one && isInPlace(compare, path, one));
      if (whole) left.set(path, whole);
      else if (isMixture(project, path, both) && !isAbsolute(path) && (await isTracked(scope.root, path))) {
        left.set(path, any);
        mixed.add(path);
      }
    }
  }
  return { left, mixed };
}

/**
 * Whether a path differs from both sides only where they differ from each other. Somebody may have resolved those
 * files by hand since, which is why a mixture is saved and not just deleted.
 */
function isMixture({ compare }: Project, path: string, both: readonly (Placement | undefined)[]): boolean {
  const present = both.filter((one) => one !== undefined);
  if (present.some(({ content }) => content.type === "entry")) return false;
  const [ours, theirs] = both.map((one) => {
    if (one?.content.type === "file") return new Map([[path, one.content.hash]]);
    return new Map(
      (one && filesOfPlacement(one))?.map((file) => [`${path}/${file.path}`, file.hash + file.mode]),
    );
  });
  const work = present.flatMap((one) => compare(path, one).differences.filter(isWork));
  return work.length > 0 && work.every(({ path: file }) => ours?.get(file) !== theirs?.get(file));
}
