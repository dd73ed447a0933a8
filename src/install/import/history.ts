import { groupBy } from "../../platform/collections.js";
import { type CachedRepository, inCache } from "../sources/git/cache.js";
import { DamagedObjects } from "../sources/git/objects.js";
import { fetchHistory } from "../sources/git/refs.js";
import { openGitTree } from "../sources/git/tree.js";
import { indexTree } from "../sources/tree-index.js";
import type { Content } from "./record.js";

interface Sought {
  path: string;
  content: Content;
  /** A commit in the cache that is tried before any other. */
  likely?: string | undefined;
  /** The paths outside the folder that its links lead to. */
  linked?: readonly string[];
}

interface Version<T> {
  sought: T;
  commit: string;
  tree: string;
}

/** How many versions of each folder share the first download, and any later one. Most searches end early. */
const versionsAtOnce = { first: 16, most: 256 };

/**
 * Finds the newest commit at which each folder had its content. It tries the likely commit, the tip, the tip's history, and
 * then every other branch.
 */
export async function findCommits<T extends Sought>(
  repository: CachedRepository,
  tip: string,
  folders: readonly T[],
): Promise<Map<T, string>> {
  const found = new Map<T, string>();
  await check(
    repository,
    await versionsAt(
      repository,
      folders.flatMap((sought) =>
        [...new Set([sought.likely ?? tip, tip])].map((commit) => ({ sought, commit })),
      ),
    ),
    found,
  );
  const rest = folders.filter((sought) => !found.has(sought));
  if (rest.length === 0) return found;

  await fetchHistory(repository);
  const queues: Version<T>[][] = [];
  for (const sought of rest) {
    const changes: Omit<Version<T>, "tree">[] = [];
    for (const starts of [[tip], ["--glob=refs/skillpm-history/*", `^${tip}`]]) {
      const commits = await ask(repository, [
        "rev-list",
        "--full-history",
        "--date-order",
        ...starts,
        "--",
        ...[sought.path, ...(sought.linked ?? [])].map((path) => `:(literal)${path}`),
      ]);
      for (const commit of commits) changes.push({ sought, commit });
    }
    const versions = await versionsAt(repository, changes);
    // Merges repeat a folder's earlier versions, and each is compared only once.
    const alike = groupBy(versions, ({ commit, tree }) => (needsCommit(sought) ? commit : tree));
    queues.push([...alike.values()].map(([newest]) => newest));
  }
  for (let size = versionsAtOnce.first; ; size = Math.min(2 * size, versionsAtOnce.most)) {
    const batch = queues.flatMap((queue) => queue.splice(0, size)).filter(({ sought }) => !found.has(sought));
    if (batch.length === 0) return found;
    await check(repository, batch, found);
  }
}

/** Whether a folder's tree is not enough to tell: its links lead out of it, or the recorded id may be a commit's. */
function needsCommit({ linked = [], content }: Sought): boolean {
  return linked.length > 0 || content.gitId !== undefined;
}

/** Looks up each folder's git tree id at its commit. A commit that lacks the folder is left out. */
async function versionsAt<T extends Sought>(
  repository: CachedRepository,
  places: readonly Omit<Version<T>, "tree">[],
): Promise<Version<T>[]> {
  const names = places.map(
    ({ sought, commit }) => `${commit}:${sought.path === "." ? "" : sought.path.replaceAll("\n", "")}`,
  );
  const lines = await ask(repository, ["cat-file", "--batch-check=%(objecttype) %(objectname)"], names);
  return places.flatMap((place, at) => {
    const tree = /^tree (\w+)$/.exec(lines[at] ?? "")?.[1];
    return tree === undefined ? [] : { ...place, tree };
  });
}

async function check<T extends Sought>(
  repository: CachedRepository,
  versions: readonly Version<T>[],
  found: Map<T, string>,
): Promise<void> {
  const trees = new Set(
    versions.flatMap(({ sought, tree }) => (sought.content.gitId === undefined ? tree : [])),
  );
  // The versions are made the folders of one new tree, so that a single download fetches them all.
  const [all = ""] = await ask(
    repository,
    ["mktree", "--missing"],
    [...trees].map((tree) => `040000 tree ${tree}\t${tree}`),
  );
  const index = indexTree(await openGitTree(repository, all));
  await index.tree.describe([...index.tree.entries].flatMap(([path, type]) => (type === "file" ? path : [])));
  const matches = async ({ sought: { path, content, linked }, commit, tree }: Version<T>) => {
    if (content.gitId !== undefined) return [tree, commit].includes(content.gitId);
    if (!linked?.length) return content.isIn(index, tree, path === ".");
    return content.isIn(indexTree(await openGitTree(repository, commit)), path, false);
  };
  for (const version of versions)
    if (!found.has(version.sought) && (await matches(version))) found.set(version.sought, version.commit);
}

async function ask(
  repository: CachedRepository,
  args: string[],
  lines: readonly string[] = [],
): Promise<string[]> {
  const { stdout, failure } = await inCache(repository, args, {
    input: lines.map((line) => `${line}\n`).join(""),
  });
  if (failure) throw new DamagedObjects(failure);
  return stdout.split("\n").slice(0, -1);
}
