import { byBytes, memoised } from "../platform/collections.js";
import { sha256 } from "../platform/hash.js";
import type { LockedFile } from "./schemas/lockfile.js";

export function sortedFiles(files: readonly LockedFile[]): LockedFile[] {
  return files.toSorted((left, right) => byBytes(left.path, right.path));
}

/** A pin's list is never changed, and a command asks for its digest several times. */
export const digestOf = memoised((files: readonly LockedFile[]): string => {
  const lines = sortedFiles(files).map(
    ({ path, hash, mode }) => `${hash} ${mode === "755" ? "x" : "-"} ${path}\n`,
  );
  return `sha256:${sha256(lines.join(""))}`;
});
