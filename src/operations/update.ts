import { refuseBlockedUpdate } from "./blockers.js";
import { change } from "./change.js";
import { knownNames, requireProject } from "./current.js";
import { reconcile } from "./reconcile.js";
import type { ChangeOptions, ChangeResult } from "./types.js";

export interface UpdateOptions extends ChangeOptions {
  /** With none, every package. */
  names?: readonly string[] | undefined;
  exclude?: readonly string[] | undefined;
}

/** Moves pins to what their sources have now. If any cannot be checked, none moves. */
export function update(options: UpdateOptions = {}): Promise<ChangeResult> {
  return change("update", options, async (current, workspace) => {
    requireProject(workspace.scope, current);
    const { project } = current;
    const names = knownNames(options.names ?? [], current);
    const excluded = knownNames(options.exclude ?? [], current);
    const refreshes = (name: string) => (names.size === 0 || names.has(name)) && !excluded.has(name);
    const { pins, staged, blockers } = await reconcile(project, current.pins, workspace, refreshes);
    refuseBlockedUpdate(blockers);
    return { project, pins, staged, targets: new Set(staged.map(({ name }) => name)) };
  });
}
