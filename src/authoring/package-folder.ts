// The package folder that an author's command works on: how it is opened, and how its files are copied.

import { mkdtempSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { portableFiles, signedFiles } from "../install/stage/portable.js";
import { writeFiles } from "../install/stage/write.js";
import { inMebibytes, limits, overLimit } from "../manifest/limits.js";
import { signatureFileName, skillFileName } from "../manifest/names.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { findScope, type Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { SkillpmError } from "../platform/errors.js";
import { ifExists, realPathOf } from "../platform/files.js";
import { isWithin, toPosix } from "../platform/paths.js";
import type { Tree } from "../platform/tree.js";
import { workingFolderTree } from "../platform/working-folder.js";
import { operate } from "../project/context.js";
import { withScratchFolder } from "../project/staging.js";
import type { FileList } from "../publish/file-list.js";
import { listFiles } from "../publish/file-list.js";
import type { PackageOptions, Report, ScopeOptions } from "../types.js";

/** The context of a command that works on one package folder. */
export interface AuthorContext extends Context {
  scope: Scope;
  /** The real path of the folder that the user named. */
  folder: string;
  scratch: string;
}

/** Runs an author's command. It belongs to no project, so it needs none and changes none. */
export function asAuthor<T extends object>(
  command: string,
  options: ScopeOptions,
  body: (scope: Scope, context: Context) => Promise<T>,
): Promise<T & Report> {
  const run: typeof body = (scope, context) => {
    if (options.global)
      context.warn("no-effect", `-g means nothing to \`${command}\`, which belongs to no project.`);
    return body(scope, context);
  };
  return operate(command, options, run, ({ cwd }) => findScope({ cwd, global: true }));
}

/**
 * Runs an author's command on the folder in `options.path`, with a scratch folder that is deleted afterwards.
 */
export function atPackage<T extends object>(
  command: string,
  options: PackageOptions,
  body: (context: AuthorContext) => Promise<T>,
): Promise<T & Report> {
  return asAuthor(command, options, (scope, context) => {
    const given = resolve(scope.cwd, options.path ?? ".");
    const folder = basename(given) === skillFileName ? dirname(given) : given;
    if (!ifExists(() => statSync(folder))?.isDirectory())
      throw new SkillpmError("usage", `${folder} is not a folder.`, "Give a package's folder.");
    return withScratchFolder((scratch) => body({ ...context, scope, folder: realPathOf(folder), scratch }));
  });
}

/** A path as the user would type it. */
export function shown({ cwd }: Scope, path: string): string {
  return toPosix(isWithin(cwd, path) ? relative(cwd, path) || "." : path);
}

/**
 * A copy of the listed files. Commands check, sign and pack the copy, so that an edit made meanwhile cannot
 * ship unchecked.
 */
export interface Snapshot extends Omit<FileList, "paths"> {
  copy: string;
  files: LockedFile[];
}

export async function takeSnapshot(
  { folder, scratch, signal }: AuthorContext,
  packageJson: Record<string, unknown>,
): Promise<Snapshot> {
  const { paths, ...rest } = await listFiles(folder, packageJson, [signatureFileName]);
  const tree = await workingFolderTree(folder, new Map(paths.map((path) => [path, "file"])), {
    spellsAsGit: true,
    signal,
  });
  const copy = mkdtempSync(join(scratch, "copy-"));
  const textLinks = [...tree.entries].flatMap(([path, type]) => (type === "link" ? path : []));
  return {
    ...rest,
    unlisted: [...rest.unlisted, ...textLinks],
    links: [...rest.links, ...textLinks],
    copy,
    files: await hashFiles(tree, folder, copy),
  };
}

/**
 * Hashes a tree's files, and also writes them to `copy` if that is given. `label` names the tree in messages.
 * A working folder's files get the modes and line ends that they have in git, so that every system packs the same.
 */
export async function hashFiles(tree: Tree, label: string, copy?: string): Promise<LockedFile[]> {
  const listed = [...tree.entries].flatMap(([path, type]) => (type === "file" ? { path, from: path } : []));
  const expected = tree.working && (await signedFiles(tree, listed));
  const [files = []] = await portableFiles(tree, [{ files: listed, expected }], { keepsUntracked: true });
  if (files.reduce((total, { size }) => total + size, 0) > limits.packageBytes)
    throw overLimit(label, inMebibytes(limits.packageBytes));
  const hashes = await writeFiles(
    tree,
    files.map((file) => ({ ...file, to: copy && join(copy, file.path) })),
  );
  return files.map(({ path, mode }, at) => ({ path, hash: assertDefined(hashes[at]), mode }));
}
