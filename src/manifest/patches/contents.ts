import { isUtf8 } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { byBytes, sortedEntries } from "../../platform/collections.js";
import { spelledOnDisk } from "../../platform/disk-traits.js";
import { makeFolder } from "../../platform/files.js";
import { changedWhileRead, sha256 } from "../../platform/hash.js";
import type { LineEnds } from "../../platform/line-ends.js";
import { inside } from "../../platform/paths.js";
import type { LockedFile } from "../schemas/lockfile.js";

/** One file of a package. Its bytes are read only when they are needed, and most never are. */
export interface FileContent extends Omit<LockedFile, "path"> {
  read(): Buffer;
}

/** A package's files by their paths. A patch is the difference between two of these. */
export type Contents = ReadonlyMap<string, FileContent>;

export function fileOf(bytes: Buffer, mode: LockedFile["mode"]): FileContent {
  return { hash: sha256(bytes), mode, read: () => bytes };
}

/** The listed files of a folder. Git may have converted their line ends, so each is read as its hash says. */
export function contentsOf(folder: string, files: readonly LockedFile[]): Contents {
  return new Map(
    files.map(({ path, hash, mode }) => {
      const read = () => {
        const bytes = readFileSync(spelledOnDisk(inside(folder, path)));
        if (sha256(bytes) === hash) return bytes;
        const converted = [endedWith("lf", bytes), endedWith("crlf", bytes)].find(
          (one) => sha256(one) === hash,
        );
        if (converted) return converted;
        throw changedWhileRead(inside(folder, path));
      };
      return [path, { hash, mode, read }];
    }),
  );
}

export function listOf(contents: Contents): LockedFile[] {
  return sortedEntries(contents).map(([path, { hash, mode }]) => ({ path, hash, mode }));
}

export function writeContents(contents: Contents, folder: string): void {
  makeFolder(folder);
  for (const [path, file] of contents) {
    makeFolder(dirname(inside(folder, path)));
    writeFileSync(inside(folder, path), file.read(), { flag: "wx", mode: Number.parseInt(file.mode, 8) });
  }
}

export function sameFile(left: FileContent | undefined, right: FileContent | undefined): boolean {
  return left?.hash === right?.hash && left?.mode === right?.mode;
}

/** The paths that were added, deleted or changed. */
export function changedPaths(before: Contents, after: Contents): string[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => !sameFile(before.get(path), after.get(path)))
    .toSorted(byBytes);
}

/** A patch file is UTF-8, so text in any other encoding goes into it as binary. */
export function isText(bytes: Buffer | undefined): boolean {
  return !bytes || (!bytes.includes(0) && isUtf8(bytes));
}

/** How all the lines of a text end. Undefined if it has both kinds or none, or is binary. */
export function lineEndsOf(bytes: Buffer): LineEnds | undefined {
  if (bytes.includes(0) || !bytes.includes("\n")) return undefined;
  if (!bytes.includes("\r")) return "lf";
  return /(?<!\r)\n|\r(?!\n)/.test(bytes.toString("latin1")) ? undefined : "crlf";
}

export function endedWith(ends: LineEnds, bytes: Buffer): Buffer {
  return Buffer.from(bytes.toString("latin1").replace(/\r?\n/g, ends === "lf" ? "\n" : "\r\n"), "latin1");
}
