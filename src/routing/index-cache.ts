// Keeps each scope's index in the user's cache, so that a call need not read and tokenize every skill again. The cache
// only saves time: whatever goes wrong with it, the entries are read from the disk.

import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cachesToRead, canWriteIn, isOwn, spareCacheFolder } from "../platform/cache.js";
import { explain, rethrowUnlessUserError } from "../platform/errors.js";
import { lstatIfExists, makeFolder, namesIn, withFile, writeFile } from "../platform/files.js";
import { sha256 } from "../platform/hash.js";
import { cacheFolder } from "../platform/paths.js";
import { lastChangeOf } from "../platform/stamp.js";
import { decodeLibrary, encodeLibrary, type Library } from "./index-file.js";
import { createWatch, proofOf, stillHolds, type Watch } from "./read/watch.js";

const folderName = "routing";
/** Only this many files are kept, the newest. That also clears away the drafts of calls that were killed. */
const mostFiles = 32;

/**
 * The stored library for `key` if none of its files has changed, with the `wanted` tokens or else with all. Otherwise
 * it calls `read`, and stores the result.
 */
export async function cachedLibrary(
  key: unknown,
  wanted: readonly string[] | undefined,
  read: (watch: Watch) => Promise<Library>,
): Promise<Library> {
  const name = sha256(JSON.stringify(key));
  for (const cache of cachesToRead()) {
    const stored = unlessFailing(() => load(join(cache, folderName, name), wanted));
    if (stored) return stored;
  }
  const draft = unlessFailing(() => startDraft(name));
  try {
    const watch = createWatch();
    const library = await read(watch);
    unlessFailing(() => {
      const proof = draft && library.index.entries.length > 0 && proofOf(watch, draft.since);
      if (!proof) return;
      writeFile(draft.file, encodeLibrary(library, proof), 0o600);
      // A rival call sees the old file or the new one. After a power cut, the checksum finds one that is cut short.
      renameSync(draft.file, join(draft.folder, name));
      prune(draft.folder);
    });
    return library;
  } finally {
    if (draft) unlessFailing(() => rmSync(draft.file, { force: true }));
  }
}

function load(file: string, wanted: readonly string[] | undefined): Library | undefined {
  // The index says which files a briefing reads, so another user's is not believed.
  if (!lstatIfExists(file)?.isFile() || !isOwn(file)) return undefined;
  const stored = withFile(file, (descriptor, { size }) => decodeLibrary(descriptor, size, wanted));
  return stored && stillHolds(stored.proof) ? stored : undefined;
}

/** The draft is made before anything is read, because its time tells which edits came later. */
function startDraft(name: string) {
  const usual = join(cacheFolder(), folderName);
  const folder = canWriteIn(usual) ? usual : join(spareCacheFolder(), folderName);
  const file = join(folder, `${name}.${process.pid}-${Math.random().toString(36).slice(2)}`);
  makeFolder(folder);
  writeFile(file, "", 0o600);
  return { folder, file, since: lastChangeOf(file) };
}

function prune(folder: string): void {
  const newestFirst = namesIn(folder)
    .map((name) => ({ file: join(folder, name), time: lstatIfExists(join(folder, name))?.mtimeMs ?? 0 }))
    .toSorted((left, right) => right.time - left.time);
  for (const { file } of newestFirst.slice(mostFiles)) rmSync(file, { force: true });
}

function unlessFailing<T>(useCache: () => T): T | undefined {
  try {
    return useCache();
  } catch (error) {
    rethrowUnlessUserError(explain(error));
    return undefined;
  }
}
