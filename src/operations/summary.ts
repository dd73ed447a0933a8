import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Move } from "../activation/plan.js";
import { describePackage } from "../manifest/package-summary.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { byBytes, present } from "../platform/collections.js";
import type { Current } from "./current.js";
import type { PackageChange, PlanStep } from "./types.js";

type Step = Pick<Move, "path" | "before" | "after" | "save">;

/** What a change does to packages, against the lockfile or, where git changed that first, against the disk. */
export function summarise(
  { pins, activePins }: Current,
  after: Pins,
  steps: readonly Step[],
): { changes: PackageChange[]; plan: PlanStep[] } {
  const plan = steps.map(
    ({ path, before, after: content, save }): PlanStep => ({
      path,
      action: !before ? "create" : content ? "replace" : "delete",
      type: present(content ?? before).type,
      saves: save,
    }),
  );
  const moved = new Set(plan.filter(({ type }) => type !== "file").map(({ path }) => basename(path)));
  const names = [...new Set([...pins.keys(), ...activePins.keys(), ...after.keys()])].toSorted(byBytes);
  const changes = names.flatMap((name): PackageChange[] => {
    const to = after.get(name);
    const keepsPin = isDeepStrictEqual(pins.get(name), to);
    if (keepsPin && !moved.has(name)) return [];
    const from = keepsPin ? activePins.get(name) : pins.get(name);
    const action = !to ? "removed" : !from ? "added" : isDeepStrictEqual(from, to) ? "placed" : "updated";
    return [
      {
        name,
        action,
        from: from ? describePackage(name, from) : null,
        to: to ? describePackage(name, to) : null,
      },
    ];
  });
  return { changes, plan };
}
