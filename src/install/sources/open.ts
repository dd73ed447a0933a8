import { basename } from "node:path";
import type { Pin } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { DamagedObjects } from "../../platform/git-objects.js";
import { indexTree, type TreeIndex } from "../tree-index.js";
import { folderAt, openFolder } from "./folder.js";
import { cachedRepository, discardCache, unavailable } from "./git-cache.js";
import { resolveRef, splitRefAndPath } from "./git-refs.js";
import { openGitTree } from "./git-tree.js";
import { joinPaths, type SourceSpec } from "./spec.js";

/** What reading and staging need from the operation that they serve. */
export interface Workspace {
  scope: Scope;
  context: Context;
  /** The absolute paths that skillpm itself writes. */
  outputs(): ReadonlySet<string>;
  /** A path in the staging area at which nothing exists yet. */
  newFolder(): string;
}

/** A source at one moment. Its files are listed only when they are asked for. */
export interface Source {
  /** With a browser URL's ref and path told apart. */
  spec: SourceSpec;
  commit: string | undefined;
  /** The name of a skill at its root that gives none. */
  folderName: string;
  index(): Promise<TreeIndex>;
}

/** Opens a source for `use`, which is run once more if the cache turns out to be damaged. */
export async function withSource<T>(
  spec: SourceSpec,
  workspace: Workspace,
  use: (source: Source) => Promise<T>,
): Promise<T> {
  const { scope, context } = workspace;
  if (spec.type === "folder") {
    const folder = folderAt(scope.root, spec.url);
    const index = once(async () => indexTree(openFolder(folder, workspace.outputs(), context.signal)));
    return use({ spec, commit: undefined, folderName: basename(folder), index });
  }
  const repository = cachedRepository(spec.url, spec.credentials, context);
  const page = spec.refAndPath === undefined ? undefined : await splitRefAndPath(repository, spec.refAndPath);
  const exact = page ? { ...spec, ref: page.ref, path: joinPaths(joinPaths(page.path), spec.path) } : spec;
  const folderName = /[^/:]*$/.exec(spec.url.replace(/\/?\.git$/, ""))?.[0] ?? "";
  for (let attempt = 1; ; attempt++) {
    try {
      const commit = await resolveRef(repository, exact.ref);
      const index = once(async () => indexTree(await openGitTree(repository, commit)));
      return await use({ spec: exact, commit, folderName, index });
    } catch (error) {
      if (!(error instanceof DamagedObjects)) throw error;
      if (attempt === 2) throw unavailable(repository, error.message);
      await discardCache(repository);
    }
  }
}

export function lockedSource({ spec, commit }: Source, path: string): Pin["source"] {
  return commit === undefined
    ? { type: "folder", url: spec.url, path }
    : { type: "git", url: spec.url, path, commit };
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}
