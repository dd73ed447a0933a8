// Takes stock of what an agent would load or run from the repository, and that no pin accounts for.

import { basename, dirname, join, posix, relative } from "node:path";
import { holdsSourceOf } from "../../activation/plan/compare.js";
import type { Placements } from "../../activation/plan/placement.js";
import { otherSkillsFolders } from "../../agents/layout.js";
import { type LoadedPlace, loadedPlaces } from "../../agents/loaded-places.js";
import { extensionsFolder } from "../../agents/table.js";
import { claudePlugin } from "../../manifest/extension/formats.js";
import { limits } from "../../manifest/limits.js";
import { isLitter, projectFileName, stateFolderName } from "../../manifest/names.js";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { diskPath, scopePath, skillsFolders } from "../../manifest/scope.js";
import { byBytes, groupBy } from "../../platform/collections.js";
import { type Context, yieldIfDue } from "../../platform/context.js";
import { linkedFileInCheckout } from "../../platform/disk-traits.js";
import { lstatIfExists, realPathOf } from "../../platform/files.js";
import { examineFile } from "../../platform/hash.js";
import { isWithin, toPosix } from "../../platform/paths.js";
import { findProjects } from "../../project/find-projects.js";
import type { Installed } from "../../project/inspection.js";
import { localSources } from "../../project/local-sources.js";
import type { ProjectState } from "../../project/state.js";
import { straySkills } from "../../project/unmanaged.js";
import { unmanagedEntries } from "./entries.js";
import { markOf, namesBelow, spellingsOf, unmanagedAt } from "./files.js";
import type { Search, Unmanaged } from "./item.js";
import { listable, openRepository, type Repository, reach } from "./repository.js";
import { scriptFinder } from "./scripts.js";

export interface Accounted {
  placements: Placements;
  installed: ReadonlyMap<string, Installed>;
}

const placesByHead = groupBy(loadedPlaces, ({ path }) => path.split("/", 1)[0] ?? "");

/** `skipsRoot` leaves out the project's own folder, for when it is not known what packages placed there. */
export async function takeStock(
  project: ProjectState,
  accounted: Accounted,
  { signal }: Context,
  skipsRoot: boolean,
): Promise<Unmanaged[]> {
  const { scope } = project;
  const { placements } = accounted;
  const repository = await openRepository(scope);
  const scriptsOf = scriptFinder(repository);
  const searchOf = (base: string): Search => ({ repository, base, placements, scriptsOf });
  const isPinnedSource = sourceTest(project, accounted);
  const isAccounted = (path: string) => placements.has(scopePath(scope, path)) || isPinnedSource(path);
  const items: Unmanaged[] = [];
  const skillBases = new Map<string, string>();
  // Links often give several agents, or several folders, one file.
  const searched = new Set<string>();

  for (const base of scope.global ? [] : await basesOf(repository, placements, signal)) {
    await yieldIfDue(signal);
    const search = searchOf(base);
    for (const [place, path] of placesIn(base)) {
      const real = realPathOf(linkedFileInCheckout(path));
      const id = JSON.stringify([real, place.kind, place.isFile ? basename(place.path) : place.only?.source]);
      if (searched.has(id)) continue;
      searched.add(id);
      if (place.kind === "skill") skillBases.set(scopePath(scope, real), base);
      else if ((skipsRoot && base === scope.root) || !isShared(repository, base, path)) continue;
      else
        for (const found of place.isFile ? [real] : membersOf(repository, place, real, isAccounted)) {
          if (isAccounted(found)) continue;
          const isConfig = place.kind === "settings" || (place.kind === "hook" && /\.json$/i.test(found));
          if (isConfig)
            items.push(...unmanagedEntries(search, found, place.isFile ? place.path : found, !place.isFile));
          else items.push(await unmanagedAt(search, place.kind, found, place.path));
        }
    }
  }

  const roots = project.roots();
  const others = new Set([...otherSkillsFolders(scope, roots), ...skillBases.keys()]);
  for (const folder of skillsFolders(roots)) others.delete(folder);
  // A link to an extension's folder gives an agent all of it, with whatever the project has left out.
  const isPlaced = (path: string) => placements.has(path) && posix.dirname(path) !== extensionsFolder;
  const marks = (folder: string) => markOf(folder) !== undefined;
  for (const path of straySkills(scope, roots, project.enabled, isPlaced, [...others], marks)) {
    await yieldIfDue(signal);
    const full = diskPath(scope, path);
    const base = [...ancestorsOf(path)].map((one) => skillBases.get(one)).find(Boolean) ?? scope.root;
    if (skipsRoot && base === scope.root) continue;
    items.push(await unmanagedAt(searchOf(base), markOf(full)?.kind ?? "skill", full, ""));
  }
  return items.toSorted((left, right) => byBytes(left.path, right.path));
}

function* ancestorsOf(path: string): Generator<string> {
  for (let folder = path; posix.dirname(folder) !== folder; folder = posix.dirname(folder)) yield folder;
}

/**
 * The folders in which an agent would find something: the project's, those below it, and those above it in the same
 * repository. A folder with a project file of its own is left to its own audit.
 */
async function basesOf(
  { root, top, files }: Repository,
  placements: Placements,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const nested = await projectsBelow(root, files, signal);
  const bases = new Set([root]);
  const isElsewhere = (folder: string) =>
    placements.has(folder) || folder === stateFolderName || nested.has(join(root, folder));
  for (const path of files.keys()) {
    const names = path.split("/");
    for (const [at, name] of names.entries()) {
      if (at === 0 || !placesByHead.has(name.toLowerCase())) continue;
      const base = names.slice(0, at).join("/");
      if (![...ancestorsOf(base)].some(isElsewhere)) bases.add(join(root, base));
    }
  }
  for (let folder = root; folder !== top; ) {
    folder = dirname(folder);
    if (lstatIfExists(join(folder, projectFileName))) break;
    bases.add(folder);
  }
  return [...bases];
}

/** Only those count that an audit names, or a project file in an odd place would hide all that lies beside it. */
async function projectsBelow(
  root: string,
  files: Repository["files"],
  signal: AbortSignal | undefined,
): Promise<Set<string>> {
  if (![...files.keys()].some((path) => path.endsWith(`/${projectFileName}`))) return new Set();
  const { projects } = await findProjects(root, { signal });
  return new Set(
    projects.flatMap(({ folder, file, problem }) => (file === projectFileName && !problem ? folder : [])),
  );
}

/** A link that leads nowhere is left out, since it has a finding of its own. */
function placesIn(base: string): [LoadedPlace, string][] {
  const known = new Map<string, string[]>();
  function namesOf(folder: string): string[] {
    const names = known.get(folder) ?? namesBelow(folder);
    known.set(folder, names);
    return names;
  }
  return [...new Set(namesOf(base).map((name) => name.toLowerCase()))]
    .flatMap((head) => placesByHead.get(head) ?? [])
    .flatMap((place) =>
      spellingsOf(base, place.path, namesOf).map((path): [LoadedPlace, string] => [place, path]),
    )
    .filter(([{ isFile }, path]) => (isFile ? reach(path) : reach(path)?.isDirectory()));
}

/** One person's settings are no part of the repository for as long as git ignores them. */
function isShared({ has }: Repository, base: string, path: string): boolean {
  if (!/\.local\.json$/i.test(path)) return true;
  const folder = realPathOf(dirname(path));
  return has(join(folder, basename(path))) || !isWithin(base, folder);
}

/** Each file of a folder of prompts, at any depth, or each thing in a folder of plugins, workflows or hooks. */
function membersOf(
  repository: Repository,
  { kind, only }: LoadedPlace,
  start: string,
  isAccounted: (path: string) => boolean,
): string[] {
  const isDeep = kind === "command" || kind === "subagent" || kind === "hook";
  const members: string[] = [];
  const depths = new Map([[start, 0]]);
  for (const [folder, depth] of depths) {
    const names = depth < limits.packageLevels ? listable(folder) : undefined;
    if (!names) members.push(folder);
    for (const name of names ?? []) {
      const path = join(folder, name);
      const stats = reach(path);
      if (/^\.git(keep|ignore|attributes)?$/.test(name) || (isLitter(name) && !repository.tracks(path)))
        continue;
      // A name that is not UTF-8 cannot be opened from here, but an agent might load it.
      if (name.includes("\ufffd")) members.push(path);
      else if (!stats || isAccounted(path)) continue;
      else if (!stats.isDirectory()) members.push(...(only?.test(name) === false ? [] : [path]));
      else if (!isDeep || repository.isOutside(realPathOf(path))) members.push(path);
      else if (!depths.has(realPathOf(path))) depths.set(realPathOf(path), depth + 1);
    }
  }
  return members.filter((path) => !reach(path)?.isDirectory() || listable(path)?.length !== 0);
}

/**
 * Whether a path is a component of an extension whose source is in the repository, and is as it was pinned. Only the
 * places at the top of a source count, since a package's powers do not cover an agent's folder that it happens to hold.
 */
function sourceTest({ scope, enabled }: ProjectState, { installed }: Accounted): (path: string) => boolean {
  const sources = localSources(scope, enabled);
  return (path) => {
    let source = path;
    while (!sources.has(source) && dirname(source) !== source) source = dirname(source);
    const name = sources.get(source) ?? "";
    const { facts, uses = [] } = installed.get(name)?.inspection ?? {};
    const own = toPosix(relative(source, path));
    const isServers = claudePlugin.serverFiles.includes(own) && uses.some(({ power }) => power === "mcp");
    if (!facts?.extension || !(isServers || /^$|^(agents|commands|workflows)\//.test(own))) return false;
    const pinned = (enabled.get(name)?.files ?? []).filter(
      (file) => own === "" || `${file.path}/`.startsWith(`${own}/`),
    );
    return pinned.length > 0 && holdsPinned(path, own, pinned);
  };
}

function holdsPinned(path: string, own: string, files: readonly LockedFile[]): boolean {
  if (reach(path)?.isFile()) return examineFile(path).hash === files[0]?.hash;
  return holdsSourceOf(
    path,
    files.map((file) => ({ ...file, path: own === "" ? file.path : file.path.slice(own.length + 1) })),
  );
}
