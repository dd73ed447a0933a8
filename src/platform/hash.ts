import { createHash, type Hash } from "node:crypto";
import { readChunks } from "./files.js";
import type { Sink } from "./tree.js";

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** `reader` sees the very bytes that are hashed. */
export function sha256OfFile(path: string, reader?: Sink): string {
  return hashFile(path, "sha256", reader).digest("hex");
}

/** An integrity is `<algorithm>-<base64>`, as npm and the web write it. */
export function integrityOfFile(path: string, algorithm = "sha256"): string {
  return `${algorithm}-${hashFile(path, algorithm).digest("base64")}`;
}

export function integrityOfHex(algorithm: string, hex: string): string {
  return `${algorithm}-${Buffer.from(hex, "hex").toString("base64")}`;
}

/** Safe for any text: what is no integrity gives a hash that no file has. */
export function parseIntegrity(integrity: string): { algorithm: string; hex: string } {
  const [, algorithm = "sha256", base64 = ""] = /^(sha1|sha256|sha512)-(.{1,88})$/.exec(integrity) ?? [];
  return { algorithm, hex: Buffer.from(base64, "base64").toString("hex") };
}

function hashFile(path: string, algorithm: string, reader?: Sink): Hash {
  const hash = createHash(algorithm);
  readChunks(path, (chunk) => {
    hash.update(chunk);
    reader?.write(chunk);
  });
  reader?.end();
  return hash;
}
