import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Workspace } from "../install/sources/open.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { removeTree } from "../platform/files.js";
import { localSources, type Owned } from "./candidate.js";
import type { Current } from "./current.js";

export function workspaceIn(
  folder: string,
  scope: Scope,
  context: Context,
  current: Current,
  owned: Owned,
): Workspace {
  let count = 0;
  let outputs: Set<string> | undefined;
  const findOutputs = () => {
    const paths = [projectFileName, lockfileName, ...owned.pinned.keys(), ...owned.placed.keys()];
    const all = new Set(paths.map((path) => diskPath(scope, path)));
    // A skill that was installed where it lies is still a source.
    for (const source of localSources(scope, current.pins).keys()) all.delete(source);
    return all;
  };
  return {
    scope,
    context,
    outputs: () => (outputs ??= findOutputs()),
    newFolder: () => join(folder, "packages", String(count++)),
  };
}

/** For work that must write nothing in the project. */
export async function withScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "skillpm-"));
  try {
    return await use(folder);
  } finally {
    removeTree(folder);
  }
}
