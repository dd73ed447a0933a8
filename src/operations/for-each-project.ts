import { join, relative } from "node:path";
import { personalFileName, projectFileName } from "../manifest/names.js";
import { startingFolder } from "../manifest/scope.js";
import { checkpoint, type Warning } from "../platform/context.js";
import { type ErrorCode, explain, failureOf, SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { folderFlagFor } from "../platform/hints.js";
import { absolutePath, invocation, type Recursion, withInvocation } from "../platform/invocation.js";
import { toPosix } from "../platform/paths.js";
import type { FoundProject } from "../project/find-projects.js";
import type { PolicyOptions, Report, ScopeOptions } from "../types.js";

/** What an operation returned for one project, or why it failed there. `path` starts from the folder that was searched. */
export type ProjectResult<T> = { path: string } & (
  | { result: T; error: null }
  | { result: null; error: { code: ErrorCode; message: string; hint: string } }
);

export interface ProjectsResult<T> extends Report {
  /** False if the operation failed in some project, or gave a result whose own `ok` is false. */
  ok: boolean;
  /** The folder that was searched. */
  root: string;
  projects: ProjectResult<T>[];
  /** The git repositories whose root is in no project, so that nothing looked at what agents load there. */
  skipped: string[];
}

/**
 * Calls an operation in every project in and below `cwd`, one after another. The calls share what they learn from
 * sources and nothing else, so a failure in one neither stops nor undoes another.
 */
export async function forEachProject<Options extends ScopeOptions, T extends object>(
  operation: (options: Options) => Promise<T>,
  options: NoInfer<Options> & PolicyOptions,
): Promise<ProjectsResult<T>>;
export async function forEachProject<T extends object>(
  operation: (options: ScopeOptions) => Promise<T>,
): Promise<ProjectsResult<T>>;
export async function forEachProject<T extends object>(
  operation: (options: ScopeOptions & PolicyOptions) => Promise<T>,
  options: ScopeOptions & PolicyOptions = {},
): Promise<ProjectsResult<T>> {
  const { root, found, skipped } = await search(options);
  const pathOf = (folder: string) => toPosix(relative(root, folder)) || ".";
  const policy = options.policy === undefined ? undefined : absolutePath(root, options.policy);
  const { folderFlag = options.cwd } = invocation();
  const shared: Omit<Recursion, "path"> = { answers: new Map(), failures: new Map() };
  const warnings: Warning[] = [];
  const projects: ProjectResult<T>[] = [];
  for (const project of found) {
    const path = pathOf(project.folder);
    const named = <Event extends { message: string }>(event: Event) => ({
      ...event,
      message: `${path}: ${event.message}`,
    });
    const own: ScopeOptions & PolicyOptions = {
      ...options,
      cwd: project.folder,
      policy,
      onProgress: (event) => options.onProgress?.(named(event)),
      onWarning(warning) {
        warnings.push(named(warning));
        options.onWarning?.(named(warning));
      },
    };
    // A hint must lead to this project alone, so it does not repeat the line that was typed.
    const changes = {
      recursion: { ...shared, path },
      args: undefined,
      folderFlag: folderFlagFor(path, folderFlag),
    };
    try {
      await checkpoint(options.signal);
      if (!isStillThere(project)) continue;
      projects.push({ path, result: await withInvocation(changes, () => operation(own)), error: null });
    } catch (error) {
      const { code, message, hint } = failureOf(explain(error, project.folder));
      projects.push({ path, result: null, error: { code, message, hint } });
    }
  }
  // Options that make no sense are the caller's one mistake, and not that of every project.
  const [first] = projects;
  if (first?.error && projects.every(({ error }) => error?.code === "usage"))
    throw new SkillpmError("usage", first.error.message, first.error.hint);
  const ok = projects.every(
    ({ result, error }) => !error && !(result && "ok" in result && result.ok === false),
  );
  return { ok, root, projects, skipped: skipped.map(pathOf), warnings };
}

async function search(
  options: ScopeOptions,
): Promise<{ root: string; found: FoundProject[]; skipped: string[] }> {
  if (options.global)
    throw new SkillpmError(
      "usage",
      "--recursive works on projects, and -g on your own skills.",
      "Leave one out.",
    );
  try {
    const root = startingFolder(options);
    const { findProjects } = await import("../project/find-projects.js");
    const { projects, skipped } = await findProjects(root, { signal: options.signal });
    if (projects.length > 0) return { root, found: projects, skipped };
    const hint = "Go to a folder above the projects, or name one with -C.";
    throw new SkillpmError("no-project", `There is no ${projectFileName} in or below ${root}.`, hint);
  } catch (error) {
    throw explain(error);
  }
}

/**
 * The change to a project around this one may have removed it. A folder that lacks only its project file is refused
 * here, since the operation would go up from it and work on another project.
 */
function isStillThere({ folder, file = projectFileName, problem }: FoundProject): boolean {
  if (problem) throw problem;
  if ([projectFileName, personalFileName].some((name) => lstatIfExists(join(folder, name)))) return true;
  if (folder.includes("\ufffd"))
    throw new SkillpmError("unsafe-path", `The name of ${folder} is not UTF-8.`, "Rename the folder.");
  if (!lstatIfExists(join(folder, file))) return false;
  const hint = `Restore ${projectFileName} from version control, or delete ${file}.`;
  throw new SkillpmError("no-project", `${folder} has ${file}, but no ${projectFileName}.`, hint);
}
