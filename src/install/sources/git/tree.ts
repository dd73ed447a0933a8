import { assertDefined } from "../../../platform/collections.js";
import type { EntryType, Tree } from "../../../platform/tree.js";
import { type CachedRepository, fetchFrom, inCache, unavailable } from "./cache.js";
import { DamagedObjects, objectSplitter } from "./objects.js";
import { fetchHistory, unknownToServer } from "./refs.js";

/**
 * A commit's files, read from git's objects. There is no checkout, so no attribute, filter or line-end setting
 * can change a byte. Blobs are downloaded when they are first asked for, in one fetch for each batch.
 */
export async function openGitTree(repository: CachedRepository, commit: string): Promise<Tree> {
  const listing = await inCache(repository, ["ls-tree", "-r", "-z", "--full-tree", commit]);
  if (listing.failure) throw new DamagedObjects(listing.failure);
  const { entries, blobs } = parseListing(listing.stdout);
  const sizes = new Map<string, number>();
  const idsOf = (paths: readonly string[]) => paths.map((path) => assertDefined(blobs.get(path)).id);

  /** Records the sizes of the blobs that the cache has, and gives the ids of those that it lacks. */
  async function measure(ids: string[]): Promise<string[]> {
    if (ids.length === 0) return [];
    // Git searches its whole cache again for each object that it lacks, so for many it is quicker to list all.
    const args = ["cat-file", "--batch-check", "--buffer"];
    const { stdout, failure } = await (ids.length > 500
      ? inCache(repository, [...args, "--batch-all-objects", "--unordered"])
      : inCache(repository, args, { input: lines(ids) }));
    if (failure) throw new DamagedObjects(failure);
    for (const [, id = "", size] of stdout.matchAll(/^(\w+) blob (\d+)$/gm)) sizes.set(id, Number(size));
    return ids.filter((id) => !sizes.has(id));
  }

  async function download(ids: string[]): Promise<void> {
    const unknown = [...new Set(ids.filter((id) => !sizes.has(id)))];
    const missing = repository.hasNoBlobs ? unknown : await measure(unknown);
    if (missing.length === 0) return;
    repository.hasNoBlobs = false;
    const failure = await fetchFrom(repository, { blobs: missing });
    let absent = await measure(missing);
    if (absent.length > 0 && unknownToServer.test(failure ?? "")) {
      // Some servers leave blobs out, but send only what a branch or tag names. If the commit is not such a tip, it
      // comes with the whole history. Deepening skips the files of what was shallow, so that may take two fetches.
      const wholeHistory = () => fetchHistory(repository, true);
      const tip = () => fetchFrom(repository, { refspecs: [commit], depth: 1, withBlobs: true });
      for (const fetchWhole of [tip, wholeHistory, wholeHistory]) {
        await fetchWhole();
        absent = await measure(absent);
        if (absent.length === 0) break;
      }
    }
    // A server that cannot filter has sent every blob with the commit, and may refuse to send one by its id.
    if (absent.length > 0 && failure) throw unavailable(repository, failure);
    if (absent.length > 0) throw new DamagedObjects(`${absent[0]} did not arrive`);
  }

  return {
    entries,
    expect: (paths) => download(idsOf(paths.filter((path) => entries.get(path) !== "submodule"))),
    async describe(paths) {
      await download(idsOf(paths));
      return paths.map((path) => {
        const { id, executable } = assertDefined(blobs.get(path));
        return { size: assertDefined(sizes.get(id)), executable };
      });
    },
    async read(paths, open) {
      if (paths.length === 0) return;
      const ids = idsOf(paths);
      await download(ids);
      const splitter = objectSplitter(open);
      const { failure } = await inCache(repository, ["cat-file", "--batch", "--buffer"], {
        input: lines(ids),
        onStdout: (chunk) => splitter.write(chunk),
      });
      if (failure || splitter.count() !== ids.length)
        throw new DamagedObjects(failure ?? "objects are missing");
    },
  };
}

/** Reads the output of `git ls-tree -r -z`. */
export function parseListing(listing: string) {
  const entries = new Map<string, EntryType>();
  const blobs = new Map<string, { id: string; executable: boolean }>();
  for (const line of listing.split("\0").slice(0, -1)) {
    const tab = line.indexOf("\t");
    const [mode, , id = ""] = line.slice(0, tab).split(" ");
    const path = line.slice(tab + 1);
    const type = mode === "120000" ? "link" : mode === "160000" ? "submodule" : "file";
    // Only a crafted tree lists a path twice, and tools disagree on which one counts.
    entries.set(path, entries.has(path) ? "special" : type);
    blobs.set(path, { id, executable: mode === "100755" });
  }
  return { entries, blobs };
}

function lines(ids: readonly string[]): string {
  return `${ids.join("\n")}\n`;
}
