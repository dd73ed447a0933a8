import { closeSync, openSync, writeFileSync } from "node:fs";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { assertDefined } from "./collections.js";
import { SkillpmError } from "./errors.js";
import { readChunks, withFile } from "./files.js";
import { hasher } from "./hash.js";
import { inside } from "./paths.js";

export const block = 512;
export const paddingFor = (size: number) => (block - (size % block)) % block;

const zeros = Buffer.alloc(2 * block);
/** Most archives fit, and so take one write. */
const pending = Buffer.allocUnsafeSlow(512 * 1024);

/**
 * Writes a plain tar whose bytes depend on nothing but its arguments. Unless `isHashed` says that it has been,
 * each file is checked against its hash on the way.
 */
export function writeTar(
  archive: string,
  folder: string,
  files: readonly { path: string; hash: string; mode: string }[],
  { prefix, mtime, isHashed = false }: { prefix: string; mtime: Date; isHashed?: boolean },
): void {
  const output = openSync(archive, "wx", 0o444);
  let used = 0;
  const drain = () => {
    writeFileSync(output, pending.subarray(0, used));
    used = 0;
  };
  const add = (bytes: Buffer) => {
    if (used + bytes.length > pending.length) drain();
    used += bytes.copy(pending, used);
  };
  try {
    for (const { path: below, hash, mode } of files) {
      const [file, path] = [inside(folder, below), prefix + below];
      withFile(file, (input, { size }) => {
        const header = new Header({ path, size, type: "File", mode: Number.parseInt(mode, 8), mtime });
        if (header.encode()) add(new Pax({ path }).encode());
        add(assertDefined(header.block));
        const seen = isHashed ? undefined : hasher(size);
        const copy = (chunk: Buffer) => {
          seen?.update(chunk);
          add(chunk);
        };
        readChunks(input, copy, { length: size });
        if (seen && seen.digest() !== hash)
          throw new SkillpmError(
            "project-changed",
            `${file} changed while it was read.`,
            "Run the command again.",
          );
        add(zeros.subarray(0, paddingFor(size)));
      });
    }
    add(zeros);
    drain();
  } finally {
    closeSync(output);
  }
}
