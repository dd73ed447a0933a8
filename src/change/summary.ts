import type { PlannedStep } from "../activation/plan/plan.js";
import { presetChanges } from "../install/presets/summary.js";
import { samePin } from "../manifest/lockfile.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PresetChange } from "../manifest/preset-types.js";
import { assertDefined, byBytes } from "../platform/collections.js";
import { hiddenPins, namesInUse } from "../project/personal.js";
import type { Project } from "../project/project.js";
import type { ProjectState } from "../project/state.js";
import { layerStates } from "../project/state.js";
import type { ChangeResult, PackageChange, PlanStep, Report } from "../types.js";
import type { Decided } from "./apply.js";

type Step = Pick<PlannedStep, "path" | "before" | "after" | "save" | "config"> & {
  name?: string | undefined;
};

/** A change's result, as far as it is known before the change is applied. */
export function summarise(
  { project, final, powers, signatures }: Decided,
  { to, steps }: { to: number; steps: readonly Step[] },
): Omit<ChangeResult, "outcome" | keyof Report> {
  const agents = final.agents().map(({ id }) => id);
  const presets = changedPresets(project, final);
  const described = { ...describeSteps(project, final, steps), ...(presets.length > 0 && { presets }) };
  return { generation: to, agents, ...described, powers, signatures, saved: [] };
}

/** Against the lockfile or, where a pull changed that first, against the active generation. */
function changedPresets(project: Project, { file }: ProjectState): PresetChange[] {
  const own = presetChanges(project.file.presets, file.presets);
  return own.length > 0 || !project.active
    ? own
    : presetChanges(new Map(Object.entries(project.active.presets ?? {})), file.presets);
}

/** What a change does to packages, against the lockfile or, where git changed that first, against the disk. */
export function describeSteps(
  project: Project,
  final: ProjectState,
  steps: readonly Step[],
): { changes: PackageChange[]; plan: PlanStep[] } {
  const [pins, after, activePins] = [project.pins, final.pins, project.activeState().pins];
  const [wasOn, isOn] = [namesInUse(project), namesInUse(final)];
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
  const changes = names.flatMap((name): PackageChange[] => {
    const to = after.get(name);
    const keepsPin = samePin(pins.get(name), to);
    const isToggled = keepsPin && wasOn.has(name) !== isOn.has(name);
    if (keepsPin && !isToggled && !moved.has(name)) return [];
    const from = keepsPin && !isToggled ? activePins.get(name) : pins.get(name);
    const stays = !isOn.has(name) ? "disabled" : isToggled ? "enabled" : "placed";
    const action = !to ? "removed" : !from ? "added" : samePin(from, to) ? stays : "updated";
    return [
      {
        name,
        action,
        from: from ? describePackage(name, from) : null,
        to: to ? describePackage(name, to) : null,
      },
    ];
  });
  const named = new Set(changes.map(({ name }) => name));
  return {
    changes: [...changes, ...hiddenChanges(project, final).filter(({ name }) => !named.has(name))],
    plan,
  };
}

/** What happens to the pins that no agent gets, since the other layer has one of the same name. */
function hiddenChanges(project: ProjectState, final: ProjectState): PackageChange[] {
  if (!project.personal) return [];
  const [before, after] = [layerStates(project), layerStates(final)];
  return [...hiddenPins(project.personal)].flatMap(([name, from]): PackageChange[] => {
    const to = after[before.team.pins.get(name) === from ? "team" : "own"].pins.get(name);
    if (samePin(from, to)) return [];
    const summary = to ? describePackage(name, to) : null;
    return [{ name, action: to ? "updated" : "removed", from: describePackage(name, from), to: summary }];
  });
}
