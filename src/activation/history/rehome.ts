import { isAbsolute, join, relative } from "node:path";
import type { Scope } from "../../manifest/scope.js";
import { realPathOf } from "../../platform/files.js";
import { homeFolder } from "../../platform/invocation.js";
import { isWithin, toPosix } from "../../platform/paths.js";
import type { WholeRecord } from "./records.js";

/** The home folder for a record to note. A project's records need none, as their paths are relative. */
export function homeOf(scope: Scope): string | undefined {
  return scope.global ? realPathOf(homeFolder()) : undefined;
}

/**
 * The user's records have absolute paths. In a home folder that was copied or moved, those paths must mean the files
 * that came along, and never the ones in the original.
 */
export function rehomed(scope: Scope, record: WholeRecord): WholeRecord {
  const [then, now] = [record.home, homeOf(scope)];
  if (then === undefined || now === undefined || then === now) return record;
  const moved = (path: string) =>
    isAbsolute(path) && isWithin(then, join(path)) ? toPosix(join(now, relative(then, path))) : path;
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
