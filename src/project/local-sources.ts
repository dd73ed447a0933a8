// A source can be a folder of the project, even one that an agent reads. skillpm must then neither replace the
// source, nor take its own output for a part of it.

import { dirname, join, relative } from "node:path";
import type { Disk } from "../activation/plan/plan.js";
import { componentPlaces } from "../agents/components/targets.js";
import { sourceFolderOf } from "../install/sources/folder.js";
import type { SourceContext } from "../install/sources/source.js";
import { ownFileNames, patchFolderName } from "../manifest/names.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import { lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { spelledOnDisk } from "../platform/disk-traits.js";
import { lstatIfExists, realPathOf } from "../platform/files.js";
import { isWithin, toPosix } from "../platform/paths.js";
import type { Project } from "./project.js";
import type { ProjectState } from "./state.js";

/** The real folder of each package that comes from a folder, with that package's name. */
export function localSources(scope: Scope, ...pinSets: Pins[]): Map<string, string> {
  const sources = new Map<string, string>();
  const seen = new Set<string>();
  const homes = new Map<string, string>();
  for (const pins of pinSets) {
    for (const [name, { source }] of pins) {
      if (source.type !== "folder" || seen.has(`${source.url}\0${source.path}`)) continue;
      seen.add(`${source.url}\0${source.path}`);
      const home = homes.get(source.url) ?? sourceFolderOf(scope, source.url);
      homes.set(source.url, home);
      sources.set(realPathOf(spelledOnDisk(join(home, source.path))), name);
    }
  }
  return sources;
}

/** Gives the planner's test for a path that is one of these sources, or holds one. */
export function sourceFinder(scope: Scope, sources: ReadonlyMap<string, string>): Disk["sourceAt"] {
  const holders = new Map<string, string>();
  for (const [source, name] of sources) {
    for (let folder = source; !holders.has(folder); folder = dirname(folder)) holders.set(folder, name);
  }
  return (path) => {
    if (sources.size === 0) return undefined;
    const full = diskPath(scope, path);
    const feeds = sources.get(full) ?? holders.get(full);
    return feeds === undefined || !lstatIfExists(full) ? undefined : { feeds, isAtPath: sources.has(full) };
  };
}

/** The context for reading sources. `placed` is left out by a caller that believes nothing in the state folder. */
export function sourceContext(
  context: Context,
  { scope, places, pins, placed }: ProjectState & Partial<Pick<Project, "placed">>,
): SourceContext {
  const outputs = lazy(() => {
    const paths = [...ownFileNames, patchFolderName, ...places().keys(), ...(placed?.().keys() ?? [])];
    const all = new Set(paths.map((path) => diskPath(scope, path)));
    // An agent's config is no part of a `.codex` tree that lies there, since it gains other packages' entries.
    for (const config of componentPlaces(scope).configs.keys())
      if (dirname(config) !== scope.root) all.add(config);
    // A skill that was installed where it lies is still a source.
    for (const source of localSources(scope, pins).keys()) all.delete(source);
    return all;
  });
  return { ...context, scope, outputs };
}

/** A scope path as a source on the command line, which starts from the current folder. */
export function typedFolder(scope: Scope, path: string): string {
  const full = diskPath(scope, path);
  return isWithin(scope.cwd, full) ? `./${toPosix(relative(scope.cwd, full))}` : toPosix(full);
}
