// A submodule is empty in CI, and a link into `node_modules` leads nowhere there. A teammate has both filled, with
// whatever they hold that day, and no audit of the commit sees it.

import { isAbsolute, join, posix } from "node:path";
import type { Placements } from "../activation/plan/placement.js";
import { instructionFiles, ruleTakers } from "../agents/components/rule-places.js";
import { loadedPlaces } from "../agents/loaded-places.js";
import { extensionsFolder, onDemandFolder } from "../agents/table.js";
import { finding } from "../manifest/audit-rules.js";
import { limits } from "../manifest/limits.js";
import { projectFileName } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import { diskPath, scopePath } from "../manifest/scope.js";
import { linksAndSubmodules } from "../platform/checkout.js";
import { lstatIfExists, namesIn } from "../platform/files.js";
import { destinationOf, reachedBy } from "../platform/links.js";
import { isInRepository } from "../platform/work-tree.js";
import { localSources } from "../project/local-sources.js";
import type { ProjectState } from "../project/state.js";
import { unlessUnreadable } from "./unplaced.js";

/** Reports each submodule in an agent's folders, and each link there that leads to something which a clone lacks. */
export async function outsideCommit(project: ProjectState, placements: Placements): Promise<Finding[]> {
  const { scope } = project;
  const roots = project.roots().map(({ path }) => path);
  const { links, submodules } = await linksAndSubmodules(scope.root);
  const places = new Set([
    ...loadedPlaces.map(({ path }) => path),
    ...ruleTakers.flatMap(({ folder }) => folder?.place[0]?.slice("./".length) ?? []),
    ...instructionFiles(scope).map((path) => scopePath(scope, path)),
    extensionsFolder,
    onDemandFolder,
  ]);
  const holders = new Set([...places].flatMap(pathsTo));
  const findings = new Map<string, Finding>();
  const report = (path: string, what: string) =>
    findings.set(
      path,
      finding(
        "outside-commit",
        null,
        path,
        `${path} ${what}, so no audit of a commit sees what agents load from it; install that with skillpm, or commit the files`,
      ),
    );
  const isPinned = (path: string) => pathsTo(path).some((one) => placements.has(one));

  /** Says whether all is well with the link, so that what it leads to must be looked at. */
  function checkLink(path: string): boolean {
    const full = diskPath(scope, path);
    const real = destinationOf(full);
    const there = real === undefined ? undefined : scopePath(scope, real);
    if (there !== undefined && isPinned(there)) return false;
    const submodule = there && pathsTo(there).find((one) => submodules.has(one));
    const isAwaited = there !== undefined && (holders.has(there) || roots.includes(there));
    if (submodule) report(path, `is a link into the submodule ${submodule}`);
    else if (there?.split("/").includes("node_modules") && links.has(path))
      report(path, `is a link to ${there}`);
    else if (real !== undefined && !isInRepository(scope.root, real) && links.has(path))
      report(path, "is a link that leaves the repository");
    else if (reachedBy(full) === undefined && !isAwaited) report(path, "is a link that leads nowhere");
    else return real !== undefined && isInRepository(scope.root, real);
    return false;
  }

  const searched = new Set<string>();
  /** `path` has no link before its last name. Of a folder that only holds an agent's places, nothing else is searched. */
  function search(path: string, levels: number, within?: string): void {
    if (placements.has(path)) return;
    const stats = unlessUnreadable(() => lstatIfExists(diskPath(scope, path)));
    if (submodules.has(path)) return void report(path, "is a submodule");
    if (!stats || (stats.isSymbolicLink() ? !checkLink(path) : !stats.isDirectory())) return;
    const real = reachedBy(diskPath(scope, path));
    if (real === undefined || levels === 0 || searched.has(`${within} ${real}`)) return;
    searched.add(`${within} ${real}`);
    for (const name of unlessUnreadable(() => namesIn(real)) ?? []) {
      const place = within === undefined ? undefined : posix.join(within, name);
      if (name === ".git" || name === "node_modules" || (place !== undefined && !holders.has(place)))
        continue;
      search(scopePath(scope, join(real, name)), levels - 1, place && places.has(place) ? undefined : place);
    }
  }

  // An agent that works in a subfolder loads from there too. A project of its own is for its own audit.
  const starts = new Set(["."]);
  for (const path of [...links, ...submodules]) {
    for (const folder of isAbsolute(path) || path.startsWith("../") ? [] : pathsTo(posix.dirname(path))) {
      if (lstatIfExists(join(scope.root, folder, projectFileName)) && folder !== ".") break;
      const [next = ""] = path.slice(folder.length + 1).split("/");
      if (next.startsWith(".") && holders.has(next)) starts.add(folder);
    }
  }
  for (const folder of starts) search(folder, limits.packageLevels, ".");
  // An empty folder is no difference in a package. A source that is a submodule is hashed whole, or is missing.
  const sources = new Map(
    [...localSources(scope, project.enabled)].map(([real, name]) => [scopePath(scope, real), name]),
  );
  const isLinked = (path: string) => project.enabled.get(sources.get(path) ?? "")?.request?.link === true;
  for (const path of submodules)
    if (!sources.has(path) && (isPinned(path) || pathsTo(path).some(isLinked)))
      report(path, "is a submodule");
  return [...findings.values()];
}

/** Each folder on the way to a path, and then the path. */
function pathsTo(path: string): string[] {
  return path.split("/").map((_name, at, names) => names.slice(0, at + 1).join("/"));
}
