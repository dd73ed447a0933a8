import { createHash } from "node:crypto";
import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Header } from "tar/header";
import { Pax } from "tar/pax";
import { present } from "./collections.js";
import { SkillpmError } from "./errors.js";
import { readChunks } from "./files.js";

export const block = 512;
export const paddingFor = (size: number) => (block - (size % block)) % block;

/**
 * Writes a plain tar whose bytes depend on nothing but its arguments. Each file is checked against its hash
 * on the way, since the folder may be one that people can edit.
 */
export function writeTar(
  archive: string,
  folder: string,
  files: readonly { path: string; hash: string; mode: string }[],
  { prefix, mtime }: { prefix: string; mtime: Date },
): void {
  const output = openSync(archive, "wx", 0o444);
  try {
    let padding = 0;
    for (const { path: below, hash, mode } of files) {
      const [file, path] = [join(folder, below), prefix + below];
      const { size } = statSync(file);
      const header = new Header({ path, size, type: "File", mode: Number.parseInt(mode, 8), mtime });
      const longName = header.encode() ? [new Pax({ path }).encode()] : [];
      writeFileSync(output, Buffer.concat([Buffer.alloc(padding), ...longName, present(header.block)]));
      const seen = createHash("sha256");
      const copy = (chunk: Buffer) => {
        seen.update(chunk);
        writeFileSync(output, chunk);
      };
      readChunks(file, copy, { length: size });
      if (seen.digest("hex") !== hash) {
        throw new SkillpmError(
          "project-changed",
          `${file} changed while it was read.`,
          "Run the command again.",
        );
      }
      padding = paddingFor(size);
    }
    writeFileSync(output, Buffer.alloc(padding + 2 * block));
  } finally {
    closeSync(output);
  }
}
