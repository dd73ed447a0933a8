// What autosync keeps for a project. What it relies on lies in git's own folder, which all work trees of a clone
// share and no checkout can write to.

import { dirname, join } from "node:path";
import { statePath } from "../activation/history/state-folder.js";
import { readDocument, readText } from "../manifest/documents.js";
import { formats } from "../manifest/formats.js";
import type { Trust } from "../manifest/schemas/trust.js";
import type { Scope } from "../manifest/scope.js";
import { replaceFile } from "../platform/durable.js";
import { lstatIfExists, removeIfEmpty, removeTree } from "../platform/files.js";
import { type GitFolders, gitFoldersOf, ownFolderName } from "../platform/git-state.js";
import { sha256 } from "../platform/hash.js";

/** The clone of a project that keeps a record of what it has accepted. */
export function recordingClone(scope: Scope): GitFolders | undefined {
  const clone = scope.global ? undefined : gitFoldersOf(scope.root);
  return clone && lstatIfExists(recordFile(clone)) ? clone : undefined;
}

/** The record has the form of the user's trust: a hash for each thing that was accepted. */
export function readAccepted(clone: GitFolders): Set<string> | undefined {
  const record = readDocument("trust", recordFile(clone));
  return record && new Set(record.grants);
}

export function writeAccepted(clone: GitFolders, accepted: ReadonlySet<string>): Promise<void> {
  const record: Trust = { trustVersion: formats.trust.version, project: clone.prefix, grants: [...accepted] };
  const file = recordFile(clone);
  return replaceFile(file, `${JSON.stringify(record, undefined, 2)}\n`, dirname(file));
}

/** The projects that the clone's hooks sync, as paths from the top of the work tree. */
export function hookedProjects(clone: GitFolders): string[] {
  const file = listFile(clone);
  return (readText(file, file) ?? "").split("\n").filter(Boolean);
}

export async function writeHookedProjects(clone: GitFolders, prefixes: readonly string[]): Promise<void> {
  const file = listFile(clone);
  if (prefixes.length === 0) removeTree(file);
  else await replaceFile(file, `${prefixes.join("\n")}\n`, dirname(file));
}

export function forgetProject(scope: Scope, clone: GitFolders): void {
  removeTree(statePath(scope, "autosync"));
  removeTree(recordFile(clone));
  removeIfEmpty(dirname(recordFile(clone)));
}

function recordFile({ common, prefix }: GitFolders): string {
  return join(common, ownFolderName, `accepted-${sha256(prefix)}.json`);
}

function listFile({ common }: GitFolders): string {
  return join(common, ownFolderName, "projects");
}
