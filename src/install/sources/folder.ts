import { statSync } from "node:fs";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { isLitter, stateFolderName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { lazy } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { ifExists, lstatIfExists, realPathOf } from "../../platform/files.js";
import { folderTree, walkFolder } from "../../platform/folder-tree.js";
import { shellWord } from "../../platform/hints.js";
import { homeFolder } from "../../platform/invocation.js";
import { cacheFolder, inside, toPosix } from "../../platform/paths.js";
import type { Tree } from "../../platform/tree.js";
import { type SourceContext, type UseSource } from "./source.js";
import type { SourceSpec } from "./spec/type.js";
import { indexTree } from "./tree-index.js";

export function withFolder<T>(spec: SourceSpec, context: SourceContext, use: UseSource<T>): Promise<T> {
  const folder = folderAt(context.scope.root, spec.url);
  return use({
    spec,
    folderName: basename(folder),
    pinAt: (path) => ({ type: "folder", url: spec.url, path }),
    index: lazy(async () => indexTree(openFolder(folder, context.outputs(), context.signal))),
  });
}

/** The real folder that a written path names, from `base`. */
export function folderAt(base: string, written: string): string {
  return realPathOf(
    resolve(base, written.replace(/^~(?=$|[/\\])/, () => homeFolder()).replaceAll("\\", "/")),
  );
}

/** A folder as the project file records it: relative, so that it works in any clone. */
export function recordedFolder(scope: Scope, folder: string): string {
  const path = toPosix(relative(scope.root, folder));
  return path === "" ? "." : isAbsolute(path) || /^\.\.($|\/)/.test(path) ? path : `./${path}`;
}

/**
 * `outputs` are what skillpm itself writes. A source that holds the project must not hold them, or
 * every install would change its own input.
 */
function openFolder(folder: string, outputs: ReadonlySet<string>, signal: AbortSignal | undefined): Tree {
  const stats = ifExists(() => statSync(folder));
  if (!stats?.isDirectory()) {
    const message = `The source ${folder} ${stats ? "is not a folder" : "does not exist"}.`;
    const twin = stats ? undefined : ["NFC", "NFD"].map((form) => folder.normalize(form)).find(lstatIfExists);
    const hint = twin
      ? `${twin} does, with its accents in another Unicode form. Copy the name from the folder itself.`
      : "Give the folder that holds the skill, or a .tgz, .tar.gz, .tar, .zip or .skill file.";
    throw new SkillpmError("source-unavailable", message, hint);
  }
  if (["HEAD", "objects", "refs"].every((name) => lstatIfExists(join(folder, name)))) {
    const hint = `To read its commits, write ${shellWord(`file://${toPosix(folder)}`)}`;
    throw new SkillpmError("invalid-source", `${folder} is a bare git repository.`, hint);
  }
  const cache = realPathOf(cacheFolder());
  const { entries } = walkFolder(folder, (path, name) => {
    if (name === ".git" || name === stateFolderName || isLitter(name)) return true;
    const full = inside(folder, path);
    return full === cache || outputs.has(full);
  });
  return folderTree(folder, entries, signal);
}
