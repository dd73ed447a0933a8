import { checkedOutFiles, gitModes, openCheckout } from "./checkout.js";
import { assertDefined, groupBy } from "./collections.js";
import { keepsModes } from "./disk-traits.js";
import { folderTree } from "./folder-tree.js";
import type { EntryType, SharedFacts, Sink, Tree } from "./tree.js";

interface Options {
  /** Files that are left out of the entries, but that can be read. */
  litter?: readonly string[];
  /** Whether to spell names as a commit from here would. Otherwise they are always composed. */
  spellsAsGit?: boolean;
  signal?: AbortSignal | undefined;
}

/**
 * A folder in which somebody works, as every system shall see it: names are in one Unicode form, a link that git wrote
 * as text is a link, and `working` tells how the files themselves differ from a teammate's.
 */
export async function workingFolderTree(
  folder: string,
  found: ReadonlyMap<string, EntryType>,
  { litter = [], spellsAsGit = false, signal }: Options,
): Promise<Tree> {
  const checkout = await openCheckout(folder);
  const composes = !spellsAsGit || !checkout || checkout.composesNames;
  const onDisk = folderTree(folder, composes ? composed(found) : found, signal);
  const entries = new Map(onDisk.entries);
  if (checkout && !checkout.seesLinks) {
    for (const [path, { entry }] of (await checkedOutFiles(checkout, [""])) ?? [])
      if (entry?.mode === gitModes.link && entries.get(path) === "file") entries.set(path, "link");
  }

  async function shared(paths: readonly string[]): Promise<SharedFacts[]> {
    const files = checkout && (await checkedOutFiles(checkout, paths, { lineEnds: true }));
    const facts = await onDisk.describe(paths);
    return paths.map((path, at) => {
      const { entry, lineEnds } = files?.get(path.normalize()) ?? {};
      const ownBit = keepsModes ? assertDefined(facts[at]).executable : undefined;
      return {
        executable: entry && !checkout?.seesModes ? entry.mode === gitModes["755"] : ownBit,
        lineEnds: checkout && !files ? "unknown" : lineEnds,
        isTracked: entry !== undefined,
      };
    });
  }

  return {
    entries,
    describe: (paths) => onDisk.describe(paths),
    read: (paths, open) =>
      onDisk.read(paths, (at) =>
        composes && entries.get(assertDefined(paths[at])) === "link" ? composing(open(at)) : open(at),
      ),
    working: { litter: litter.map((path) => path.normalize()), shared },
  };
}

/** Two names that differ only in their form stay as they are, so that the path rules refuse them. */
function composed(entries: ReadonlyMap<string, EntryType>): Map<string, EntryType> {
  return new Map(
    [...groupBy(entries, ([path]) => path.normalize())].flatMap(([path, twins]) =>
      twins.length === 1 ? [[path, twins[0][1]] as const] : twins,
    ),
  );
}

/** A link's target arrives in one chunk. */
function composing(sink: Sink): Sink {
  return { write: (chunk) => sink.write(Buffer.from(chunk.toString().normalize())), end: () => sink.end() };
}
