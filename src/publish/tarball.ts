import { closeSync, createReadStream, createWriteStream, openSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { throwIfCancelled } from "../platform/context.js";
import { integrityOfFile } from "../platform/hash.js";
import { writeTar } from "../platform/tar-writer.js";

export interface Tarball {
  file: string;
  bytes: number;
  integrity: string;
}

/**
 * The fixed time that npm gives every file. Zero would not do, since some tools take it for a missing time.
 */
const mtime = new Date("1985-10-26T08:15:00Z");
/** The header byte in which gzip names the operating system, and the value that means "unknown". */
const gzipSystem = { offset: 9, unknown: 255 };

/**
 * Packs the files. The tar depends only on their paths, bytes and modes. Its compressed form also depends on
 * Node's zlib, so packages are compared by their digest and not by the tarball's hash.
 */
export async function writeTarball(
  folder: string,
  files: readonly LockedFile[],
  scratch: string,
  signal: AbortSignal | undefined,
): Promise<Tarball> {
  const [tar, file] = [join(scratch, "package.tar"), join(scratch, "package.tgz")];
  writeTar(tar, folder, files, { prefix: "package/", mtime });
  await pipeline(createReadStream(tar), createGzip({ level: 9 }), createWriteStream(file), {
    signal,
  }).finally(() => throwIfCancelled(signal));
  const output = openSync(file, "r+");
  try {
    writeSync(output, Buffer.of(gzipSystem.unknown), 0, 1, gzipSystem.offset);
  } finally {
    closeSync(output);
  }
  return { file, bytes: statSync(file).size, integrity: integrityOfFile(file, "sha512") };
}
