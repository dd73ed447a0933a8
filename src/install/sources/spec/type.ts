import { posix } from "node:path";
import { skillFileName } from "../../../manifest/names.js";
import type { PinnedSource } from "../../../manifest/schemas/lockfile.js";
import { SkillpmError } from "../../../platform/errors.js";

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

/** Joins folders within a source, as people type them. The root is `.`. */
export function joinPaths(...parts: (string | undefined)[]): string | undefined {
  const given = parts.filter((part) => part !== undefined);
  if (given.length === 0) return undefined;
  const path = posix.join(".", ...given.map((part) => part.replaceAll("\\", "/"))).replace(/\/$/, "");
  if (path === ".." || path.startsWith("../")) {
    const message = `The path "${given.join("/")}" leaves its source.`;
    throw new SkillpmError("unsafe-path", message, "Give a folder inside the source.");
  }
  return posix.basename(path) === skillFileName ? posix.dirname(path) : path;
}
