import { mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import { refuseForeignState } from "../activation/history/state-folder.js";
import { componentPlaces } from "../agents/components/targets.js";
import type { Owned } from "../change/candidate.js";
import { localSources, ownedPaths } from "../change/candidate.js";
import type { StagingContext } from "../install/sources/source.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import { diskPath, findScope, type Scope } from "../manifest/scope.js";
import { type Context, throwIfCancelled, type Warning } from "../platform/context.js";
import { explain } from "../platform/errors.js";
import { removeTree } from "../platform/files.js";
import { environment, temporaryFolder, withInvocation } from "../platform/invocation.js";
import { redact } from "../platform/secrets.js";
import type { PolicyOptions, Report, SourceOptions } from "../types.js";
import type { Current, Files } from "./project.js";
import { readCurrent } from "./project.js";
import { warnIfUnsettled } from "./recovery.js";

/** What every operation starts and ends with: its scope, its warnings, and errors that have codes. */
export async function operate<T extends object>(
  command: string,
  options: SourceOptions & PolicyOptions,
  body: (scope: Scope, context: Context) => Promise<T>,
  locate: (options: SourceOptions) => Scope = findScope,
): Promise<T & Report> {
  const warnings: Warning[] = [];
  const said = new Set<string>();
  const context: Context = {
    command,
    signal: options.signal,
    offline: options.offline ?? false,
    interactive: options.interactive ?? false,
    hasOuterPolicy: Boolean(options.policy ?? environment().SKILLPM_POLICY),
    memory: new Map(),
    progress: (phase, message) => tell(() => options.onProgress?.({ phase, message: redact(message) })),
    warn(code, message) {
      if (said.has(message)) return;
      said.add(message);
      const warning = { code, message: redact(message) };
      warnings.push(warning);
      tell(() => options.onWarning?.(warning));
    },
  };
  try {
    throwIfCancelled(options.signal);
    return await withInvocation({ global: options.global }, async () => {
      const scope = locate(options);
      await refuseForeignState(scope);
      return { ...(await body(scope, context)), warnings };
    });
  } catch (error) {
    throw explain(error);
  }
}

/** A listener's own failure must not cut short a switch or an undo. */
function tell(listener: () => void): void {
  try {
    listener();
  } catch {
    // There is nobody else to tell.
  }
}

export function workspaceIn(
  folder: string,
  scope: Scope,
  context: Context,
  current: Current,
  owned: Owned,
): StagingContext {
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
    ...context,
    scope,
    outputs: () => (outputs ??= findOutputs()),
    newFolder: () => join(folder, "packages", String(count++)),
  };
}

/** For a reader that stages nothing, and believes nothing in the state folder. */
export function readerWorkspace(scope: Scope, context: Context, files: Files): StagingContext {
  const current = { ...files, pointer: undefined, active: undefined, activePins: new Map() };
  return workspaceIn("", scope, context, current, ownedPaths(scope, current));
}

/** For readers that fetch and stage. They take no lock. */
export function withPreview<T>(
  scope: Scope,
  context: Context,
  use: (current: Current, context: StagingContext) => Promise<T>,
): Promise<T> {
  warnIfUnsettled(scope, context);
  const current = readCurrent(scope);
  return withScratchFolder((folder) =>
    use(current, workspaceIn(folder, scope, context, current, ownedPaths(scope, current))),
  );
}

/** For work that must write nothing in the project. */
export async function withScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(temporaryFolder(), "skillpm-"));
  try {
    return await use(folder);
  } finally {
    removeTree(folder);
  }
}
