// `install` runs after every pull, and mostly has nothing to do. When it finds that, it leaves a note in the stat
// cache. The next one need then only stat the files that the first one read, and does not open the project.

import { join } from "node:path";
import { recordPath } from "../activation/history/generations.js";
import { baseName } from "../activation/history/records.js";
import { isStateInUse, statePath } from "../activation/history/state-folder.js";
import type { Placements } from "../activation/plan/placement.js";
import { fileOfPath } from "../activation/plan/placement.js";
import type { InSync } from "../activation/plan/stat-cache.js";
import { recallInSync } from "../activation/plan/stat-cache.js";
import { findAgents } from "../agents/choose.js";
import { extensionRootOf, layoutOf } from "../agents/layout.js";
import { lockfileName, vendorFiles } from "../manifest/names.js";
import type { Scope } from "../manifest/scope.js";
import { scopePath } from "../manifest/scope.js";
import type { Context } from "../platform/context.js";
import { realPathOf } from "../platform/files.js";
import type { Project } from "./project.js";

interface Note {
  /** What the install rested on besides files. */
  surroundings: string;
  frozen: boolean;
  agents: string[];
  copy: boolean;
  hasExtensions: boolean;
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
): Promise<Pick<Note, "agents" | "generation"> | undefined> {
  if (context.hasOuterPolicy || isStateInUse(scope)) return undefined;
  const note = recallInSync<Note>(scope, (one) => one.frozen === frozen);
  return note && note.surroundings === (await surroundingsOf(scope, note)) ? note : undefined;
}

/**
 * The note for an install that had nothing to do and nothing to say. There is none under a policy, which can
 * name keys and expiry dates, nor where the agents are detected anew each time.
 */
export async function inSyncNote(
  project: Project,
  context: Context,
  { frozen, wanted }: { frozen: boolean; wanted: Placements },
): Promise<Omit<InSync<Note>, "stamp"> | undefined> {
  const { scope, active, settings, layers, pins } = project;
  const hasPolicy = context.hasOuterPolicy || layers.some((layer) => layer.settings.policy);
  if (!active || !settings.agents || hasPolicy) return undefined;
  const layout = {
    agents: project.agents().map(({ id }) => id),
    copy: settings.copy ?? false,
    hasExtensions: [...pins.values()].some(({ kind }) => kind === "extension"),
  };
  const ownFiles = [...layers.map(({ file }) => file), lockfileName].map((name) => join(scope.root, name));
  const state = [
    statePath(scope, "pointer"),
    statePath(scope, "store"),
    recordPath(scope, active.number),
    ...(active.base.hash === null ? [] : [statePath(scope, "generations", baseName(active.base.hash))]),
  ];
  const inputs = [
    ...[...ownFiles, ...ownFiles.map(realPathOf), ...state].map((path) => scopePath(scope, path)),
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

/** Where agents read from depends on links among their folders and, with `-g`, on the environment. */
async function surroundingsOf(
  scope: Scope,
  { agents, copy, hasExtensions }: Pick<Note, "agents" | "copy" | "hasExtensions">,
): Promise<string> {
  const roots = layoutOf(scope, findAgents(agents, scope), copy);
  if (!hasExtensions) return JSON.stringify([scope.root, roots]);
  const { folders, configs } = (await import("../agents/components/targets.js")).componentPlaces(scope);
  return JSON.stringify([scope.root, roots, extensionRootOf(scope, roots), folders, [...configs.keys()]]);
}
