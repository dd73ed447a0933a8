import { basename, dirname, join } from "node:path";
import { isOutpost } from "../activation/staging.js";
import { statePath } from "../activation/state-folder.js";
import { type Need, outsideNeed, readGrants, untrusted, writeGrants } from "../activation/trust.js";
import { isReserved, isSkillsRoot } from "../agents/layout.js";
import { lockfileName, nameProblem, projectFileName } from "../manifest/names.js";
import type { Journal } from "../manifest/schemas/journal.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { listed, SkillpmError } from "../platform/errors.js";
import { entryAt, realPathOf } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import type { TrustOptions } from "./types.js";
import { vendorFiles } from "./vendor.js";

/** Where an edit of the project file or lockfile goes: through a link, which is kept. */
export function ownFilePath(scope: Scope, name: string): string {
  const path = join(scope.root, name);
  const real = realPathOf(path);
  if (real === path || (entryAt(real) && !isReserved(scope, real))) return scopePath(scope, real);
  throw new SkillpmError(
    "unsafe-path",
    `${name} is a link to ${real}, where skillpm may not write.`,
    "Delete the link.",
  );
}

/** Gives a test for paths that a record names. Only a package's place in a real skills folder passes. */
export function packagePathTest(scope: Scope): (path: string) => boolean {
  const roots = new Map<string, boolean>();
  return (path) => {
    const full = diskPath(scope, path);
    const root = dirname(full);
    // The user's folders depend on variables that may have changed since.
    const isRoot = roots.get(root) ?? (scope.global ? realPathOf(root) === root : isSkillsRoot(scope, root));
    roots.set(root, isRoot);
    return isRoot && nameProblem(basename(full)) === undefined;
  };
}

/** Git is not the only way that a project arrives, so a journal that was found is checked before it is followed. */
export function refuseStrayJournal(scope: Scope, { steps, folders }: Journal): void {
  const isPackagePath = packagePathTest(scope);
  const ownFiles = [
    ...[projectFileName, lockfileName].map((name) => ownFilePath(scope, name)),
    ...vendorFiles,
  ];
  const parents = [...new Set(steps.map(({ path }) => dirname(diskPath(scope, path))))];
  const isAbove = (folder: string) => parents.some((parent) => isWithin(folder, parent));
  const isWork = (work: string) =>
    work === statePath(scope, "staging") || (isOutpost(work) && isAbove(dirname(work)));
  const stray =
    steps.find(({ path }) => !ownFiles.includes(path) && !isPackagePath(path))?.path ??
    [...new Set(steps.map(({ work }) => diskPath(scope, work)))].find(
      (work) =>
        !isWork(work) || ["new", "old"].some((part) => realPathOf(join(work, part)) !== join(work, part)),
    ) ??
    folders.find((folder) => !isAbove(diskPath(scope, folder)));
  if (stray === undefined) return;
  const message = `${statePath(scope, "journal")} names ${stray}, which is not an agent's folder or skillpm's own.`;
  throw new SkillpmError(
    "unsafe-path",
    message,
    "Restore the links that it was written for, or delete the journal.",
  );
}

/** The folders outside the project that writing these paths would touch. */
export function outsideNeeds(scope: Scope, paths: Iterable<string>): Need[] {
  const folders = new Set([...paths].map((path) => dirname(diskPath(scope, path))));
  return [...folders].filter((folder) => !isWithin(scope.root, folder)).map(outsideNeed);
}

export async function isTrusted(
  scope: Scope,
  needs: readonly Need[],
  { trust }: TrustOptions,
): Promise<boolean> {
  const missing = trust === true ? [] : untrusted(scope, needs);
  if (missing.length === 0) return true;
  if (typeof trust !== "function" || !(await trust(missing.map(({ description }) => description))))
    return false;
  await writeGrants(scope, [...readGrants(scope), ...missing.map(({ hash }) => hash)]);
  return true;
}

export async function requireTrust(
  scope: Scope,
  needs: readonly Need[],
  options: TrustOptions,
): Promise<void> {
  if (await isTrusted(scope, needs, options)) return;
  const hint =
    "If you trust it, run `skillpm trust`, or pass --trust for one run. --files-only runs no consumer.";
  throw new SkillpmError("untrusted", distrust(scope, needs), hint);
}

export function distrust(scope: Scope, needs: readonly Need[]): string {
  return `This project is not trusted to:${listed(untrusted(scope, needs).map(({ description }) => description))}`;
}
