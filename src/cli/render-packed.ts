import type { Packed } from "../types.js";
import { counted, plain } from "./text.js";

/** What is shipped, so that its author sees each file. */
export function renderPacked({ name, version, digest, bytes, hasSignature, files }: Packed): string[] {
  const size = `${counted(files.length, "file")}, ${Math.ceil(bytes / 1024)} KiB`;
  return [
    `${name}@${version}: ${size}, ${hasSignature ? "with a" : "no"} signature`,
    ...files.map((file) => plain(`  ${file}`)),
    `Digest: ${digest}`,
  ];
}
