import { type Resolution, resolve } from "../install/resolve.js";
import type { Workspace } from "../install/sources/source.js";
import { refuseBlockedUpdate } from "./blockers.js";
import { changedNames } from "./candidate.js";
import { change } from "./change.js";
import { type Current, knownNames, requireProject } from "./current.js";
import type { ChangeOptions, ChangeResult, PackageSelection } from "./types.js";

export interface UpdateOptions extends ChangeOptions, PackageSelection {
  /** Write the new pins, and activate nothing. */
  lockfileOnly?: boolean | undefined;
}

/** Moves pins to what their sources have now. If any cannot be checked, none moves. */
export function update(options: UpdateOptions = {}): Promise<ChangeResult> {
  const { lockfileOnly } = options;
  return change(
    "update",
    lockfileOnly ? { ...options, filesOnly: true } : options,
    async (current, workspace) => {
      const { project } = current;
      const { pins, staged, blockers } = await resolveUpdate(current, workspace, options);
      refuseBlockedUpdate(blockers);
      if (!lockfileOnly) return { project, pins, staged, targets: changedNames(current, project, pins) };
      if (project.settings.vendor && staged.length > 0) {
        workspace.context.warn(
          "vendor-stale",
          "The committed skill folders are not updated; `skillpm install` does that.",
        );
      }
      const active = current.lockText === null ? null : current.pins;
      return { project, pins: active, locks: pins, staged, targets: new Set(), skips: () => true };
    },
  );
}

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
