import { consumerNeeds, type Need } from "../activation/trust.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Scope } from "../manifest/scope.js";
import { rootsOf } from "./current.js";
import { outsideNeeds, ownFilePath } from "./guard.js";

/** Everything that any change to this project could need trust for. */
export function projectNeeds(scope: Scope, project: ProjectFile): Need[] {
  if (scope.global) return [];
  const paths = [
    ...rootsOf(scope, project).map(({ path }) => `${path}/*`),
    ...[projectFileName, lockfileName].map((name) => ownFilePath(scope, name)),
  ];
  return [...outsideNeeds(scope, paths), ...consumerNeeds(scope, project.settings.consumers ?? {})];
}
