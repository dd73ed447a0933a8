import { posix } from "node:path";
import { skillFileName } from "../../../manifest/names.js";
import type { PinnedSource } from "../../../manifest/schemas/lockfile.js";
import { SkillpmError } from "../../../platform/errors.js";

/** A source as it was written, parsed into its parts. */
export interface SourceSpec {
  type: PinnedSource["type"];
  /** The source as the project file records it, without ref, path or credentials. */
  source: string;
  /** What is fetched, and what the lockfile records. */
  url: string;
  /** The address as typed, if it holds secrets. It must never be recorded or shown. */
  secretUrl?: string | undefined;
  /** The user name in a git address, if it is known to be no secret. It is not recorded either. */
  account?: string | undefined;
  /** In git a branch, tag, commit or `semver:` range; in npm a range or dist-tag. */
  ref?: string | undefined;
  /** Whether a browser URL says that its ref is a branch or a tag. A repository may have both under one name. */
  refKind?: "heads" | "tags" | undefined;
  /** If the ref is a range: other ranges that the version must be in too. */
  alsoWithin?: readonly string[] | undefined;
  path?: string | undefined;
  /** The skill that a trailing `@name` selects. */
  skill?: string | undefined;
  /** All of `#ref@name`. A tag may hold an `@`, so only the remote's refs can tell whether it selects a skill. */
  refAndSkill?: string | undefined;
  /** The rest of a browser URL. A ref may hold slashes, so only the remote's refs can tell where the path begins. */
  refAndPath?: string | undefined;
  /** Whether this is a web address that is tried first as a git repository, and then as a site. */
  maybeSite?: boolean | undefined;
  /** Whether the ref is a revision that was chosen earlier, so that rules for new choices do not apply. */
  isPinned?: boolean | undefined;
  /** The hash that a lockfile or a marketplace gives for the download. */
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
