import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import { makeFolder } from "../../platform/files.js";
import { hasher } from "../../platform/hash.js";
import { inside } from "../../platform/paths.js";
import type { Tree } from "../../platform/tree.js";

interface Copy {
  from: string;
  /** Undefined to hash without writing. */
  to: string | undefined;
  mode: LockedFile["mode"];
  size?: number;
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
        const { to, mode, size } = assertDefined(copies[index]);
        const hash = hasher(size);
        if (to !== undefined) {
          const folder = dirname(to);
          if (!folders.has(folder)) makeFolder(folder);
          folders.add(folder);
          file = openSync(to, "wx", Number.parseInt(mode, 8));
        }
        return {
          write(chunk) {
            hash.update(chunk);
            if (file !== undefined) writeFileSync(file, chunk);
          },
          end() {
            close();
            hashes.push(hash.digest());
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
    files.map(({ path, mode }) => ({ from: path, to: inside(folder, path), mode })),
  );
  return files.every(({ hash }, index) => hash === hashes[index]);
}
