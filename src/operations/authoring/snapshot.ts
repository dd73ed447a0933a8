import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../install/write-files.js";
import { inMebibytes, limits, overLimit } from "../../manifest/limits.js";
import { signatureFileName } from "../../manifest/names.js";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { present } from "../../platform/collections.js";
import { folderTree } from "../../platform/folder-tree.js";
import type { Tree } from "../../platform/tree.js";
import { type FileList, listFiles } from "../../publish/file-list.js";
import type { Site } from "./site.js";

/** A copy of the listed files, so that what is checked is what is signed or shipped, whatever is edited meanwhile. */
export interface Snapshot extends Omit<FileList, "paths"> {
  copy: string;
  files: LockedFile[];
}

export async function takeSnapshot(
  { folder, scratch, context }: Site,
  packageJson: Record<string, unknown>,
): Promise<Snapshot> {
  const { paths, ...rest } = await listFiles(folder, packageJson, [signatureFileName]);
  const tree = folderTree(folder, new Map(paths.map((path) => [path, "file"])), context.signal);
  const copy = mkdtempSync(join(scratch, "copy-"));
  return { ...rest, copy, files: await hashFiles(tree, folder, copy) };
}

/** A tree's files, which are written to `copy` if there is one. `label` names the tree in messages. */
export async function hashFiles(tree: Tree, label: string, copy?: string): Promise<LockedFile[]> {
  const paths = [...tree.entries.keys()];
  const facts = await tree.describe(paths);
  if (facts.reduce((total, { size }) => total + size, 0) > limits.packageBytes)
    throw overLimit(label, inMebibytes(limits.packageBytes));
  const copies = paths.map((from, at) => ({
    from,
    to: copy && join(copy, from),
    mode: present(facts[at]).executable ? ("755" as const) : ("644" as const),
  }));
  const hashes = await writeFiles(tree, copies);
  return copies.map(({ from, mode }, at) => ({ path: from, hash: present(hashes[at]), mode }));
}
