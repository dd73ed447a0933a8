import type { PinnedSource } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import type { SourceSpec } from "./spec/type.js";
import type { TreeIndex } from "./tree-index.js";

/** What reading a source needs from the operation that it serves. */
export interface SourceContext extends Context {
  scope: Scope;
  /** The absolute paths that skillpm itself writes, which are never part of a folder source. */
  outputs(): ReadonlySet<string>;
}

/** What an operation that also writes packages out needs. */
export interface StagingContext extends SourceContext {
  /** A path in the staging area at which nothing exists yet. */
  newFolder(): string;
  /** Says whether the store lacks a digest. It is given only where staged packages are on their way there. */
  wantsArchive?: ((digest: string) => boolean) | undefined;
}

/** A source at one moment. Its files are listed only when they are asked for. */
export interface Source {
  /** With what only the source could tell: a browser URL's ref and path, or that an address is a site. */
  spec: SourceSpec;
  /** The name of a skill at its root that gives none. */
  folderName: string;
  /** What the lockfile records for the package at this path. */
  pinAt(path: string): PinnedSource;
  /** Whether an earlier pin can no longer be fetched, as after a force-push. */
  hasLost?(pinned: PinnedSource): Promise<boolean>;
  /** A site's own list of its skills. Each is in the folder of its name. */
  listing?: readonly { name: string; description: string | undefined; problem: string | undefined }[];
  /** Has at least these packages' folders; a site downloads no others. */
  index(folders: readonly string[]): Promise<TreeIndex>;
}

export type UseSource<T> = (source: Source) => Promise<T>;

export function notCached(what: string): SkillpmError {
  return new SkillpmError(
    "offline",
    `The cache lacks what is needed from ${what}.`,
    "Run it without --offline.",
  );
}
