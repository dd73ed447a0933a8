import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";
import { inMebibytes, limits, overLimit } from "../../../manifest/limits.js";
import { throwIfCancelled } from "../../../platform/context.js";
import { isExecutable } from "../../../platform/folder-tree.js";
import type { AcceptEntry, ArchiveEntry } from "./entries.js";

const types: Partial<Record<ReadEntry["type"], ArchiveEntry["type"]>> = {
  File: "file",
  OldFile: "file",
  ContiguousFile: "file",
  Directory: "folder",
  SymbolicLink: "link",
  Link: "hard-link",
};

/** Only the tar library's parser is used. Its extraction skips bad entries, and misses a cut between two entries. */
export async function readTar(
  file: string,
  isGzip: boolean,
  accept: AcceptEntry,
  signal: AbortSignal | undefined,
): Promise<void> {
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  const seen: { end: boolean; failure?: unknown } = { end: false };
  parser.on("eof", () => (seen.end = true));
  parser.on("error", (error: unknown) => (seen.failure ??= error));
  parser.on("ignoredEntry", ({ path, type }: ReadEntry) => {
    seen.failure ??= new Error(`"${path}" is of a kind that cannot be read, ${type}`);
  });
  parser.on("entry", (entry: ReadEntry) => {
    const { path, size, mode = 0, linkpath = "" } = entry;
    const type = types[entry.type] ?? "special";
    const target = Buffer.from(type === "link" ? linkpath : "");
    const sink = accept({
      path,
      type,
      executable: isExecutable(mode),
      size: size + target.length,
      sameAs: linkpath,
    });
    sink.write(target);
    entry.on("end", () => sink.end()).on("data", (chunk: Buffer) => sink.write(chunk));
  });

  const input = createReadStream(file);
  // The callback can ignore a failure, because the stream also throws it in the loop below.
  const stream = isGzip ? pipeline(input, createGunzip({ chunkSize: 64 * 1024 }), () => {}) : input;
  let total = 0;
  // Reading goes on past the last entry, because only the checksum at gzip's end proves that nothing is damaged.
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    throwIfCancelled(signal);
    // The parser would unpack a second layer of gzip by itself, and those bytes would escape the size limit.
    if (total === 0 && chunk[0] === 0x1f) throw new Error("it is compressed twice");
    total += chunk.length;
    if (total > limits.archiveBytes)
      throw overLimit("The unpacked archive", inMebibytes(limits.archiveBytes));
    if (!seen.end) parser.write(chunk);
    if (seen.failure !== undefined) throw seen.failure;
  }
  if (!seen.end) throw new Error("it is truncated");
}
