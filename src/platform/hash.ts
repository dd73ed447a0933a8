import { createHash, type Hash, hash as hashAtOnce } from "node:crypto";
import { SkillpmError } from "./errors.js";
import { readChunks, withFile } from "./files.js";
import type { Sink } from "./tree.js";

export function sha256(data: string | Uint8Array): string {
  return hashAtOnce("sha256", data, "hex");
}

/** The hex SHA-256 of chunks. Setting up a streaming hash costs as much as hashing a small file. */
export function hasher(size: number | undefined): { update(chunk: Buffer): void; digest(): string } {
  let stream: Hash | undefined;
  let whole: string | undefined;
  return {
    update(chunk) {
      if (whole !== undefined)
        throw new SkillpmError("project-changed", "A file grew while it was read.", "Run the command again.");
      if (!stream && chunk.length === size) whole = sha256(chunk);
      else (stream ??= createHash("sha256")).update(chunk);
    },
    digest: () => whole ?? stream?.digest("hex") ?? sha256(""),
  };
}

export function changedWhileRead(file: string): SkillpmError {
  return new SkillpmError("project-changed", `${file} changed while it was read.`, "Run the command again.");
}

/** A file's hash, size and mode, at one moment. `reader` sees the very bytes that are hashed. */
export function examineFile(path: string, reader?: Sink): { hash: string; size: number; mode: number } {
  return withFile(path, (file, { size, mode }) => {
    const seen = hasher(size);
    const pass = (chunk: Buffer) => {
      seen.update(chunk);
      reader?.write(chunk);
    };
    readChunks(file, pass, { length: size });
    reader?.end();
    return { hash: seen.digest(), size, mode };
  });
}

/** An integrity is `<algorithm>-<base64>`, as npm and the web write it. */
export function integrityOfFile(path: string, algorithm = "sha256"): string {
  const hash = createHash(algorithm);
  readChunks(path, (chunk) => hash.update(chunk));
  return `${algorithm}-${hash.digest("base64")}`;
}

export function integrityOfHex(algorithm: string, hex: string): string {
  return `${algorithm}-${Buffer.from(hex, "hex").toString("base64")}`;
}

/** Safe for any text: what is no integrity gives a hash that no file has. */
export function parseIntegrity(integrity: string): { algorithm: string; hex: string } {
  const [, algorithm = "sha256", base64 = ""] = /^(sha1|sha256|sha512)-(.{1,88})$/.exec(integrity) ?? [];
  return { algorithm, hex: Buffer.from(base64, "base64").toString("hex") };
}
