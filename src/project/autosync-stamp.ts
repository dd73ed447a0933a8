// `.skillpm/autosync` says what the last sync saw, so that the hooks' script can tell without Node that nothing has
// changed. Its first line has git's hashes of the project's files, the pointer, and each linked folder as it is
// committed. The other lines name those folders and, after a `/`, a file of each placed path: git deletes those when a
// commit stops tracking them. A branch that forged the stamp could only keep a sync from running.

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { statePath } from "../activation/history/state-folder.js";
import { fileOfPath, filesOfPlacement, type Placements } from "../activation/plan/placement.js";
import { readText } from "../manifest/documents.js";
import { lockfileName, pointerFileName, projectFileName, stateFolderName } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { replaceFile } from "../platform/durable.js";
import { lstatIfExists, removeTree } from "../platform/files.js";
import { git } from "../platform/git.js";

export const stampedFiles = [projectFileName, lockfileName];
export const stampedPointer = `${stateFolderName}/${pointerFileName}`;

/** All that the stamp holds while a sync waits for the next commit. */
export const awaitingCommit = "awaiting-commit";

interface Stamp {
  isCurrent(): Promise<boolean>;
  drop(): void;
  /** `links` are paths from the top of the work tree. */
  write(links: readonly string[], placed: Placements): Promise<void>;
  awaitCommit(): Promise<void>;
}

/** The project's files are hashed now, so that a change to them during the sync does not pass for synced. */
export async function openStamp(scope: Scope): Promise<Stamp> {
  const file = statePath(scope, "autosync");
  const statsOf = (path: string) => lstatIfExists(join(scope.root, path));
  const ask = async (...args: string[]) =>
    (await git(args, { cwd: scope.root })).stdout.split("\n").filter(Boolean);
  const hashesOf = (paths: readonly string[]) =>
    ask("hash-object", "--no-filters", "--", ...paths.filter((path) => statsOf(path)?.isFile()));
  const inputs = await hashesOf(stampedFiles);
  async function textFor(lines: readonly string[]): Promise<string> {
    const hashes = [...inputs, ...(await hashesOf([stampedPointer]))];
    for (const link of lines.filter((line) => !line.startsWith("/")))
      hashes.push(...(await ask("rev-parse", "--quiet", "--verify", `HEAD:${link}`)));
    const present = lines.filter((line) => !line.startsWith("/") || existsSync(join(scope.root, line)));
    return `${[hashes.join(" "), ...present].join("\n")}\n`;
  }
  return {
    async isCurrent() {
      // A link is not hashed, so what it leads to may have changed.
      if (stampedFiles.some((path) => statsOf(path)?.isSymbolicLink())) return false;
      const text = readText(file, file);
      return text !== undefined && text === (await textFor(text.split("\n").slice(1, -1)));
    },
    drop: () => removeTree(file),
    async write(links, placed) {
      // Litter can keep a folder there when git has deleted its files.
      const witnesses = [...placed].flatMap(([path, one]) => {
        const first = one.content.type === "folder" ? filesOfPlacement(one)?.[0] : undefined;
        return isAbsolute(path) ? [] : `/${first ? `${path}/${first.path}` : fileOfPath(path, one.content)}`;
      });
      const lines = [...links, ...new Set(witnesses)];
      if (statsOf(stampedPointer) && !lines.some((line) => /[\r\n]/.test(line)))
        await replaceFile(file, await textFor(lines), statePath(scope));
    },
    async awaitCommit() {
      if (statsOf(stampedPointer)) await replaceFile(file, `${awaitingCommit}\n`, statePath(scope));
    },
  };
}
