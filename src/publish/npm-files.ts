// Which files of a folder `npm pack` would ship. npm's own library applies the rules.

import { statSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { type PackageTree, Walker } from "npm-packlist";
import { invalidFile } from "../manifest/json.js";
import { skillFileName } from "../manifest/names.js";
import { ifExists } from "../platform/files.js";
import { isWithin, toPosix } from "../platform/paths.js";
import { ignoredByGit } from "../platform/work-tree.js";
import { packageJsonName, programsOf, readPackageJson } from "./package-json.js";
import { foldersAbove, hasPackageJson, workspaceRootOf } from "./workspace.js";

type Fields = Record<string, unknown>;

/**
 * A folder without a package.json is shipped only as part of something larger: the npm package around it, or
 * else its git repository. It gets its share of those files, so that its signature holds there.
 */
export async function packedByNpm(folder: string, packageJson: Fields): Promise<string[]> {
  if (hasPackageJson(folder)) return packedFrom(folder, packageJson, folder);
  const own = await packedFrom(folder, {}, folder);
  const isShipped = (paths: string[]) =>
    own.includes(skillFileName) ? paths.includes(skillFileName) : paths.length > 0;
  const outer = foldersAbove(folder).find(hasPackageJson);
  if (outer !== undefined) {
    const share = await packedFrom(outer, readPackageJson(outer, join(outer, packageJsonName)) ?? {}, folder);
    if (isShipped(share)) return share;
  }
  const ignored = new Set(await ignoredByGit(folder, own));
  const share = own.filter((path) => !ignored.has(path));
  return isShipped(share) ? share : own;
}

/** The files in `folder`, relative to it, that `npm pack` ships when it runs in `root`. */
async function packedFrom(root: string, packageJson: Fields, folder: string): Promise<string[]> {
  const workspace = workspaceRootOf(root);
  requireIgnoreFiles(foldersAbove(folder).filter((one) => isWithin(workspace ?? root, one)));
  const tree: PackageTree = { path: root, isProjectRoot: true, package: rulesOf(packageJson, root) };
  const paths = await walk(tree, workspace, folder);
  if (!packageJson.workspaces) return paths;
  // At a workspace's root, npm overlooks the ignore files that lie beside an inner package.json. That ships
  // what they exclude, and drops what they bring back with `!`. Only a file that passes both ways is shipped.
  const passed = new Set(await walk({ ...tree, workspaces: new Map() }, workspace, folder));
  return paths.filter((path) => passed.has(path));
}

/** It enters only `folder` and the folders on the way there, since the package around it may be huge. */
async function walk(tree: PackageTree, workspace: string | undefined, folder: string): Promise<string[]> {
  class NarrowWalker extends Walker {
    override stat(found: { entry: string }, done: () => void): void {
      const path = join(this.path, found.entry);
      if (isWithin(folder, path) || isWithin(path, folder)) super.stat(found, done);
      else done();
    }

    override walker(entry: string, options: object, done: () => void): void {
      new NarrowWalker(tree, this.walkerOpt(entry, options)).on("done", done).start();
    }
  }
  const paths = await new Promise<string[]>((resolve, reject) => {
    new NarrowWalker(tree, { isPackage: true, prefix: workspace, workspaces: [tree.path] })
      .on("done", resolve)
      .on("error", reject)
      .start();
  });
  const below = toPosix(relative(tree.path, folder));
  return paths.map((path) => posix.normalize(path).slice(below === "" ? 0 : below.length + 1));
}

/** The library would fail on a folder of such a name without saying where it is. */
function requireIgnoreFiles(folders: readonly string[]): void {
  for (const file of folders.flatMap((one) => [join(one, ".npmignore"), join(one, ".gitignore")])) {
    if (ifExists(() => statSync(file))?.isFile() === false)
      throw invalidFile(file, " is not a regular file", "Rename it, or delete it.");
  }
}

function rulesOf(packageJson: Fields, folder: string): PackageTree["package"] {
  const { files, main, browser } = packageJson;
  const isText = (value: unknown) => typeof value === "string";
  if (files !== undefined && !(Array.isArray(files) && files.every(isText))) {
    throw invalidFile(join(folder, packageJsonName), ": files must be a list of paths and patterns");
  }
  return {
    files,
    main: isText(main) ? main : undefined,
    browser: isText(browser) ? browser : undefined,
    bin: programsOf(packageJson),
  };
}
