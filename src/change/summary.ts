import { isDeepStrictEqual } from "node:util";
import type { PlannedStep } from "../activation/plan/plan.js";
import { enabledPins } from "../manifest/dependencies.js";
import { describePackage } from "../manifest/package-summary.js";
import type { ProjectFile } from "../manifest/project-file.js";
import type { Pins } from "../manifest/schemas/lockfile.js";
import { assertDefined, byBytes } from "../platform/collections.js";
import type { Current } from "../project/project.js";
import type { PackageChange, PlanStep } from "../types.js";

type Step = Pick<PlannedStep, "path" | "before" | "after" | "save" | "config"> & {
  name?: string | undefined;
};

/** What a change does to packages, against the lockfile or, where git changed that first, against the disk. */
export function summarise(
  { project, pins, activePins }: Current,
  { project: nextProject, pins: after }: { project: ProjectFile; pins: Pins },
  steps: readonly Step[],
): { changes: PackageChange[]; plan: PlanStep[] } {
  const plan = steps.map(
    ({ path, before, after: content, save, config }): PlanStep => ({
      path,
      action: !before ? "create" : content ? "replace" : "delete",
      type: ({ folder: "folder", link: "link", file: "file", entry: "file" } as const)[
        assertDefined(content ?? before).type
      ],
      entries: [
        ...new Set(config?.edits.map(({ keys }) => keys.filter((key) => !key.startsWith("@")).join("."))),
      ],
      saves: save,
    }),
  );
  const moved = new Set(
    steps.flatMap(({ name, config }) => config?.edits.map((edit) => edit.name) ?? name ?? []),
  );
  const names = [...new Set([...pins.keys(), ...activePins.keys(), ...after.keys()])].toSorted(byBytes);
  const [wasOn, isOn] = [enabledPins(project, pins), enabledPins(nextProject, after)];
  const changes = names.flatMap((name): PackageChange[] => {
    const to = after.get(name);
    const keepsPin = isDeepStrictEqual(pins.get(name), to);
    const isToggled = keepsPin && wasOn.has(name) !== isOn.has(name);
    if (keepsPin && !isToggled && !moved.has(name)) return [];
    const from = keepsPin && !isToggled ? activePins.get(name) : pins.get(name);
    const stays = !isOn.has(name) ? "disabled" : isToggled ? "enabled" : "placed";
    const action = !to ? "removed" : !from ? "added" : isDeepStrictEqual(from, to) ? stays : "updated";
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
