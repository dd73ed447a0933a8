import { statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isDesktopLitter, isLitter, stateFolderName } from "../../manifest/names.js";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import { diskPath, type Scope } from "../../manifest/scope.js";
import { ignoredFiles } from "../../platform/checkout.js";
import { lazy } from "../../platform/collections.js";
import { spelledOnDisk } from "../../platform/disk-traits.js";
import { SkillpmError } from "../../platform/errors.js";
import { ifExists, lstatIfExists, realPathOf } from "../../platform/files.js";
import { walkFolder } from "../../platform/folder-tree.js";
import { shellWord } from "../../platform/hints.js";
import { homeFolder } from "../../platform/invocation.js";
import { cacheFolder, inside, toPosix } from "../../platform/paths.js";
import type { Tree } from "../../platform/tree.js";
import { isInRepository } from "../../platform/work-tree.js";
import { workingFolderTree } from "../../platform/working-folder.js";
import { type SourceContext, type UseSource } from "./source.js";
import type { SourceSpec } from "./spec/type.js";
import { indexTree, type TreeIndex } from "./tree-index.js";

export function withFolder<T>(spec: SourceSpec, context: SourceContext, use: UseSource<T>): Promise<T> {
  const folder = sourceFolderOf(context.scope, spec.url);
  const isShared = !context.scope.global && isInRepository(context.scope.root, folder);
  return use({
    spec,
    folderName: basename(folder).normalize(),
    pinAt: (path) => ({ type: "folder", url: spec.url, path }),
    ignored: isShared ? (paths) => ignoredFiles(folder, paths) : undefined,
    index: lazy(async () =>
      inEitherForm(indexTree(await openFolder(folder, context.outputs(), context.signal))),
    ),
  });
}

/** The tree's names are composed, but a request or an earlier pin may spell its folder otherwise. */
function inEitherForm(index: TreeIndex): TreeIndex {
  const { tree } = index;
  const spelled = (path: string) =>
    tree.entries.has(path) || index.under(path).length > 0 ? path : path.normalize();
  return {
    tree,
    under: (folder) => index.under(spelled(folder)),
    follow: (path) => index.follow(spelled(path)),
  };
}

/** The real folder of a recorded source, or of a package in it. A teammate's system may have spelled it otherwise. */
export function sourceFolderOf(scope: Scope, url: string, path = "."): string {
  return realPathOf(spelledOnDisk(join(folderAt(scope.root, url), path)));
}

/** The link that leads from a scope path to a package's source. There is none if the source lies at that very path. */
export function linkToSource(scope: Scope, path: string, { source }: Pin): string | undefined {
  const [from, folder] = [diskPath(scope, path), sourceFolderOf(scope, source.url, source.path)];
  return folder === from ? undefined : toPosix(relative(dirname(from), folder));
}

/** The real folder that a written path names, from `base`. */
export function folderAt(base: string, written: string): string {
  return realPathOf(
    resolve(base, written.replace(/^~(?=$|[/\\])/, () => homeFolder()).replaceAll("\\", "/")),
  );
}

/** A folder as the project file records it: relative, so that it works in any clone. */
export function recordedFolder(scope: Scope, folder: string): string {
  const twin = spelledOnDisk(folder);
  if (twin !== folder && lstatIfExists(twin)) {
    const hint = `${twin} does, with its accents in another Unicode form. Copy the name from the folder itself.`;
    throw new SkillpmError("source-unavailable", `The source ${folder} does not exist.`, hint);
  }
  const path = toPosix(relative(scope.root, folder));
  return path === "" ? "." : isAbsolute(path) || /^\.\.($|\/)/.test(path) ? path : `./${path}`;
}

/**
 * `outputs` are what skillpm itself writes. A source that holds the project must not hold them, or
 * every install would change its own input.
 */
async function openFolder(
  folder: string,
  outputs: ReadonlySet<string>,
  signal: AbortSignal | undefined,
): Promise<Tree> {
  const stats = ifExists(() => statSync(folder));
  if (!stats?.isDirectory()) {
    const message = `The source ${folder} ${stats ? "is not a folder" : "does not exist"}.`;
    const hint = "Give the folder that holds the skill, or a .tgz, .tar.gz, .tar, .zip or .skill file.";
    throw new SkillpmError("source-unavailable", message, hint);
  }
  if (["HEAD", "objects", "refs"].every((name) => lstatIfExists(join(folder, name)))) {
    const hint = `To read its commits, write ${shellWord(`file://${toPosix(folder)}`)}`;
    throw new SkillpmError("invalid-source", `${folder} is a bare git repository.`, hint);
  }
  const cache = realPathOf(cacheFolder());
  const litter: string[] = [];
  const { entries } = walkFolder(folder, (path, name, isFile) => {
    if (isFile && isDesktopLitter(name)) litter.push(path);
    if (name === ".git" || name === stateFolderName || isLitter(name, isFile)) return true;
    const full = inside(folder, path);
    return full === cache || outputs.has(full);
  });
  return workingFolderTree(folder, entries, { litter, signal });
}
