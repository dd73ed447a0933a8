// One commit gives different folders on different systems. This works out the files that a folder stands for, so that
// all of them give one digest. Whatever is staged is hashed afterwards, so a wrong guess here can only fail.

import { limits } from "../../manifest/limits.js";
import { signatureFileName } from "../../manifest/names.js";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import { hasCode } from "../../platform/errors.js";
import { removeTree } from "../../platform/files.js";
import { folderTree } from "../../platform/folder-tree.js";
import { type Forms, formsReader, type LineEnds, lineEndsGiving } from "../../platform/line-ends.js";
import { inside } from "../../platform/paths.js";
import { readHead, type SharedFacts, type Tree } from "../../platform/tree.js";
import type { PackageFile } from "./file-list.js";
import { writeFiles, writeKnownFiles } from "./write.js";

/** Files whose names and hashes are known, each by its composed path. A signature has no modes. */
export type KnownFiles = ReadonlyMap<string, Pick<LockedFile, "path" | "hash"> & Partial<LockedFile>>;

export interface WantedFiles {
  files: readonly PackageFile[];
  /** What a pin or a signature says that they are. A file is given so if it differs only as checkouts do. */
  expected: KnownFiles | undefined;
  /** Whether `expected` is a pin, which leaves nothing to ask of git. */
  isPinned?: boolean;
  /** The package's pin so far, which stands in for what neither the disk nor git can tell. */
  previous?: KnownFiles | undefined;
}

/** A file as it shall be written. */
export interface PortableFile extends PackageFile {
  size: number;
  mode: LockedFile["mode"];
  /** Set if its bytes must be converted. */
  lineEnds?: LineEnds | undefined;
}

export function knownFiles(files: readonly (Pick<LockedFile, "path" | "hash"> | LockedFile)[]): KnownFiles {
  return new Map(files.map((file) => [file.path.normalize(), file]));
}

/** What the package's signature lists. Its signer is checked later, and so is a signature that cannot be read. */
export async function signedFiles(
  tree: Tree,
  files: readonly PackageFile[],
): Promise<KnownFiles | undefined> {
  const signature = files.find(({ path }) => path === signatureFileName);
  if (!signature) return undefined;
  const { readOms } = await import("../../provenance/signatures/oms.js");
  try {
    return knownFiles(readOms(await readHead(tree, signature.from, limits.signatureBytes + 1)).files);
  } catch (error) {
    if (hasCode(error, "invalid-file")) return undefined;
    throw error;
  }
}

/**
 * Describes each package's files. Only a working folder's can differ from what the tree holds. With `keepsUntracked`,
 * a file that git has yet to add keeps its line ends.
 */
export async function portableFiles(
  tree: Tree,
  packages: readonly WantedFiles[],
  { keepsUntracked = false } = {},
): Promise<PortableFile[][]> {
  const pathsOf = (some: readonly WantedFiles[]) =>
    some.flatMap(({ files }) => files.map(({ from }) => from));
  const described = (await tree.describe(pathsOf(packages))).values();
  const unpinned = pathsOf(packages.filter(({ isPinned }) => !isPinned));
  const shared = ((unpinned.length > 0 && (await tree.working?.shared(unpinned))) || []).values();
  const all: PortableFile[][] = [];
  for (const { files, expected, isPinned, previous } of packages) {
    const own: PortableFile[] = [];
    all.push(own);
    for (const { path, from } of files) {
      const { size, executable } = assertDefined(described.next().value);
      const file: PortableFile = { path, from, size, mode: executable ? "755" : "644" };
      if (!tree.working) {
        own.push(file);
        continue;
      }
      const facts = isPinned ? undefined : assertDefined(shared.next().value);
      const [known, earlier] = [expected, previous].map((list) => list?.get(path.normalize()));
      const isUnknown = facts?.lineEnds === "unknown";
      const byGit =
        facts?.lineEnds === "unknown" || (keepsUntracked && !facts?.isTracked) ? undefined : facts?.lineEnds;
      own.push({
        ...(await converted(tree, file, known?.hash ?? (isUnknown ? earlier?.hash : undefined), byGit)),
        path: known?.path ?? path,
        mode: known?.mode ?? modeOf(facts) ?? earlier?.mode ?? file.mode,
      });
    }
  }
  return all;
}

/** Copies a package out of a folder where git may have converted it. False if that does not give the pinned bytes. */
export async function writeAsPinned(
  from: string,
  files: readonly LockedFile[],
  to: string,
): Promise<boolean> {
  const tree = folderTree(from, new Map());
  if (await writeKnownFiles(tree, files, to)) return true;
  removeTree(to);
  const copies = [];
  for (const { path, hash, mode } of files) {
    const { size } = assertDefined((await tree.describe([path]))[0]);
    const file = await converted(tree, { path, from: path, size, mode }, hash, undefined);
    copies.push({ ...file, to: inside(to, path) });
  }
  const hashes = await writeFiles(tree, copies);
  return files.every(({ hash }, at) => hash === hashes[at]);
}

function modeOf(facts: SharedFacts | undefined): LockedFile["mode"] | undefined {
  return facts?.executable === undefined ? undefined : facts.executable ? "755" : "644";
}

/** The file with the line ends that give it `hash`, or else with those that git would give it. */
async function converted(
  tree: Tree,
  file: PortableFile,
  hash: string | undefined,
  byGit: LineEnds | undefined,
): Promise<PortableFile> {
  if ((hash === undefined && byGit === undefined) || file.size > 2 * limits.packageBytes) return file;
  if (hash !== undefined && (await writeFiles(tree, [{ ...file, to: undefined }]))[0] === hash) return file;
  let forms: Forms | undefined;
  await tree.read([file.from], () => formsReader((read) => (forms = read)));
  const lineEnds = lineEndsGiving(hash, assertDefined(forms)) ?? byGit;
  return lineEnds ? { ...file, lineEnds, size: assertDefined(forms)[lineEnds].size } : file;
}
