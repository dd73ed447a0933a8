import { type Resolution, resolve } from "../install/resolve.js";
import type { Workspace } from "../install/sources/source.js";
import type { Current } from "./current.js";
import { knownNames, requireProject } from "./current.js";
import type { PackageSelection } from "./types.js";

/** What an update would pin. `outdated` and `diff` show this very result. */
export function resolveUpdate(
  current: Current,
  workspace: Workspace,
  selection: PackageSelection,
): Promise<Resolution> {
  requireProject(workspace.scope, current);
  const refreshes = selected(current, selection);
  const held = knownNames(selection.exclude ?? [], current);
  return resolve(current.project.requests, current.pins, workspace, { refreshes, held });
}

export function selected(
  current: Current,
  { names = [], exclude = [] }: PackageSelection,
): (name: string) => boolean {
  const [named, excluded] = [knownNames(names, current), knownNames(exclude, current)];
  return (name) => (named.size === 0 || named.has(name)) && !excluded.has(name);
}
