// `install` runs after every pull, and mostly has nothing to do. When it finds that, it leaves a note in the stat
// cache. The next one need then only stat the files that the first one read, and does not open the project.

import { join } from "node:path";
import { isStateInUse } from "../activation/history/state-folder.js";
import { recallInSync } from "../activation/plan/stat-cache.js";
import { layoutOf, unreadFolderOf } from "../agents/layout.js";
import { agents } from "../agents/table.js";
import { ownFileNames } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { realPathOf } from "../platform/files.js";
import { recordingClone } from "./autosync-files.js";
import { unmarkedConflicts } from "./unmarked-conflicts.js";

export interface InSyncNote {
  /** What the install rested on besides files. */
  surroundings: string;
  frozen: boolean;
  agents: string[];
  copy: boolean;
  hasComponents: boolean;
  generation: number;
}

/**
 * What the last `install` answered, if it had nothing to do and nothing has changed since. It takes no lock:
 * while no other process holds one or has left work behind, the files that it sees are one committed state.
 */
export async function answerIfInSync(
  scope: Scope,
  context: Context,
  frozen: boolean,
): Promise<Pick<InSyncNote, "agents" | "generation"> | undefined> {
  if (context.hasOuterPolicy || isStateInUse(scope)) return undefined;
  const note = recallInSync<InSyncNote>(scope, (one) => one.frozen === frozen);
  if (!note || note.surroundings !== (await surroundingsOf(scope, note))) return undefined;
  return (await unmarkedConflicts(scope)).length === 0 ? note : undefined;
}

/** Where the project's files and the agents' folders really are. Links decide that and, with `-g`, the environment. */
export async function surroundingsOf(
  scope: Scope,
  { agents: ids, copy, hasComponents }: Pick<InSyncNote, "agents" | "copy" | "hasComponents">,
): Promise<string> {
  const roots = layoutOf(
    scope,
    ids.map((id) => assertDefined(agents.find((agent) => agent.id === id))),
    copy,
  );
  const ownFiles = ownFileNames.map((name) => realPathOf(join(scope.root, name)));
  // The first install after autosync has begun its record must be noted there.
  const isRecorded = recordingClone(scope) !== undefined;
  if (!hasComponents) return JSON.stringify([scope.root, ownFiles, roots, isRecorded]);
  const { folders, configs } = (await import("../agents/components/targets.js")).componentPlaces(scope);
  const { loadedFiles, realOf } = await import("../agents/components/rule-places.js");
  return JSON.stringify([
    scope.root,
    ownFiles,
    roots,
    isRecorded,
    realPathOf(unreadFolderOf(scope, "extension")),
    realPathOf(unreadFolderOf(scope, "on-demand")),
    folders,
    [...configs.keys()],
    loadedFiles(scope, ids).map(([, files]) => files.map(realOf)),
  ]);
}
