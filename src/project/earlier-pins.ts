// A commit can move a pin and leave the package's committed files as they were, as `update --lockfile-only` does. A
// clone has no generation that knows those files, but the lockfile's history does.

import { isAbsolute } from "node:path";
import type { Compare } from "../activation/plan/compare.js";
import { isWork } from "../activation/plan/compare.js";
import type { Placement, Placements, WholePlacement } from "../activation/plan/placement.js";
import { placementsOf } from "../activation/plan/placement.js";
import { hasComponents, isLive, parseLockfile } from "../manifest/lockfile.js";
import { lockfileName } from "../manifest/names.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { installedDigest } from "../manifest/transforms.js";
import { openCheckout } from "../platform/checkout.js";
import { lazy } from "../platform/collections.js";
import { versionsAround } from "../platform/committed.js";
import type { Context } from "../platform/context.js";
import { remembered } from "../platform/context.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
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
    const history = await orNothing(async () =>
      (await isTracked(scope.root, path)) ? versionsAround(scope.root, lockfileName, path) : undefined,
    );
    const tried = new Set([installedDigest(present)]);
    for (const { id, read } of history?.versions ?? []) {
      const pins = await remembered<Pins | undefined>(context, `lockfile ${id}`, () =>
        orNothing(async () => parseLockfile(await read())),
      );
      const pin = pins?.get(name);
      if (!pin || isLive(pin) || tried.has(installedDigest(pin))) continue;
      tried.add(installedDigest(pin));
      const real = placementsOf(state.roots(), new Map([[name, pin]])).get(path);
      if (!real || !isInPlace(compare, path, real)) continue;
      // An edit can happen to give an earlier pin's files, as when it takes back what an update brought.
      if (!(await orNothing(() => isAsCommitted(scope.root, path, compare(path, real).found.litter))))
        return undefined;
      return placedBy(state, name, pin, () => inspectFolder(folder, name, pin));
    }
    if (history?.isShallow)
      context.warn(
        "not-checked",
        "This clone is shallow, so committed files of an earlier pin look like edits. If nobody has edited them, run `git fetch --unshallow`.",
      );
    return undefined;
  };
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
async function orNothing<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    rethrowUnlessUserError(error);
    return undefined;
  }
}
