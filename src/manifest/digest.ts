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

/** Says, file by file, how `found` differs from `pinned`. */
export function describeChangedFiles(pinned: readonly LockedFile[], found: readonly LockedFile[]): string[] {
  const [before, after] = [pinned, found].map((files) => new Map(files.map((file) => [file.path, file])));
  return [...new Set(sortedFiles([...pinned, ...found]).map(({ path }) => path))].flatMap((path) => {
    const [was, is] = [before?.get(path), after?.get(path)];
    if (!was || !is) return `${path} is ${was ? "missing" : "new"}`;
    return was.hash !== is.hash
      ? `${path} is modified`
      : was.mode !== is.mode
        ? `${path} has another mode`
        : [];
  });
}
