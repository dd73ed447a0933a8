import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import type { Scope } from "../../manifest/scope.js";
import { realPathOf } from "../../platform/files.js";
import { homeFolder } from "../../platform/invocation.js";
import { isWithin, toPosix } from "../../platform/paths.js";
import type { WholeRecord } from "./records.js";
import { statePath } from "./state-folder.js";

/** The home folder for a record to note. A project's records need none, as their paths are relative. */
export function homeOf(scope: Scope): string | undefined {
  return scope.global ? realPathOf(homeFolder()) : undefined;
}

/**
 * What `-g` stores has absolute paths. In a home folder that was copied or moved, they must mean the files that came
 * along, and never those in the original. This returns the function that says so, or undefined if no path changes.
 */
export function rehomer(
  scope: Scope,
  noted: string | undefined,
  paths: Iterable<string>,
): ((path: string) => string) | undefined {
  const now = homeOf(scope);
  const then = now && (noted ?? originalHome(scope, now, paths));
  if (!now || !then || then === now) return undefined;
  const isMoved = (path: string) =>
    isAbsolute(path) && isWithin(then, join(path)) && !(isWithin(then, now) && isWithin(now, join(path)));
  return (path) => (isMoved(path) ? toPosix(join(now, relative(then, path))) : path);
}

/** Version 0.1.0 noted no home folder. One above a path shows itself by having a state folder just where this one has. */
function originalHome(scope: Scope, now: string, paths: Iterable<string>): string | undefined {
  if (!isWithin(now, scope.root)) return undefined;
  const state = relative(now, statePath(scope));
  const seen = new Set<string>();
  for (const path of paths) {
    if (!isAbsolute(path) || isWithin(now, join(path))) continue;
    for (let folder = dirname(join(path)); !seen.has(folder); folder = dirname(folder)) {
      if (existsSync(join(folder, state))) return folder;
      seen.add(folder);
    }
  }
  return undefined;
}

export function rehomed(scope: Scope, record: WholeRecord): WholeRecord {
  const moved = rehomer(scope, record.home, record.placed.keys());
  if (!moved) return record;
  const keysMoved = <T>(table: Map<string, T>) =>
    new Map([...table].map(([path, one]) => [moved(path), one]));
  const { placed, owners, adopted, saved, profiles } = record;
  return {
    ...record,
    placed: keysMoved(placed),
    owners: keysMoved(owners),
    adopted: adopted.map(moved),
    saved: saved.map((one) => ({ ...one, path: moved(one.path) })),
    profiles:
      profiles &&
      Object.fromEntries(Object.entries(profiles).map(([variable, values]) => [variable, values.map(moved)])),
  };
}
