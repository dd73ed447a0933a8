import { join } from "node:path";
import { finding } from "../manifest/audit-rules.js";
import { personalFileName } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import { diskPath, scopePath } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { invocation } from "../platform/invocation.js";
import { ignoredFoldersIn } from "../platform/work-tree.js";
import { findProjects } from "../project/find-projects.js";
import type { ProjectState } from "../project/state.js";

/** Names the projects below this one. A recursive audit comes to each of them, so it has none to name. */
export async function nestedProjects(
  { scope, places }: ProjectState,
  { signal }: Context,
): Promise<Finding[]> {
  if (scope.global || invocation().recursion) return [];
  // What git ignores is no part of a commit, and is most of what there is to search.
  const ignored = await ignoredFoldersIn(scope.root).catch((error: unknown) => {
    // Without git's word on it, everything is searched.
    rethrowUnlessUserError(error);
    return [];
  });
  // A project file that a package ships makes no project.
  const leaveOut = [...ignored, ...[...places().keys()].map((path) => diskPath(scope, path))];
  const { projects } = await findProjects(scope.root, { signal, leaveOut });
  return projects.flatMap(({ folder, file, problem }) => {
    if (!problem && (folder === scope.root || file === personalFileName)) return [];
    const path = scopePath(scope, problem ? folder : join(folder, file ?? ""));
    const message = problem
      ? `${path} may hold a project, but could not be searched: ${problem.message}`
      : `${path} makes a project that this audit did not cover; ${quotedCommand`audit --recursive`} does`;
    return finding("nested-project", null, path, message);
  });
}
