import { groupBy } from "../../platform/collections.js";
import { type CachedRepository, inCache } from "../sources/git/cache.js";
import { DamagedObjects } from "../sources/git/objects.js";
import { fetchHistory } from "../sources/git/refs.js";
import { openGitTree } from "../sources/git/tree.js";
import { indexTree } from "../sources/tree-index.js";
import { hasContentHash } from "./content-hash.js";

interface Sought {
  path: string;
  /** A hash of the folder's content, or its git id. */
  hash: string;
}

interface Version<T> {
  sought: T;
  commit: string;
  tree: string;
}

/** How many versions of each folder share one download. */
const versionsAtOnce = 16;

/**
 * Finds the newest commit at which each folder had its recorded hash. It tries the tip, then the tip's history, and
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
      folders.map((sought) => ({ sought, commit: tip })),
    ),
    found,
  );
  const rest = folders.filter((sought) => !found.has(sought));
  if (rest.length === 0) return found;

  await fetchHistory(repository);
  const changes: Omit<Version<T>, "tree">[] = [];
  for (const sought of rest) {
    for (const starts of [[tip], ["--glob=refs/skillpm-history/*", `^${tip}`]]) {
      const commits = await ask(repository, [
        "rev-list",
        "--full-history",
        "--date-order",
        ...starts,
        "--",
        `:(literal)${sought.path}`,
      ]);
      for (const commit of commits) changes.push({ sought, commit });
    }
  }
  const queues = [
    ...groupBy(
      await versionsAt(repository, changes),
      ({ sought }) => `${sought.path}\0${sought.hash}`,
    ).values(),
  ];
  for (let start = 0; ; start += versionsAtOnce) {
    const batch = queues
      .flatMap((queue) => queue.slice(start, start + versionsAtOnce))
      .filter(({ sought }) => !found.has(sought));
    if (batch.length === 0) return found;
    await check(repository, batch, found);
  }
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
  const isId = ({ sought }: Version<T>) => sought.hash.length === 40;
  const trees = new Set(versions.filter((version) => !isId(version)).map(({ tree }) => tree));
  // The versions are made the folders of one new tree, so that a single download fetches them all.
  const [all = ""] = await ask(
    repository,
    ["mktree", "--missing"],
    [...trees].map((tree) => `040000 tree ${tree}\t${tree}`),
  );
  const index = indexTree(await openGitTree(repository, all));
  await index.tree.describe([...index.tree.entries].flatMap(([path, type]) => (type === "file" ? path : [])));
  for (const version of versions) {
    const { sought, commit, tree } = version;
    if (found.has(sought)) continue;
    const matches = isId(version)
      ? [tree, commit].includes(sought.hash)
      : await hasContentHash(index, tree, sought.hash, sought.path === ".");
    if (matches) found.set(sought, commit);
  }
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
