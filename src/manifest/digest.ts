import { byBytes, memoised } from "../platform/collections.js";
import { sha256 } from "../platform/hash.js";
import { skillFileName } from "./names.js";
import type { LockedFile, Pin } from "./schemas/lockfile.js";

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

/** The files as agents see them: as published, but for the name line of a renamed skill. */
export function installedFiles({ files, renamed }: Pin): LockedFile[] {
  if (!renamed) return files;
  return files.map((file) => (file.path === skillFileName ? { ...file, hash: renamed.hash } : file));
}

export function installedDigest(pin: Pin): string {
  return pin.renamed ? digestOf(installedFiles(pin)) : pin.digest;
}
