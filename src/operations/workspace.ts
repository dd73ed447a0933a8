import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { componentPlaces } from "../agents/components/hosts.js";
import type { Workspace } from "../install/sources/source.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { removeTree } from "../platform/files.js";
import { localSources, type Owned, ownedPaths } from "./candidate.js";
import { type Current, type Files, readCurrent } from "./current.js";
import { warnIfUnsettled } from "./recovery.js";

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
    // An agent's config is no part of a `.codex` tree that lies there, since it gains other packages' entries.
    for (const config of componentPlaces(scope).configs.keys())
      if (dirname(config) !== scope.root) all.add(config);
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

/** For a reader that stages nothing, and believes nothing in the state folder. */
export function readerWorkspace(scope: Scope, context: Context, files: Files): Workspace {
  const current = { ...files, pointer: undefined, active: undefined, activePins: new Map() };
  let workspace: Workspace | undefined;
  const made = () => (workspace ??= workspaceIn("", scope, context, current, ownedPaths(scope, current)));
  return { scope, context, outputs: () => made().outputs(), newFolder: () => made().newFolder() };
}

/** For readers that fetch and stage. They take no lock. */
export function withPreview<T>(
  scope: Scope,
  context: Context,
  use: (current: Current, workspace: Workspace) => Promise<T>,
): Promise<T> {
  warnIfUnsettled(scope, context);
  const current = readCurrent(scope);
  return withScratchFolder((folder) =>
    use(current, workspaceIn(folder, scope, context, current, ownedPaths(scope, current))),
  );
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
