export type EntryType = "file" | "link" | "submodule" | "special" | "unreadable";

export interface FileFacts {
  size: number;
  executable: boolean;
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
  /** Streams each path's bytes (a link's are its target), in order. */
  read(paths: readonly string[], open: (index: number) => Sink): Promise<void>;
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
      end: () => use(index, Buffer.concat(chunks)),
    };
  });
}
