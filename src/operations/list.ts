import type { Namesake } from "../agents/precedence.js";
import { describePreset } from "../install/presets/summary.js";
import { dependentsOf } from "../manifest/dependencies.js";
import { normaliseName } from "../manifest/names.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PresetMark, PresetSummary } from "../manifest/preset-types.js";
import type { PackageSummary, PersonalMarks } from "../manifest/public-types.js";
import { diskPath, realFolderOf } from "../manifest/scope.js";
import { sortedEntries } from "../platform/collections.js";
import { lstatIfExists } from "../platform/files.js";
import { operate } from "../project/context.js";
import { readLayers } from "../project/layered-files.js";
import { presetMarkOf } from "../project/layers.js";
import { namesakesOf } from "../project/namesakes.js";
import { marksOf, namesInUse, warnOfShadowed } from "../project/personal.js";
import { warnIfUnsettled } from "../project/recovery.js";
import { layerStates } from "../project/state.js";
import type { Report, ScopeOptions } from "../types.js";

export interface ListedPackage extends PackageSummary, PersonalMarks, PresetMark {
  /** The folder that holds its files, as opposed to the agents' links or copies. */
  path: string;
  /** Whether that folder exists. `audit` checks what is in it. */
  installed: boolean;
  /** False if it is disabled, or only disabled packages need it. */
  enabled: boolean;
  /** Whether the project file or one of its presets names it. Otherwise it is only a dependency. */
  requested: boolean;
  /** The packages that depend on it. */
  neededBy: string[];
}

export interface ListResult extends Report {
  packages: ListedPackage[];
  /** Set if the project extends any. */
  presets?: PresetSummary[];
  /** The names that are also among the user's global packages. */
  namesakes: Namesake[];
}

export interface ListOptions extends ScopeOptions {
  /** List only the packages of these names. A name that the project lacks is no error. */
  names?: readonly string[] | undefined;
}

export function list(options: ListOptions = {}): Promise<ListResult> {
  return operate("list", options, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const project = await readLayers(scope, context);
    const { pins, requests, roots } = project;
    const { layers } = layerStates(project).team;
    const enabled = namesInUse(project);
    warnOfShadowed(context, project.personal?.shadowed);
    const dependents = dependentsOf(pins);
    const names = new Set(options.names?.map(normaliseName));
    const isAsked = (name: string) => names.size === 0 || names.has(name);
    const packages = sortedEntries(pins)
      .filter(([name]) => isAsked(name))
      .map(([name, pin]) => {
        const path = realFolderOf(name, pin, roots());
        return {
          ...describePackage(name, pin),
          ...marksOf(project, name),
          ...presetMarkOf(layers, name),
          path,
          installed: lstatIfExists(diskPath(scope, path)) !== undefined,
          enabled: enabled.has(name),
          requested: requests.has(name),
          neededBy: dependents.get(name) ?? [],
        };
      });
    const presets = layers.flatMap(({ preset }) => (preset ? describePreset(preset.name, preset.pin) : []));
    return {
      packages,
      ...(presets.length > 0 && { presets }),
      namesakes: namesakesOf(project, context).filter(({ name }) => isAsked(name)),
    };
  });
}
