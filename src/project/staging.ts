import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { StagingContext } from "../install/sources/source.js";
import type { Scope } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { removeTree } from "../platform/files.js";
import { temporaryFolder } from "../platform/invocation.js";
import { sourceContext } from "./local-sources.js";
import type { Project } from "./project.js";
import { openProject } from "./project.js";
import { warnIfUnsettled } from "./recovery.js";

/** The context for staging packages below `folder`. `stored` is given where they are on their way to the store. */
export function stagingContext(
  context: Context,
  project: Project,
  folder: string,
  stored?: () => ReadonlySet<string>,
): StagingContext {
  let count = 0;
  return {
    ...sourceContext(context, project),
    newFolder: () => join(folder, "packages", String(count++)),
    wantsArchive: stored && ((digest) => !stored().has(digest)),
  };
}

/** For a command that downloads and stages, but changes nothing. It takes no lock. */
export async function withPreview<T>(
  scope: Scope,
  context: Context,
  use: (project: Project, context: StagingContext) => Promise<T>,
): Promise<T> {
  warnIfUnsettled(scope, context);
  const project = await openProject(scope, context);
  return withScratchFolder((folder) => use(project, stagingContext(context, project, folder)));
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
