// A commit can move a pin and leave the package's committed files as they were, as `update --lockfile-only` does. A
// clone has no generation that knows those files, but the lockfile's history does.

import { isAbsolute } from "node:path";
import type { Compare } from "../activation/plan/compare.js";
import { isWork } from "../activation/plan/compare.js";
import { folderContent } from "../activation/plan/disk.js";
import type { Placement, Placements, WholePlacement } from "../activation/plan/placement.js";
import { isComponent, placementsOf } from "../activation/plan/placement.js";
import { componentPlaces } from "../agents/components/targets.js";
import { digestOf } from "../manifest/digest.js";
import { hasComponents, isLive, isOnDemand, parseLockfile } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import { withoutPatch } from "../manifest/patches/record.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { installedDigest, installedFiles } from "../manifest/transforms.js";
import { openCheckout } from "../platform/checkout.js";
import { assertDefined, lazy } from "../platform/collections.js";
import { versionsAround } from "../platform/committed.js";
import type { Context } from "../platform/context.js";
import { remembered } from "../platform/context.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { changedFiles } from "../platform/git-index.js";
import { isTracked } from "../platform/work-tree.js";
import { derivedFrom } from "./components.js";
import type { Inspection } from "./inspection.js";
import { inspectFolder } from "./inspection.js";
import { localSources } from "./local-sources.js";
import type { ProjectState } from "./state.js";
import { stateWith } from "./state.js";

/** Gives, for a package's real folder that differs from its pin, all that the earlier pin which it holds has placed. */
export function earlierPinFinder(
  context: Context,
  state: ProjectState,
  compare: Compare,
): (path: string, placement: WholePlacement) => Promise<Placements | undefined> {
  const { scope } = state;
  const sources = lazy(() => localSources(scope, state.pins));
  return async (path, { name, pin: present }) => {
    const folder = diskPath(scope, path);
    if (scope.global || isAbsolute(path) || isLive(present) || sources().has(folder)) return undefined;
    for await (const locked of pinsAround(context, scope, path, name, present)) {
      // A merge may have moved the files of that pin to where the skill is now.
      const request = present.request && {
        ...(locked.request ?? present.request),
        onDemand: isOnDemand(present),
      };
      const pin = isOnDemand(locked) === isOnDemand(present) ? locked : { ...locked, request };
      const real = placementsOf(state.roots(), new Map([[name, pin]])).get(path);
      if (!real || !isInPlace(compare, path, real)) continue;
      // An edit can happen to give an earlier pin's files, as when it takes back what an update brought.
      if (!(await orNothing(() => isAsCommitted(scope.root, path, compare(path, real).found.litter))))
        return undefined;
      return placedBy(state, name, pin, () => inspectFolder(folder, name, pin));
    }
    return undefined;
  };
}

/**
 * The components that are in place just as an extension's committed folder gives them, whichever version that holds. When
 * `--force` replaces a folder that no pin accounts for, as in a shallow clone, these must go with it.
 */
export async function componentsOfFolder(
  state: ProjectState,
  compare: Compare,
  path: string,
  placement: WholePlacement,
): Promise<Placements> {
  const { scope } = state;
  const { name, pin: present } = placement;
  const { files, irregular, litter } = compare(path, placement).found;
  const inPlace = new Map<string, Placement>();
  if (
    present.kind !== "extension" ||
    isLive(present) ||
    isAbsolute(path) ||
    files.length === 0 ||
    irregular.size > 0
  )
    return inPlace;
  if (
    !(await orNothing(
      async () => (await isTracked(scope.root, path)) && isAsCommitted(scope.root, path, litter),
    ))
  )
    return inPlace;
  const pin = { ...withoutPatch(present), files, digest: digestOf(files) };
  for (const [at, one] of await placedBy(state, name, pin, () =>
    inspectFolder(diskPath(scope, path), name, pin),
  ))
    if (isComponent(one) && (await orNothing(async () => isInPlace(compare, at, one)))) inPlace.set(at, one);
  return inPlace;
}

/**
 * An agent's copy of a skill on demand as an earlier pin gave it, if that is what git has committed there. A merge of the
 * branch that made the copy with one that moved the pin leaves it so, while the real folder is up to date.
 */
export async function earlierCopyAt(
  context: Context,
  scope: Scope,
  compare: Compare,
  [path, copy]: readonly [string, Placement],
): Promise<Placement | undefined> {
  if (scope.global || copy.kind !== "part" || !copy.pin || !isOnDemand(copy.pin) || isLive(copy.pin))
    return undefined;
  if (isAbsolute(path) || copy.content.type !== "folder" || !compare(path, copy).differences.some(isWork))
    return undefined;
  const { found } = compare(path, copy);
  const hashOf = (pin: Pin, file: string) => installedFiles(pin).find((one) => one.path === file)?.hash;
  for await (const pin of pinsAround(context, scope, path, copy.name, copy.pin)) {
    // Without that pin's bytes, a switched file is known only if it was made from the same original as today's.
    const switched = [...copy.texts.keys()].flatMap((file) =>
      (hashOf(pin, file) === hashOf(assertDefined(copy.pin), file) ? copy.files : found.files).filter(
        (one) => one.path === file,
      ),
    );
    const files = [...installedFiles(pin).filter((one) => !copy.texts.has(one.path)), ...switched];
    const earlier: Placement = { ...copy, pin, files, content: folderContent(files) };
    if (!isInPlace(compare, path, earlier)) continue;
    return (await orNothing(() => isAsCommitted(scope.root, path, found.litter))) ? earlier : undefined;
  }
  return undefined;
}

/** The other pins that the lockfile had for a package around the time when a tracked path was last committed. */
async function* pinsAround(
  context: Context,
  { root }: Scope,
  path: string,
  name: string,
  present: Pin,
): AsyncGenerator<Pin> {
  const history = await orNothing(async () =>
    (await isTracked(root, path)) ? versionsAround(root, lockfileName, path) : undefined,
  );
  const tried = new Set([installedDigest(present)]);
  for (const version of history?.versions ?? []) {
    const pin = (await pinsIn(context, version))?.get(name);
    if (!pin || isLive(pin) || tried.has(installedDigest(pin))) continue;
    tried.add(installedDigest(pin));
    yield pin;
  }
  if (history?.isShallow)
    context.warn(
      "not-checked",
      "This clone is shallow, so committed files of an earlier pin look like edits. If nobody has edited them, run `git fetch --unshallow`.",
    );
}

/** For each of the agents' config files that is committed, the pins that the lockfile had when it was last changed. */
export async function pinsOfConfigFiles(context: Context, scope: Scope): Promise<Set<Pins>> {
  const all = new Set<Pins>();
  for (const file of componentPlaces(scope).configs.keys()) {
    const path = scopePath(scope, file);
    if (isAbsolute(path) || !lstatIfExists(file)) continue;
    const [version] = (await orNothing(() => versionsAround(scope.root, lockfileName, path)))?.versions ?? [];
    const pins = version && (await pinsIn(context, version));
    if (pins) all.add(pins);
  }
  return all;
}

function pinsIn(
  context: Context,
  { id, read }: { id: string; read: () => Promise<string> },
): Promise<Pins | undefined> {
  return remembered(context, `lockfile ${id}`, () => orNothing(async () => parseLockfile(await read())));
}

/** Whether git sees no change in a folder, staged or not, apart from its litter. */
async function isAsCommitted(root: string, path: string, litter: readonly string[]): Promise<boolean> {
  const checkout = await openCheckout(root);
  if (!checkout) return false;
  const isBelow = (file: string, folder: string) => `${file}/`.startsWith(`${folder.normalize()}/`);
  return [...(await changedFiles(checkout, [path])).keys()].every(
    (file) => !isBelow(file, path) || litter.some((one) => isBelow(file, `${path}/${one}`)),
  );
}

/** What a package would occupy in this project at another pin. Without its bytes, its components are unknown. */
export async function placedBy(
  state: ProjectState,
  name: string,
  pin: Pin,
  inspect: () => Promise<Inspection | undefined>,
): Promise<Placements> {
  const other = stateWith(state, { pins: new Map([...state.pins, [name, pin]]) });
  const components = await orNothing(async () =>
    hasComponents(pin) ? derivedFrom(other, name, pin, await inspect())?.placements : undefined,
  );
  return new Map<string, Placement>([
    ...[...other.places()].filter(([, one]) => one.name === name),
    ...(components ?? []),
  ]);
}

/** Whether a path holds a placement, in whichever way git has checked it out. */
export function isInPlace(compare: Compare, path: string, placement: Placement): boolean {
  return compare(path, placement).differences.every((one) => !isWork(one) && one.kind !== "absent");
}

/** What cannot be read proves nothing, and so the files count as the user's work. */
export async function orNothing<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    rethrowUnlessUserError(error);
    return undefined;
  }
}
