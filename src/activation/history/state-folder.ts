import { join } from "node:path";
import { pointerFileName, stateFolderName } from "../../manifest/names.js";
import type { Scope } from "../../manifest/scope.js";
import { flush, replaceFile } from "../../platform/durable.js";
import { SkillpmError } from "../../platform/errors.js";
import { lstatIfExists, makeFolder, namesIn, removeTree, writeFile } from "../../platform/files.js";
import { isTracked } from "../../platform/work-tree.js";

const parts = {
  lock: "lock",
  ignore: ".gitignore",
  pointer: pointerFileName,
  journal: "journal.json",
  staging: "staging",
  generations: "generations",
  store: "store",
  saved: "saved",
  conflicts: "conflicts",
  leases: "leases",
  stats: "stats",
  autosync: "autosync",
} as const;

export function statePath(scope: Scope, part?: keyof typeof parts, ...below: string[]): string {
  return join(scope.root, stateFolderName, part ? parts[part] : "", ...below);
}

/** skillpm trusts its state folder, so it refuses one that a repository could have supplied. */
export async function refuseForeignState(scope: Scope): Promise<void> {
  const folder = statePath(scope);
  const stats = lstatIfExists(folder);
  if (!stats) return;
  const isLink = (path: string) => lstatIfExists(path)?.isSymbolicLink();
  const inside = (parent: string) => namesIn(parent).map((name) => join(parent, name));
  const odd = stats.isDirectory()
    ? [...inside(folder), ...inside(statePath(scope, "staging"))].find(isLink)
    : folder;
  if (odd)
    throw new SkillpmError(
      "state-committed",
      `${odd} is not skillpm's own: it is a link or a file.`,
      "Delete it.",
    );
  if (!scope.global && (await isTracked(scope.root, stateFolderName))) {
    throw new SkillpmError(
      "state-committed",
      `Git tracks files in ${stateFolderName}/, which holds one machine's state and must not come from a repository.`,
      `Run \`git rm -r ${stateFolderName}\` and commit that.`,
    );
  }
}

/** Whether a process holds or waits for the lock, or has left a transaction or its debris behind. */
export function isStateInUse(scope: Scope): boolean {
  const names = namesIn(statePath(scope));
  return names.some(
    (name) => name.startsWith(parts.lock) || name === parts.journal || name === parts.staging,
  );
}

export function ignoreStateFolder(scope: Scope): void {
  // The size is checked because a crash can leave the file created but empty.
  if (!lstatIfExists(statePath(scope, "ignore"))?.size) writeFile(statePath(scope, "ignore"), "*\n");
}

/** Lets a command that failed or did nothing in a new project leave no trace there. The caller must hold the lock. */
export function dropUnusedState(scope: Scope): void {
  const isUsed = namesIn(statePath(scope)).some(
    (name) => name !== parts.ignore && !name.startsWith(parts.lock),
  );
  if (!isUsed) removeTree(statePath(scope, "ignore"));
}

/** Replaces the file atomically. A power cut can bring the old one back until the caller flushes the state folder. */
export function writeState(scope: Scope, part: "pointer" | "journal", value: object): Promise<void> {
  return replaceFile(statePath(scope, part), `${JSON.stringify(value)}\n`, statePath(scope, "staging"));
}

export async function makeStateFolders(scope: Scope, ...names: ("generations" | "store")[]): Promise<void> {
  const missing = names.map((name) => statePath(scope, name)).filter((path) => !lstatIfExists(path));
  for (const path of missing) makeFolder(path);
  if (missing.length > 0) await flush([statePath(scope)]);
}
