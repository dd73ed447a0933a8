import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { changedWhileRead, examineFile } from "./hash.js";
import { inside, isWindows } from "./paths.js";
import { withPath } from "./system-errors.js";
import type { Sink } from "./tree.js";

export const block = 512;
export const paddingFor = (size: number) => (block - (size % block)) % block;

/** Windows can neither flush nor replace a read-only file. */
const archiveMode = isWindows ? 0o644 : 0o444;

const zeros = Buffer.alloc(2 * block);

/** Writes plain tars, one after another, from files' bytes as they stream past. */
export interface TarWriter {
  begin(archive: string): void;
  /** The sink must be given exactly `size` bytes. */
  add(file: { path: string; size: number; mode: string }): Sink;
  finish(): void;
  /** Gives up on the present archive. One that is larger than the buffer leaves an unfinished file behind. */
  abandon(): void;
}

export function tarWriter(mtime: Date): TarWriter {
  // Most archives fit in this buffer, and so take one write.
  const pending = Buffer.allocUnsafeSlow(512 * 1024);
  const [header, headerBlock] = [new Header({ type: "File", mtime }), Buffer.alloc(block)];
  let used = 0;
  let archive = "";
  let output: number | undefined;
  const drain = () => {
    output ??= openSync(archive, "wx", archiveMode);
    try {
      writeFileSync(output, pending.subarray(0, used));
    } catch (error) {
      throw withPath(error, archive);
    }
    used = 0;
  };
  const write = (bytes: Buffer) => {
    for (let done = 0; done < bytes.length; ) {
      if (used === pending.length) drain();
      const count = bytes.copy(pending, used, done);
      used += count;
      done += count;
    }
  };
  const abandon = () => {
    const open = output;
    [output, used] = [undefined, 0];
    if (open !== undefined) closeSync(open);
  };
  return {
    begin: (path) => void (archive = path),
    add({ path, size, mode }) {
      Object.assign(header, { path, size, mode: Number.parseInt(mode, 8) });
      if (header.encode(headerBlock.fill(0))) write(new Pax({ path }).encode());
      write(headerBlock);
      return { write, end: () => write(zeros.subarray(0, paddingFor(size))) };
    },
    finish() {
      write(zeros);
      drain();
      abandon();
    },
    abandon,
  };
}

/** Writes a tar whose bytes depend on nothing but its arguments. Each file is checked against its hash. */
export function writeTar(
  archive: string,
  folder: string,
  files: readonly { path: string; hash: string; mode: string }[],
  { prefix, mtime }: { prefix: string; mtime: Date },
): void {
  const writer = tarWriter(mtime);
  writer.begin(archive);
  try {
    for (const { path, hash, mode } of files) {
      const file = inside(folder, path);
      const { size } = statSync(file);
      const seen = examineFile(file, writer.add({ path: prefix + path, size, mode }));
      if (seen.hash !== hash || seen.size !== size) throw changedWhileRead(file);
    }
    writer.finish();
  } finally {
    writer.abandon();
  }
}
