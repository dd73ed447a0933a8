// A pull request chooses where its files lie, and what git ignores. So a place that is normally passed over, such as
// node_modules, still yields a project whose files git tracks.

import { type Dirent, readdirSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { agents, extensionsFolder, onDemandFolder } from "../agents/table.js";
import {
  lockfileName,
  personalFileName,
  projectFileName,
  skillFileName,
  stateFolderName,
} from "../manifest/names.js";
import { diskPath } from "../manifest/scope.js";
import { byBytes, groupBy } from "../platform/collections.js";
import { yieldIfDue } from "../platform/context.js";
import { explain, rethrowUnlessUserError, type SkillpmError, unlessRefused } from "../platform/errors.js";
import { ifExists, lstatIfExists, realPathOf } from "../platform/files.js";
import { homeFolder } from "../platform/invocation.js";
import { cacheFolder, isWithin, toPosix, userConfigFolder } from "../platform/paths.js";
import { findGitRoot, ignoredByGit, trackedFilesNamed } from "../platform/work-tree.js";
import { type ProjectFiles, readProjectFiles } from "./state.js";

export interface FoundProject {
  folder: string;
  /** The file that shows it to be a project. */
  file?: string;
  /** Why the folder could not be searched. It may hold a project, so it is not passed over. */
  problem?: SkillpmError;
}

interface Search {
  signal?: AbortSignal | undefined;
  /** Folders that are not entered. */
  leaveOut?: Iterable<string>;
}

/** Names are compared in lower case, because a teammate's disk may not tell the cases apart. */
const markers = [projectFileName, lockfileName, personalFileName];
const generatedFolders = ["node_modules", stateFolderName];
/** One such as `skills` is left out, since it is mostly where a repository keeps its sources. */
const packageRoots = [
  ...new Set([...agents.map(({ project }) => project), extensionsFolder, onDemandFolder]),
].flatMap((folder) => (folder.startsWith(".") ? `/${folder}` : []));

/**
 * Finds the projects in and below a real folder, each before those inside it. `skipped` are the outermost repositories
 * whose own root is in no project.
 */
export async function findProjects(
  start: string,
  search: Search = {},
): Promise<{ projects: FoundProject[]; skipped: string[] }> {
  const { found, unentered, repositories } = await walk(start, search);
  const packages = packageFinder(start, new Set(found.flatMap(({ folder, file }) => (file ? folder : []))));
  const projects = new Map<string, FoundProject>();
  const places = [...found, ...unentered.map((folder) => ({ folder, isUnentered: true }))];
  for (const [root, inside] of groupBy(places, ({ folder }) => repositoryOf(folder))) {
    const sure = new Set<string>();
    const seen = inside.filter((one) => !("isUnentered" in one));
    const ignored = await ignoredFolders(root, start, seen);
    for (const one of seen) {
      if (ignored.has(one.folder) || packages(one.folder) !== "outside") continue;
      sure.add(one.folder);
      projects.set(one.folder, one);
    }
    if (root === "" || sure.size === inside.length) continue;
    try {
      for (const path of await trackedFilesNamed(root, [projectFileName, lockfileName])) {
        const folder = dirname(join(root, path));
        if (projects.has(folder) || !isWithin(start, folder) || packages(folder) === "package") continue;
        if (lstatIfExists(join(root, path))) projects.set(folder, { folder, file: basename(path) });
      }
    } catch (error) {
      const folder = isWithin(start, root) ? root : start;
      projects.set(folder, { ...projects.get(folder), folder, problem: problemOf(error, folder) });
    }
  }
  // No project around a repository's root answers for what agents load there, so extending it must not hide it.
  for (const folder of presetFolders([...projects.keys()]))
    if (!repositories.includes(folder)) projects.delete(folder);
  const covered = new Set([...projects.keys(), ...repositories]);
  const keyOf = ({ folder }: FoundProject) => folder.replaceAll(sep, "\0");
  return {
    projects: [...projects.values()].toSorted((left, right) => byBytes(keyOf(left), keyOf(right))),
    skipped: repositories
      .filter((folder) => !projects.has(folder))
      .filter((folder) => !wayUp(folder, start).some((one) => covered.has(dirname(one))))
      .toSorted(byBytes),
  };
}

/** Those of these folders that are only presets of the others: they have a project file, and have pinned nothing. */
function presetFolders(folders: readonly string[]): string[] {
  const isBare = (folder: string) =>
    unlessRefused(() => [lockfileName, personalFileName].every((name) => !lstatIfExists(join(folder, name))));
  const bare = new Set(folders.filter(isBare));
  if (bare.size === 0) return [];
  const layers = folders.flatMap((folder) =>
    bare.has(folder) ? [] : (ofProjectAt(folder, (files) => files.layers) ?? []),
  );
  return layers.flatMap(({ preset, folder }) =>
    preset?.pin.source.type === "folder" && bare.has(folder) ? folder : [],
  );
}

/** Links are not followed, so the walk ends, stays below `start`, and sees each folder once. */
async function walk(
  start: string,
  { signal, leaveOut = [] }: Search,
): Promise<{ found: FoundProject[]; unentered: string[]; repositories: string[] }> {
  const [found, unentered, repositories]: [FoundProject[], string[], string[]] = [[], [], []];
  // The home folder may be closed to this user, as in a container, and then the walk cannot get into it either.
  const realOf = (path: string) => unlessRefused(() => realPathOf(path)) ?? path;
  const closed = new Set([...leaveOut, realOf(cacheFolder())]);
  const never = [homeFolder(), userConfigFolder()].map(realOf);
  // Paths are bytes here, so that a name which is not UTF-8 hides nothing below it.
  const waiting = [Buffer.from(start)];
  for (let bytes = waiting.pop(); bytes; bytes = waiting.pop()) {
    await yieldIfDue(signal);
    const folder = bytes.toString();
    let entries: Dirent<Buffer>[];
    try {
      entries = entriesIn(bytes);
    } catch (error) {
      found.push({ folder, problem: problemOf(error, folder) });
      continue;
    }
    const names = entries.map(({ name }) => name.toString());
    const [file] = markers.flatMap((marker) => names.filter((name) => name.toLowerCase() === marker));
    if (file !== undefined && !never.includes(folder)) found.push({ folder, file });
    if (names.includes(".git") && !never.includes(folder)) repositories.push(folder);
    const prefix = folder.endsWith(sep) ? bytes : Buffer.concat([bytes, Buffer.from(sep)]);
    for (const entry of entries) {
      const name = entry.name.toString();
      if (!entry.isDirectory() || name === ".git" || closed.has(join(folder, name))) continue;
      if (!generatedFolders.includes(name)) waiting.push(Buffer.concat([prefix, entry.name]));
      // A project refuses a state folder that git tracks, so git need not be asked about that one.
      else if (name !== stateFolderName || file === undefined) unentered.push(join(folder, name));
    }
  }
  return { found, unentered, repositories };
}

/** The root of the repository that holds a folder, or "". For one that cannot be read, the folder above it answers. */
function repositoryOf(folder: string): string {
  const root = unlessRefused(() => findGitRoot(folder) ?? "");
  return root ?? (dirname(folder) === folder ? "" : repositoryOf(dirname(folder)));
}

function entriesIn(folder: Buffer): Dirent<Buffer>[] {
  return ifExists(() => readdirSync(folder, { withFileTypes: true, encoding: "buffer" })) ?? [];
}

function problemOf(error: unknown, folder: string): SkillpmError {
  const problem = explain(error, folder);
  rethrowUnlessUserError(problem);
  return problem;
}

/** What the repository at `root` ignores. Whoever starts in an ignored folder means it, so then nothing counts. */
async function ignoredFolders(
  root: string,
  start: string,
  places: readonly FoundProject[],
): Promise<Set<string>> {
  const below = places.map(({ folder }) => folder).filter((folder) => folder !== root && folder !== start);
  if (root === "" || below.length === 0) return new Set();
  const asked = root !== start && isWithin(root, start) ? [start, ...below] : below;
  // Without the dot, git would read a name that starts with a colon as a pattern.
  const paths = asked.map((folder) => `./${toPosix(relative(root, folder))}`);
  const ignored = new Set((await ignoredByGit(root, paths)).map((path) => join(root, path)));
  return ignored.has(start) ? new Set() : ignored;
}

/**
 * Tells whether a folder is part of an installed package, which may ship a project file of its own, or only lies
 * where packages do. The audit of the project around it answers for a package, and for a skill that nobody pinned.
 */
function packageFinder(
  start: string,
  projects: ReadonlySet<string>,
): (folder: string) => "package" | "among-packages" | "outside" {
  const known = new Map<string, ReadonlySet<string> | undefined>();
  const placesOf = (root: string) => {
    if (!known.has(root)) known.set(root, pinnedFolders(root));
    return known.get(root);
  };
  return (folder) => {
    const way = wayUp(folder, start);
    const around = way.map(dirname).flatMap((one) => (projects.has(one) ? [placesOf(one)] : []));
    if (around.some((places) => way.some((one) => places?.has(one)))) return "package";
    const home = way.findLast((one) => packageRoots.some((root) => toPosix(dirname(one)).endsWith(root)));
    if (home === undefined) return "outside";
    // A project whose pins cannot be read fails in any case, and nothing may be installed into its packages.
    return around.includes(undefined) || isSkill(home) ? "package" : "among-packages";
  };
}

function pinnedFolders(root: string): Set<string> | undefined {
  return ofProjectAt(
    root,
    ({ scope, places }) => new Set([...places().keys()].map((path) => diskPath(scope, path))),
  );
}

/** Undefined if the project cannot be read, which is reported when its own turn comes. */
function ofProjectAt<T>(root: string, read: (files: ProjectFiles) => T): T | undefined {
  try {
    return read(readProjectFiles({ global: false, root, cwd: root }));
  } catch (error) {
    problemOf(error, root);
    return undefined;
  }
}

function isSkill(folder: string): boolean {
  return unlessRefused(() => lstatIfExists(join(folder, skillFileName))?.isFile()) === true;
}

/** A folder and those above it, as far as they lie below `start`. */
function wayUp(folder: string, start: string): string[] {
  const way: string[] = [];
  for (let one = folder; one !== start && isWithin(start, one); one = dirname(one)) way.push(one);
  return way;
}
