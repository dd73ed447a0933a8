import type { PinnedSource } from "../../manifest/schemas/lockfile.js";

/** A source as it was written, taken apart. */
export interface SourceSpec {
  type: PinnedSource["type"];
  /** What the project file calls it: no ref, path or credentials. */
  source: string;
  /** What is fetched, and what the lockfile records. */
  url: string;
  /** The address as typed, if it holds what must never be recorded or shown. */
  secretUrl?: string | undefined;
  /** In git a branch, tag, commit or `semver:` range; in npm a range or dist-tag. */
  ref?: string | undefined;
  /** If the ref is a range: other ranges that the version must be in too. */
  alsoWithin?: readonly string[] | undefined;
  path?: string | undefined;
  /** From `@name`. */
  skill?: string | undefined;
  /** From a browser URL, where only the remote's refs can tell where the ref ends. */
  refAndPath?: string | undefined;
  /** A web address that is tried as git, and then as a site. */
  maybeSite?: boolean | undefined;
  /** Of a pinned download. */
  integrity?: string | undefined;
}
