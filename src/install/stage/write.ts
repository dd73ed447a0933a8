import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import { makeFolder } from "../../platform/files.js";
import { changedWhileRead, hasher } from "../../platform/hash.js";
import { type LineEnds, withLineEnds } from "../../platform/line-ends.js";
import { inside } from "../../platform/paths.js";
import type { Sink, Tree } from "../../platform/tree.js";

interface Copy {
  from: string;
  /** Undefined to hash without writing. */
  to: string | undefined;
  mode: LockedFile["mode"];
  /** As it is written. */
  size?: number;
  /** Set if the bytes are to be converted. */
  lineEnds?: LineEnds | undefined;
}

/** Receives the bytes of one copy as they pass, and then their hash. */
type Tee = (index: number) => { write(chunk: Buffer): void; end(hash: string): void };

/** Streams files out of a tree, and gives the hash of the very bytes that were written. */
export async function writeFiles(tree: Tree, copies: readonly Copy[], tee?: Tee): Promise<string[]> {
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
        const { from, to, mode, size, lineEnds } = assertDefined(copies[index]);
        const [hash, other] = [hasher(size), tee?.(index)];
        let length = 0;
        if (to !== undefined) {
          const folder = dirname(to);
          if (!folders.has(folder)) makeFolder(folder);
          folders.add(folder);
          file = openSync(to, "wx", Number.parseInt(mode, 8));
        }
        const sink: Sink = {
          write(chunk) {
            hash.update(chunk);
            length += chunk.length;
            other?.write(chunk);
            if (file !== undefined) writeFileSync(file, chunk);
          },
          end() {
            close();
            if (length !== (size ?? length)) throw changedWhileRead(from);
            const digest = hash.digest();
            hashes.push(digest);
            other?.end(digest);
          },
        };
        return lineEnds ? withLineEnds(lineEnds, sink) : sink;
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
