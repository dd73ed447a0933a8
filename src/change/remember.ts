import { join } from "node:path";
import { recordPath } from "../activation/history/generations.js";
import { baseName } from "../activation/history/records.js";
import { statePath } from "../activation/history/state-folder.js";
import type { Placements } from "../activation/plan/placement.js";
import { fileOfPath } from "../activation/plan/placement.js";
import type { PlannedStep } from "../activation/plan/plan.js";
import type { InSync } from "../activation/plan/stat-cache.js";
import type { LockedContext } from "../activation/transaction/journal.js";
import { hasComponents, isLive } from "../manifest/lockfile.js";
import { ownFileNames, patchFolderName, vendorFiles } from "../manifest/names.js";
import { patchFileOf } from "../manifest/patches/record.js";
import { scopePath } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { isSystemError } from "../platform/errors.js";
import { realPathOf } from "../platform/files.js";
import type { Moment } from "../platform/stamp.js";
import { sourceInputs } from "../project/changed-sources.js";
import type { InSyncNote } from "../project/in-sync.js";
import { surroundingsOf } from "../project/in-sync.js";
import { namesWithPatchFiles } from "../project/patch-files.js";
import type { Project } from "../project/project.js";
import type { Decided } from "./apply.js";

/**
 * Saves what this command has learnt of the disk, so that the next need not hash it again. `quietSync` is the intent
 * of a plain install that had nothing to do and nothing to say.
 */
export async function rememberDisk(
  context: LockedContext,
  { project, wanted }: Decided,
  {
    since,
    steps,
    quietSync,
  }: { since: Moment; steps: readonly PlannedStep[]; quietSync: { frozen: boolean } | undefined },
): Promise<void> {
  const switched = new Set(steps.map(({ path }) => path));
  const keeps = (path: string) => !switched.has(path) && (wanted.has(path) || project.places().has(path));
  try {
    const note = quietSync && (await inSyncNote(project, context, { frozen: quietSync.frozen, wanted }));
    project.statCache.save(since, keeps, note);
  } catch (error) {
    // The outcome is settled, and a cache that could not be written costs the next command only time.
    if (!isSystemError(error)) throw error;
  }
}

/**
 * The note that lets the next install skip its work. There is none under a policy, which can
 * name keys and expiry dates, nor where the agents are detected anew each time. A personal layer also rests on git's
 * index, and a live link on its folder.
 */
async function inSyncNote(
  project: Project,
  context: Context,
  { frozen, wanted }: { frozen: boolean; wanted: Placements },
): Promise<Omit<InSync<InSyncNote>, "stamp"> | undefined> {
  const { scope, active, settings, layers, pins } = project;
  const hasPolicy = context.hasOuterPolicy || layers.some((layer) => layer.settings.policy);
  const restsOnMore = project.personal !== undefined || [...pins.values()].some(isLive);
  if (!active || !settings.agents || hasPolicy || restsOnMore) return undefined;
  const layout = {
    agents: project.agents().map(({ id }) => id),
    copy: settings.copy ?? false,
    hasComponents: settings.suggest === true || [...pins.values()].some(hasComponents),
  };
  const ownFiles = ownFileNames.map((name) => join(scope.root, name));
  const state = [
    statePath(scope, "pointer"),
    statePath(scope, "store"),
    statePath(scope, "ignore"),
    recordPath(scope, active.number),
    ...(active.base.hash === null ? [] : [statePath(scope, "generations", baseName(active.base.hash))]),
  ];
  const patchFiles = namesWithPatchFiles(scope).map(patchFileOf);
  const inputs = [
    ...[...ownFiles, ...ownFiles.map(realPathOf), ...state].map((path) => scopePath(scope, path)),
    patchFolderName,
    ...patchFiles.flatMap((file) => [file, scopePath(scope, realPathOf(join(scope.root, file)))]),
    ...sourceInputs(scope, project.enabled).map((path) => scopePath(scope, path)),
    ...(settings.vendor === undefined ? [] : vendorFiles),
    ...[...wanted].flatMap(([path, { content }]) =>
      content.type === "entry" ? fileOfPath(path, content) : [],
    ),
  ];
  const surroundings = await surroundingsOf(scope, layout);
  return {
    inputs: [...new Set(inputs)],
    note: { ...layout, surroundings, frozen, generation: active.number },
  };
}
