import { type Dirent, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, relative } from "node:path";
import { yieldIfDue } from "./context.js";
import { spelledOnDisk } from "./disk-traits.js";
import { hasCode } from "./errors.js";
import { readChunks, realPathOf } from "./files.js";
import { inside, isWithin, toPosix } from "./paths.js";
import type { EntryType, Tree } from "./tree.js";

/** Lists a folder without following links. What `skip` accepts is neither listed nor entered. */
export function walkFolder(
  root: string,
  skip: (path: string, name: string, isFile: boolean) => boolean = () => false,
): { entries: Map<string, EntryType>; folders: string[] } {
  const entries = new Map<string, EntryType>();
  const folders = [""];
  for (const folder of folders) {
    let children: Dirent[] = [];
    try {
      children = readdirSync(inside(root, folder), { withFileTypes: true });
    } catch (error) {
      // ENOENT is also what a name that is not UTF-8 gives.
      if (folder === "" || !hasCode(error, "EACCES", "EPERM", "ENOENT", "ENAMETOOLONG")) throw error;
      entries.set(folder, "unreadable");
    }
    for (const child of children) {
      const path = folder === "" ? child.name : `${folder}/${child.name}`;
      if (skip(path, child.name, child.isFile())) continue;
      if (child.isDirectory()) folders.push(path);
      else entries.set(path, child.isFile() ? "file" : child.isSymbolicLink() ? "link" : "special");
    }
  }
  return { entries, folders };
}

/** A tree over `entries` of a real folder, whose names may be in another Unicode form there. */
export function folderTree(
  root: string,
  entries: ReadonlyMap<string, EntryType>,
  signal?: AbortSignal,
): Tree {
  const fileAt = (path: string) => spelledOnDisk(inside(root, path));
  return {
    entries,
    describe: async (paths) =>
      paths.map((path) => {
        const { size, mode } = lstatSync(fileAt(path));
        return { size, executable: isExecutable(mode) };
      }),
    async read(paths, open) {
      for (const [index, path] of paths.entries()) {
        await yieldIfDue(signal);
        const sink = open(index);
        if (entries.get(path) === "link") sink.write(Buffer.from(linkTarget(root, fileAt(path))));
        else readChunks(fileAt(path), (chunk) => sink.write(chunk));
        sink.end();
      }
    },
  };
}

/** As in git, the owner's bit decides, so that no umask matters. */
export function isExecutable(mode: number): boolean {
  return (mode & 0o100) !== 0;
}

/** An absolute link that stays inside the folder is as good as a relative one. */
function linkTarget(root: string, link: string): string {
  const target = readlinkSync(link);
  const real = isAbsolute(target) ? realPathOf(target) : undefined;
  return toPosix(real !== undefined && isWithin(root, real) ? relative(dirname(link), real) || "." : target);
}
