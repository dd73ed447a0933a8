import { randomUUID } from "node:crypto";
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assertDefined } from "./collections.js";
import { yieldIfDue } from "./context.js";
import { readChunks } from "./files.js";
import { temporaryFolder } from "./invocation.js";
import type { Sink, Tree } from "./tree.js";

/** A stretch of a file, which is given by its path or is open. */
export interface Extent {
  file: string | number;
  start: number;
  length: number;
}

export interface PlacedFile extends Extent {
  type: "file" | "link";
  executable: boolean;
}

/** Holds files' bytes end to end. They are added one at a time. */
export interface Spool {
  add(done: (extent: Extent) => void): Sink;
}

/** The spool is a file without a name, so even a kill leaves nothing behind. */
export async function withSpool<T>(use: (spool: Spool) => Promise<T>): Promise<T> {
  const path = join(temporaryFolder(), `skillpm-${randomUUID()}`);
  const file = openSync(path, "ax+", 0o600);
  try {
    unlinkSync(path);
    let end = 0;
    return await use({
      add(done) {
        const start = end;
        return {
          write(chunk) {
            writeFileSync(file, chunk);
            end += chunk.length;
          },
          end: () => done({ file, start, length: end - start }),
        };
      },
    });
  } finally {
    closeSync(file);
  }
}

export function placedTree(files: ReadonlyMap<string, PlacedFile>, signal?: AbortSignal): Tree {
  return {
    entries: new Map([...files].map(([path, { type }]) => [path, type])),
    describe: async (paths) =>
      paths
        .map((path) => assertDefined(files.get(path)))
        .map(({ length, executable }) => ({ size: length, executable })),
    async read(paths, open) {
      for (const [index, path] of paths.entries()) {
        await yieldIfDue(signal);
        const placed = assertDefined(files.get(path));
        const sink = open(index);
        readChunks(placed.file, (chunk) => sink.write(chunk), placed);
        sink.end();
      }
    },
  };
}
