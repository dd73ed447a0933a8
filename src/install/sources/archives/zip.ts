import { constants } from "node:fs";
import { crc32 } from "node:zlib";
import { type Entry, openPromise } from "yauzl";
import { throwIfCancelled } from "../../../platform/context.js";
import { isExecutable } from "../../../platform/folder-tree.js";
import type { AcceptEntry, ArchiveEntry } from "./entries.js";

const types: Record<number, ArchiveEntry["type"]> = {
  // A zip made on Windows has no file modes, so its type bits are zero.
  0: "file",
  [constants.S_IFREG]: "file",
  [constants.S_IFDIR]: "folder",
  [constants.S_IFLNK]: "link",
};

export async function readZip(
  file: string,
  accept: AcceptEntry,
  signal: AbortSignal | undefined,
): Promise<void> {
  // Names are taken as UTF-8 whatever the flags say, as macOS and Info-ZIP write them.
  const zip = await openPromise(file, { decodeStrings: false, autoClose: false });
  try {
    for await (const entry of zip.eachEntry()) {
      const described = describe(entry);
      if (entry.isEncrypted()) throw new Error(`"${described.path}" is encrypted`);
      const sink = accept(described);
      let checksum = 0;
      for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
        throwIfCancelled(signal);
        checksum = crc32(chunk, checksum);
        sink.write(chunk);
      }
      if (checksum !== entry.crc32) throw new Error(`"${described.path}" fails its checksum`);
      sink.end();
    }
  } finally {
    zip.close();
  }
}

function describe({ fileNameRaw, externalFileAttributes, uncompressedSize }: Entry): ArchiveEntry {
  const path = fileNameRaw.toString();
  const mode = externalFileAttributes >>> 16;
  const type = path.endsWith("/") ? "folder" : (types[mode & constants.S_IFMT] ?? "special");
  return { path, type, executable: isExecutable(mode), size: uncompressedSize };
}
