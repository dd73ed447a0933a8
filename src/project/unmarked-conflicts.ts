// Git writes no markers into a file that `.gitattributes` calls `binary` or `-merge`. It leaves our side as it was, which
// looks like a finished merge and lacks all that the other side changed.

import { join } from "node:path";
import { readText } from "../manifest/documents.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { hasCode } from "../platform/errors.js";
import { gitFoldersOf, mayHaveConflicts } from "../platform/git-state.js";

/** Those of the team's two files that git has left so. One that somebody has changed or staged since is resolved. */
export async function unmarkedConflicts(scope: Scope): Promise<string[]> {
  const folders = scope.global ? undefined : gitFoldersOf(scope.root);
  if (!folders || !mayHaveConflicts(folders)) return [];
  const { oursIfUnmarked } = await import("../platform/committed.js");
  const plain = (text: string | undefined) => text?.replace(/^\ufeff|\r/g, "");
  const names: string[] = [];
  for (const name of [projectFileName, lockfileName]) {
    const ours = await oursIfUnmarked(scope.root, name).catch((error: unknown) => {
      if (!hasCode(error, "git-missing")) throw error;
      return undefined;
    });
    if (ours !== undefined && plain(ours) === plain(readText(join(scope.root, name), name))) names.push(name);
  }
  return names;
}
