import { joined } from "./files.js";
import type { LineEnds } from "./line-ends.js";

export type EntryType = "file" | "link" | "submodule" | "special" | "unreadable";

export interface FileFacts {
  size: number;
  executable: boolean;
}

/** How a file of a working folder is for a teammate on Linux, once it is committed. */
export interface SharedFacts {
  /** Undefined if neither the disk nor git knows. */
  executable: boolean | undefined;
  /** Undefined if they are the same as here, and "unknown" if git could not be asked. */
  lineEnds: LineEnds | "unknown" | undefined;
  isTracked: boolean;
}

/** Receives one file's bytes. A chunk is valid only during the call. */
export interface Sink {
  write(chunk: Buffer): void;
  end(): void;
}

/** What every source, and every archive in the store, is read through. Paths are relative, with `/`. */
export interface Tree {
  /** Everything but folders, which are implied. */
  entries: ReadonlyMap<string, EntryType>;
  /** Downloads the files if need be, so ask for all of them at once. */
  describe(paths: readonly string[]): Promise<FileFacts[]>;
  /** Says that these will be read, so that a remote tree can get them in one request. */
  expect?(paths: readonly string[]): Promise<void>;
  /** Streams each path's bytes (a link's are its target), in order. */
  read(paths: readonly string[], open: (index: number) => Sink): Promise<void>;
  /** Only a folder in which somebody works has this, since its files depend on the system that it is on. */
  working?: {
    /** The files that a file manager has left there. They are not among the entries, but they can be read. */
    litter: readonly string[];
    shared(paths: readonly string[]): Promise<SharedFacts[]>;
  };
}

/** Hands `use` the first `limit` bytes of each path, one file at a time. */
export function readHeads(
  tree: Tree,
  paths: readonly string[],
  limit: number,
  use: (index: number, head: Buffer) => void,
): Promise<void> {
  return tree.read(paths, (index) => {
    const chunks: Buffer[] = [];
    let room = limit;
    return {
      write(chunk) {
        if (room > 0) chunks.push(Buffer.from(chunk.subarray(0, room)));
        room -= chunk.length;
      },
      end: () => use(index, joined(chunks)),
    };
  });
}

/** The first `limit` bytes of one file. */
export async function readHead(tree: Tree, path: string, limit: number): Promise<Buffer> {
  let head: Buffer = Buffer.alloc(0);
  await readHeads(tree, [path], limit, (_index, bytes) => (head = bytes));
  return head;
}

/** One folder of a tree, as a tree. */
export function subtree(tree: Tree, folder: string, paths: readonly string[]): Tree {
  if (folder === ".") return tree;
  const whole = (below: readonly string[]) => below.map((path) => `${folder}/${path}`);
  return {
    entries: new Map(paths.map((path) => [path, "file"])),
    describe: (below) => tree.describe(whole(below)),
    read: (below, open) => tree.read(whole(below), open),
  };
}
