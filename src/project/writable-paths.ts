import { basename, dirname, join, posix } from "node:path";
import { rehomer } from "../activation/history/rehome.js";
import { statePath } from "../activation/history/state-folder.js";
import { isExtraWorkFolder } from "../activation/transaction/work-folders.js";
import { dataFolderOf } from "../agents/components/folders.js";
import { componentPlaces } from "../agents/components/targets.js";
import { isPackageRoot, isReserved } from "../agents/layout.js";
import { entryPath, parseEntryPath } from "../manifest/config/entries.js";
import { nameProblem, ownFileNames, patchFolderName, vendorFiles } from "../manifest/names.js";
import { patchEnding } from "../manifest/patches/record.js";
import type { Journal } from "../manifest/schemas/journal.js";
import type { PackageRoot } from "../manifest/scope.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { memoised } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists, realPathOf } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import { patchAttributesFile } from "./patch-files.js";
import type { ProjectState } from "./state.js";

/** Returns the path at which to write the project file or the lockfile. A link is followed, and not replaced. */
export function ownFilePath(scope: Scope, name: string): string {
  const path = join(scope.root, name);
  const real = realPathOf(path);
  if (real === path || (lstatIfExists(real) && !isReserved(scope, real))) return scopePath(scope, real);
  throw new SkillpmError(
    "unsafe-path",
    `${name} is a link to ${real}, where skillpm may not write.`,
    "Delete the link.",
  );
}

/**
 * Returns a test for paths from a journal or a generation's record, which could be forged. In a project, only a real
 * place from which an agent reads packages or components passes.
 */
function placeablePathTest(scope: Scope): (path: string) => boolean {
  const roots = new Map<string, boolean>();
  let places: ReturnType<typeof componentPlaces> | undefined;
  return (path) => {
    const cut = path.lastIndexOf("/") + 1;
    const [folder, name] = [path.slice(0, cut), path.slice(cut)];
    // Thousands of packages lie in the same few folders.
    const isRoot = roots.get(folder) ?? (!scope.global && isPackageRoot(scope, diskPath(scope, folder)));
    roots.set(folder, isRoot);
    if (isRoot) return nameProblem(name) === undefined;
    const full = diskPath(scope, path);
    // The user's folders depend on variables that may have changed since.
    if (scope.global) return realPathOf(dirname(full)) === dirname(full);
    places ??= componentPlaces(scope);
    return isComponentPlace(scope, places, full);
  };
}

/**
 * Returns a function that gives the present place of a path in a generation's record, or undefined if skillpm may not
 * write there. A config file or a folder may since have been moved, as into dotfiles, and linked back.
 */
export function presentPlaceFinder(scope: Scope): (path: string, isEntry: boolean) => string | undefined {
  const isPlaceable = placeablePathTest(scope);
  const known = new Map<string, string>();
  const followed = (path: string) => {
    const real = known.get(path) ?? scopePath(scope, realPathOf(diskPath(scope, path)));
    known.set(path, real);
    return real;
  };
  return (path, isEntry) => {
    if (isEntry) {
      const { file, keys } = parseEntryPath(path);
      return isPlaceable(followed(file)) ? entryPath(followed(file), keys) : undefined;
    }
    const [folder, real] = [posix.dirname(path), followed(posix.dirname(path))];
    const place = real === folder ? path : posix.join(real, posix.basename(path));
    return isPlaceable(place) ? place : undefined;
  };
}

/** The journal with its paths where they lead now. Since a crash, they may have been moved and linked back. */
export function atPresentPlaces(scope: Scope, journal: Journal): Journal {
  const moved = rehomer(
    scope,
    journal.home,
    journal.steps.map(({ path }) => path),
  );
  const present = (path: string, followsItself: boolean) => {
    const full = diskPath(scope, moved?.(path) ?? path);
    return scopePath(
      scope,
      followsItself ? realPathOf(full) : join(realPathOf(dirname(full)), basename(full)),
    );
  };
  return {
    ...journal,
    steps: journal.steps.map((step) => ({
      ...step,
      path: present(step.path, step.config !== undefined || ownFileNames.includes(step.path)),
      work: present(step.work, false),
    })),
    // A folder that the change made, and that is a link now, has become the user's.
    folders: journal.folders
      .map((folder) => present(folder, false))
      .filter((folder) => present(folder, true) === folder),
  };
}

function isComponentPlace(
  scope: Scope,
  { folders, configs }: ReturnType<typeof componentPlaces>,
  path: string,
): boolean {
  const parent = dirname(path);
  if (isReserved(scope, path) || realPathOf(parent) !== parent) return false;
  if (configs.has(path)) return !ownFileNames.some((name) => realPathOf(join(scope.root, name)) === path);
  return folders.some((folder) => isWithin(folder, parent) && !isWithin(folder, scope.root));
}

/**
 * Returns a function that resolves the links in a component's path. They come with the repository and may be hostile,
 * so it throws if they lead anywhere that skillpm may not write.
 */
function componentPlacer(
  scope: Scope,
  roots: readonly PackageRoot[],
): (path: string, isConfig: boolean) => string {
  const places = componentPlaces(scope);
  return (path, isConfig) => {
    const real = isConfig ? realPathOf(path) : join(realPathOf(dirname(path)), basename(path));
    const dangles = isConfig && lstatIfExists(path) && !lstatIfExists(real);
    const isInPackage = roots.some((root) => isWithin(diskPath(scope, root.path), real));
    if (!dangles && !isInPackage && isComponentPlace(scope, places, real)) return scopePath(scope, real);
    const message = `${scopePath(scope, path)} leads to ${scopePath(scope, real)}, ${dangles ? "which does not exist" : "where skillpm may not write"}.`;
    throw new SkillpmError("unsafe-path", message, "Delete the link, or point it at a place of its own.");
  };
}

/** One placer serves all of a project's packages, since they go to the same few folders and config files. */
export const placerOf = memoised((state: ProjectState) => componentPlacer(state.scope, state.roots()));

function isPatchPlace(scope: Scope, path: string): boolean {
  const folder = join(scope.root, patchFolderName);
  const isPatchFile = path.endsWith(patchEnding) || path === patchAttributesFile;
  return isPatchFile && dirname(diskPath(scope, path)) === folder && realPathOf(folder) === folder;
}

/**
 * Throws if a journal names a path that skillpm would never write. A project can arrive with its state folder, as in an
 * archive, so the journal may be forged.
 */
export function refuseStrayJournal(
  scope: Scope,
  { steps, folders }: Pick<Journal, "steps" | "folders">,
): void {
  const isPlaceable = placeablePathTest(scope);
  const ownFiles = [...ownFileNames.map((name) => ownFilePath(scope, name)), ...vendorFiles];
  const parents = [...new Set(steps.map(({ path }) => dirname(diskPath(scope, path))))];
  const isAbove = (folder: string) => parents.some((parent) => isWithin(folder, parent));
  const isWork = (work: string) =>
    work === statePath(scope, "staging") || (isExtraWorkFolder(work) && isAbove(dirname(work)));
  const data = dataFolderOf(scope, ".");
  const isForData = (folder: string) => isWithin(folder, data) || dirname(folder) === data;
  const stray =
    steps.find(({ path }) => !ownFiles.includes(path) && !isPatchPlace(scope, path) && !isPlaceable(path))
      ?.path ??
    [...new Set(steps.map(({ work }) => diskPath(scope, work)))].find(
      (work) =>
        !isWork(work) || ["new", "old"].some((part) => realPathOf(join(work, part)) !== join(work, part)),
    ) ??
    folders.find((folder) => !isAbove(diskPath(scope, folder)) && !isForData(diskPath(scope, folder)));
  if (stray === undefined) return;
  const message = `${statePath(scope, "journal")} names ${stray}, which is not an agent's folder or skillpm's own.`;
  throw new SkillpmError(
    "unsafe-path",
    message,
    `Restore the links that it was written for. Or move ${statePath(scope, "staging")}, which has the files that the change replaced, to a safe place, and then delete the journal.`,
  );
}
