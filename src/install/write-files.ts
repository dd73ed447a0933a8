import { createHash } from "node:crypto";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { present } from "../platform/collections.js";
import { makeFolder } from "../platform/files.js";
import type { Tree } from "../platform/tree.js";

export interface Copy {
  from: string;
  /** Undefined to hash without writing. */
  to: string | undefined;
  mode: LockedFile["mode"];
}

/** Streams files out of a tree, and gives the hash of the very bytes that were written. */
export async function writeFiles(tree: Tree, copies: readonly Copy[]): Promise<string[]> {
  const hashes: string[] = [];
  const folders = new Set<string>();
  let file: number | undefined;
  const close = () => {
    const open = file;
    file = undefined;
    if (open !== undefined) closeSync(open);
  };
  try {
    await tree.read(
      copies.map(({ from }) => from),
      (index) => {
        const { to, mode } = present(copies[index]);
        const hash = createHash("sha256");
        if (to !== undefined) {
          if (!folders.has(dirname(to))) makeFolder(dirname(to));
          folders.add(dirname(to));
          file = openSync(to, "wx", Number.parseInt(mode, 8));
        }
        return {
          write(chunk) {
            hash.update(chunk);
            if (file !== undefined) writeFileSync(file, chunk);
          },
          end() {
            close();
            hashes.push(hash.digest("hex"));
          },
        };
      },
    );
  } finally {
    close();
  }
  return hashes;
}

/** Copies a package whose files are known into `folder`. False if the tree holds other bytes. */
export async function writeKnownFiles(
  tree: Tree,
  files: readonly LockedFile[],
  folder: string,
): Promise<boolean> {
  const hashes = await writeFiles(
    tree,
    files.map(({ path, mode }) => ({ from: path, to: join(folder, path), mode })),
  );
  return files.every(({ hash }, index) => hash === hashes[index]);
}
