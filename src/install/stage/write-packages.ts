import { posix } from "node:path";
import { digestOf, sortedFiles } from "../../manifest/digest.js";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { skillFileName } from "../../manifest/names.js";
import type { LockedFile, Pin } from "../../manifest/schemas/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import { inside } from "../../platform/paths.js";
import { tarWriter } from "../../platform/tar-writer.js";
import type { Source, StagingContext } from "../sources/source.js";
import type { TreeIndex } from "../sources/tree-index.js";
import { listPackageFiles } from "./file-list.js";
import type { HiddenTextScans } from "./hidden-text.js";
import { knownFiles, portableFiles, signedFiles } from "./portable.js";
import { writeFiles } from "./write.js";

interface Destination {
  /** A new folder for each package. */
  folders: readonly string[];
  wantsArchive: StagingContext["wantsArchive"];
  scans?: HiddenTextScans;
}

/** A package's folder in a source. */
export interface PackageAt {
  name: string;
  path: string;
  /** Its pin so far, if it has one. */
  previous?: Pin | undefined;
  /** Whether the files of that pin are wanted, and not what the source has now. */
  restores?: boolean;
  /** Whether files that git ignores are left out though that pin has them. An update keeps them, as a build's output. */
  dropsIgnored?: boolean;
  /** Agents see all of a live link's folder, so nothing is left out of one. */
  request?: Pin["request"];
}

export interface WrittenPackage {
  files: LockedFile[];
  submodules: string[];
  /** The files of a folder in the repository that git ignores. Most are left out of `files`. */
  ignored: ReadonlySet<string>;
  /** For a live link: the files that git ignores, which agents see all the same. Their paths are from the source's root. */
  besides: string[];
  sizes: { path: string; size: number }[];
  archive: string | undefined;
}

/**
 * Reads packages out of a source in one download and one stream. Each byte is read once, and on its way it is
 * hashed, scanned, written to its folder and added to its archive. Without a destination it is only hashed.
 */
export async function writePackages(
  source: Source,
  packages: readonly PackageAt[],
  { folders, wantsArchive, scans }: Destination = { folders: [], wantsArchive: undefined },
): Promise<WrittenPackage[]> {
  const index = await source.index(packages.map(({ path }) => path));
  const found = [];
  for (const one of packages) {
    const unshared = one.request?.link ? await unsharedIn(source, index, one.path) : undefined;
    found.push({ ...one, unshared, ...(await listPackageFiles(index, one.path, one.name, unshared)) });
  }
  const byGit = await source.ignored?.(found.flatMap(({ files }) => files.map(({ from }) => from)));
  const lists = [];
  for (const {
    name,
    previous: pin,
    restores = false,
    dropsIgnored,
    unshared,
    files,
    litter,
    submodules,
  } of found) {
    const previous = index.tree.working && pin && knownFiles(pin.files);
    const expected = restores ? previous : index.tree.working && (await signedFiles(index.tree, files));
    const ignored = new Set(files.flatMap(({ path, from }) => (byGit?.has(from) && !unshared ? path : [])));
    // A package that git ignores as a whole is not meant for a commit, and stays whole.
    const staysWhole = ignored.size === files.length || ignored.has(skillFileName);
    const stays = (path: string) => expected?.has(path) || (!dropsIgnored && previous?.has(path.normalize()));
    const kept = files.filter(({ path }) => staysWhole || !ignored.has(path) || stays(path));
    kept.push(...litter.filter((file) => expected?.has(file.path)));
    const besides = [...(unshared ?? [])].filter((from) => index.tree.entries.get(from) === "file");
    lists.push({ name, files: kept, ignored, besides, submodules, expected, previous, isPinned: restores });
  }
  const described = await portableFiles(index.tree, lists);
  const written: WrittenPackage[] = [];
  // Sizes are checked before a byte is written.
  const copies = lists.flatMap(({ name, submodules, ignored, besides }, at) => {
    const folder = folders[at];
    const into: WrittenPackage = { files: [], submodules, ignored, besides, sizes: [], archive: undefined };
    const own = assertDefined(described[at]).map((file) => ({
      ...file,
      to: folder && inside(folder, file.path),
      folder,
      into,
    }));
    if (own.reduce((total, { size }) => total + size, 0) > limits.packageBytes)
      throw overLimit(`The package ${name}`, inMebibytes(limits.packageBytes));
    written.push(Object.assign(into, { sizes: own }));
    return own;
  });

  const tar = wantsArchive && tarWriter(new Date(0));
  try {
    await writeFiles(index.tree, copies, (at) => {
      const copy = assertDefined(copies[at]);
      const { path, mode, folder, into } = copy;
      if (into.files.length === 0) tar?.begin(`${folder}.tar`);
      const entry = tar?.add(copy);
      const scan = scans?.scan(path);
      return {
        write(chunk) {
          entry?.write(chunk);
          scan?.write(chunk);
        },
        end(hash) {
          scan?.end(hash);
          entry?.end();
          if (into.files.push({ path, hash, mode }) < into.sizes.length) return;
          into.files = sortedFiles(into.files);
          if (!wantsArchive?.(digestOf(into.files))) return tar?.abandon();
          tar?.finish();
          into.archive = `${folder}.tar`;
        },
      };
    });
  } finally {
    tar?.abandon();
  }
  return written;
}

/**
 * What git ignores in the folder of a live link, unless that is the whole package. An approval must hold in every clone,
 * so these are no part of its bytes. They are not even listed: a `.venv` has many files, and links that lead anywhere.
 */
async function unsharedIn(source: Source, index: TreeIndex, folder: string): Promise<ReadonlySet<string>> {
  const all = index.under(folder);
  const ignored = (await source.ignored?.(all)) ?? new Set<string>();
  return ignored.size === all.length || ignored.has(posix.join(folder, skillFileName)) ? new Set() : ignored;
}
