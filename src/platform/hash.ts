import { createHash } from "node:crypto";
import { readChunks } from "./files.js";

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

export function sha256OfFile(path: string): string {
  const hash = createHash("sha256");
  readChunks(path, (chunk) => hash.update(chunk));
  return hash.digest("hex");
}
