import { existsSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { stateFolderName } from "../manifest/names.js";
import { diskPath, type PackageRoot, type Scope, scopePath, skillsFolders } from "../manifest/scope.js";
import { assertDefined, groupBy } from "../platform/collections.js";
import { realFolderInCheckout, textLinkAt } from "../platform/disk-traits.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists, namesIn, realPathOf } from "../platform/files.js";
import { isWithin, toPosix } from "../platform/paths.js";
import { inScope, locate, skillsFolderOf } from "./places.js";
import {
  type Agent,
  agents,
  developersFolders,
  extensionsFolder,
  onDemandFolder,
  sharedFolder,
  sharedUserFolder,
} from "./table.js";

/**
 * The folders that the chosen agents read, merged by real path. The first holds the real skill folders. The folders of
 * the `first` agents stay as they would be without the others.
 */
export function layoutOf(
  scope: Scope,
  chosen: readonly Agent[],
  copy: boolean,
  first: readonly Agent[] = [],
): PackageRoot[] {
  const roots = groupBy(new Set([...foldersOf(scope, first), ...foldersOf(scope, chosen)]), (folder) =>
    realFolderInCheckout(folder),
  );
  const paths = [...roots.keys()];
  return [...roots].map(([path, via], index) => {
    const problem = rootProblem(scope, path, paths);
    if (problem) {
      const message = `The skills folder ${scopePath(scope, via[0])} ${problem}.`;
      throw new SkillpmError(
        "unsafe-path",
        message,
        "Make it a plain folder, or a link to a folder of its own.",
      );
    }
    return {
      kind: "skill",
      path: scopePath(scope, path),
      via: via.map((folder) => scopePath(scope, folder)),
      toReal: index === 0 ? undefined : toPosix(relative(path, assertDefined(paths[0]))),
      links: index > 0 && !copy,
    };
  });
}

function foldersOf(scope: Scope, chosen: readonly Agent[]): string[] {
  const usesShared = chosen.some(({ project }) => project === sharedFolder);
  const folders = chosen
    .filter(({ readsShared }) => !(usesShared && readsShared))
    .map((agent) => assertDefined(skillsFolderOf(agent, scope)));
  return usesShared ? [sharedFolderOf(scope), ...folders] : folders;
}

/** Whether a project's skills folders hold a link to a package, real or as text, as a checkout does that commits them. */
export function holdsPackageLinks(scope: Scope): boolean {
  const folders = [...new Set([...agents.map(({ project }) => project), ...developersFolders])].map(
    (folder) => join(scope.root, folder),
  );
  const unread = [unreadFolderOf(scope, "extension"), unreadFolderOf(scope, "on-demand")];
  const workflows = join(scope.root, ".codex", "workflows");
  return [...folders, workflows].some((folder) =>
    (lstatIfExists(folder)?.isDirectory() ? namesIn(folder) : []).some((name) => {
      const path = join(folder, name);
      const target = lstatIfExists(path)?.isSymbolicLink() ? readlinkSync(path) : textLinkAt(path);
      if (target === undefined || isAbsolute(target)) return false;
      const reached = resolve(folder, target);
      const home = dirname(reached);
      return (
        unread.some((one) => isWithin(one, reached)) ||
        folders.some((one) => one !== folder && realFolderInCheckout(one) === home)
      );
    }),
  );
}

/** The folders that hold packages and that no agent reads. */
const unreadFolders = { "on-demand": onDemandFolder, extension: extensionsFolder };
type UnreadKind = keyof typeof unreadFolders;

/** The folder that holds the skills on demand, or the extensions' whole trees. */
export function unreadRootOf(scope: Scope, kind: UnreadKind, earlier: readonly PackageRoot[]): PackageRoot {
  const via = unreadFolderOf(scope, kind);
  const path = realPathOf(via);
  const others = earlier.map((root) => diskPath(scope, root.path));
  const problem = others.includes(path) ? "leads to a skills folder" : rootProblem(scope, path, others);
  if (problem)
    throw new SkillpmError("unsafe-path", `${scopePath(scope, via)} ${problem}.`, "Make it a plain folder.");
  return {
    kind,
    path: scopePath(scope, path),
    via: [scopePath(scope, via)],
    toReal: undefined,
    links: false,
  };
}

export function unreadFolderOf(scope: Scope, kind: UnreadKind): string {
  return inScope(unreadFolders[kind], scope);
}

/** Whether an agent, chosen or not, reads one of these roots. */
export function isServed(scope: Scope, agent: Agent, roots: readonly PackageRoot[]): boolean {
  return roots.some(({ path }) => isServedFrom(scope, agent, diskPath(scope, path)));
}

/** Whether an agent gets its skills from this real folder. */
export function isServedFrom(scope: Scope, agent: Agent, real: string): boolean {
  const read = [
    assertDefined(skillsFolderOf(agent, scope)),
    ...(agent.readsShared ? [sharedFolderOf(scope)] : []),
  ];
  return read.some((folder) => scopePath(scope, realFolderInCheckout(folder)) === scopePath(scope, real));
}

/**
 * The project's other skills folders, which an agent reads whether or not it is chosen. One such as `skills`
 * is left out, since it is mostly where a repository keeps its sources. The folder for skills on demand counts,
 * because suggestions lead a model there.
 */
export function otherSkillsFolders(scope: Scope, roots: readonly PackageRoot[]): string[] {
  if (scope.global) return [];
  const folders = [...developersFolders, onDemandFolder]
    .filter((folder) => existsSync(join(scope.root, folder)))
    .map((folder) => scopePath(scope, realPathOf(join(scope.root, folder))));
  return [...new Set(folders)].filter((folder) => !skillsFolders(roots).includes(folder)).toSorted();
}

function sharedFolderOf(scope: Scope): string {
  return scope.global ? assertDefined(locate(sharedUserFolder, scope)) : join(scope.root, sharedFolder);
}

/** Whether this real folder holds extensions or skills on demand, or some agent, chosen or not, reads skills from it. */
export function isPackageRoot(scope: Scope, path: string): boolean {
  const isRead = agents.some((agent) => {
    const folder = skillsFolderOf(agent, scope);
    return folder !== undefined && realFolderInCheckout(folder) === path;
  });
  const isUnread = (["extension", "on-demand"] as const).some(
    (kind) => realPathOf(unreadFolderOf(scope, kind)) === path,
  );
  return (isRead || isUnread) && rootProblem(scope, path, []) === undefined;
}

/** Links among the agents' folders come with the repository, so they may be hostile. */
function rootProblem(scope: Scope, path: string, others: readonly string[]): string | undefined {
  const leads = `leads to ${scopePath(scope, path)}`;
  if (isWithin(path, scope.root)) return `${leads}, which holds the project`;
  if (isReserved(scope, path)) return `${leads}, where skillpm may not put skills`;
  if (others.some((other) => other !== path && isWithin(other, path)))
    return `${leads}, inside another skills folder`;
  if (lstatIfExists(path)?.isDirectory() === false) {
    return "is a file (git writes links as files where core.symlinks is false)";
  }
  return undefined;
}

export function isReserved(scope: Scope, path: string): boolean {
  const segments = scopePath(scope, path).toLowerCase().split("/");
  return segments.includes(".git") || segments.includes(stateFolderName);
}
