import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { listed, SkillpmError } from "../../platform/errors.js";
import {
  entryAt,
  flush,
  makeFolder,
  missingFolders,
  removeIfEmpty,
  removeTree,
} from "../../platform/files.js";

interface NewFile {
  path: string;
  text: string;
  mode?: number;
}

export function refuseExisting(paths: readonly string[], hint: string): void {
  const taken = paths.filter((path) => entryAt(path));
  if (taken.length > 0)
    throw new SkillpmError("already-exists", `Nothing was written, as these exist:${listed(taken)}`, hint);
}

/** Never replaces a file, and a failure takes back what was made. A kill can leave the first few. */
export async function writeNewFiles(files: readonly NewFile[], hint: string): Promise<void> {
  const paths = files.map(({ path }) => path);
  refuseExisting(paths, hint);
  const folders = [...new Set(paths.flatMap((path) => missingFolders(dirname(path))))];
  const written: string[] = [];
  try {
    for (const { path, text, mode } of files) {
      makeFolder(dirname(path));
      const file = openSync(path, "wx", mode);
      written.push(path);
      try {
        writeFileSync(file, text);
      } finally {
        closeSync(file);
      }
    }
    await flush([...paths, ...[...paths, ...folders].map((path) => dirname(path))]);
  } catch (error) {
    for (const path of written) removeTree(path);
    for (const folder of folders.toReversed()) removeIfEmpty(folder);
    throw error;
  }
}
