import type { PinnedSource } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import type { Context } from "../../platform/context.js";
import { SkillpmError } from "../../platform/errors.js";
import type { SourceSpec } from "./spec/type.js";
import type { TreeIndex } from "./tree-index.js";

/** What reading a source needs from the operation that it serves. */
export interface SourceContext extends Context {
  scope: Scope;
  /** Returns the absolute paths that skillpm itself writes, which are never part of a folder source. */
  outputs(): ReadonlySet<string>;
}

/** What an operation needs in order to write packages into the staging area. */
export interface StagingContext extends SourceContext {
  /** Returns an unused path in the staging area. */
  newFolder(): string;
  /** Whether the store lacks a digest. Only an operation that will store its staged packages provides this. */
  wantsArchive?: ((digest: string) => boolean) | undefined;
}

/** A source at one moment. Its files are listed only when they are asked for. */
export interface Source {
  /** The spec, completed with what opening it revealed: a browser URL's ref and path, or that it is a site. */
  spec: SourceSpec;
  /** The name to use for a package at the source's root that does not name itself. */
  folderName: string;
  /** What the lockfile records for the package at this path. */
  pinAt(path: string): PinnedSource;
  /** Whether an earlier pin can no longer be fetched, as after a force-push. */
  hasLost?(pinned: PinnedSource): Promise<boolean>;
  /** For a folder in the project's repository: those of these files that git ignores, and so no clone has. */
  ignored?: ((paths: readonly string[]) => Promise<ReadonlySet<string>>) | undefined;
  /** A site's own list of its skills. Each is in the folder of its name. */
  listing?: readonly { name: string; description: string | undefined; problem: string | undefined }[];
  /** Lists the source's files, including at least those in `folders`. A site downloads only those folders. */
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
