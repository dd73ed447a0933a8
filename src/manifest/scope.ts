import { statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { ifExists, lstatIfExists, realPathOf } from "../platform/files.js";
import { absolutePath, homeFolder } from "../platform/invocation.js";
import { isWithin, toPosix, userConfigFolder } from "../platform/paths.js";
import { findGitRoot } from "../platform/work-tree.js";
import { personalFileName, projectFileName } from "./names.js";

/** A project, or the user's own set of skills. */
export interface Scope {
  global: boolean;
  /** The real folder that holds the project file, the lockfile and the state folder. */
  root: string;
  /** What relative paths on the command line start from. */
  cwd: string;
}

/** Finds the project, or the user's own scope. `here` makes the current folder the root, whatever lies above it. */
export function findScope(
  options: { cwd?: string | undefined; global?: boolean | undefined },
  here = false,
): Scope {
  const cwd = startingFolder(options);
  if (options.global) return { global: true, root: realPathOf(userConfigFolder()), cwd };
  const home = realPathOf(homeFolder());
  if (cwd === home) {
    const hint = "Add -g to manage your own skills, or go to a project's folder.";
    throw new SkillpmError("no-project", "The home folder cannot be a project.", hint);
  }
  return { global: false, root: here ? cwd : findRoot(cwd, home), cwd };
}

/** The real folder that a command works from. */
export function startingFolder({ cwd = "." }: { cwd?: string | undefined }): string {
  const given = absolutePath(cwd);
  if (ifExists(() => statSync(given))?.isDirectory()) return realPathOf(given);
  throw new SkillpmError("usage", `${given} is not a folder.`, "Give -C a folder that exists.");
}

/** The home folder cannot be a project, but a command that only looks needs none, so the user's own scope is used there. */
export function looksFromHome({ cwd = "." }: { cwd?: string | undefined }): boolean {
  return realPathOf(absolutePath(cwd)) === realPathOf(homeFolder());
}

function findRoot(cwd: string, home: string): string {
  const gitRoot = findGitRoot(cwd);
  // The search stops below the home folder, or a dotfiles repository there would make everything one project.
  for (let folder = cwd; folder !== home; folder = dirname(folder)) {
    if (
      folder === gitRoot ||
      [projectFileName, personalFileName].some((name) => lstatIfExists(join(folder, name)))
    )
      return folder;
    if (dirname(folder) === folder) break;
  }
  return cwd;
}

/** Returns a path as records and messages give it: relative if it is in the scope, so that a project can be moved. */
export function scopePath(scope: Scope, path: string): string {
  return toPosix(isWithin(scope.root, path) ? relative(scope.root, path) || "." : path);
}

export function diskPath(scope: Scope, path: string): string {
  return resolve(scope.root, path);
}

/** A folder that holds packages of one kind. Its paths are scope paths. */
export interface PackageRoot {
  kind: "skill" | "on-demand" | "extension";
  /** The folder's path with all links resolved. */
  path: string;
  /** The agents' own paths to it, which may pass through links. */
  via: string[];
  /** The relative path to the root that holds the real folders, or undefined if this is that root. */
  toReal: string | undefined;
  /** Whether it holds links to the real folders rather than copies. */
  links: boolean;
}

export function skillsFolders(roots: readonly PackageRoot[]): string[] {
  return roots.flatMap(({ kind, path }) => (kind === "skill" ? path : []));
}

/** What a pin says of the root that it belongs in. */
interface Rooted {
  kind: "skill" | "extension";
  request?: { onDemand?: boolean | undefined } | undefined;
}

export function rootKindOf({ kind, request }: Rooted): PackageRoot["kind"] {
  return kind === "skill" && request?.onDemand ? "on-demand" : kind;
}

/** The first root of each kind holds the real folders. */
export function realFolderOf(name: string, pin: Rooted, roots: readonly PackageRoot[]): string {
  const kind = rootKindOf(pin);
  return `${assertDefined(roots.find((root) => root.kind === kind)).path}/${name}`;
}
