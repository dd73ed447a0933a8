import { isDeepStrictEqual } from "node:util";
import { resolveUpdate, selected } from "../change/resolution.js";
import { newerPreset, ownPresets } from "../change/update-presets.js";
import { newSkills } from "../change/upstream.js";
import { describePreset } from "../install/presets/summary.js";
import { constraintsOf } from "../install/resolve/constraints.js";
import { newerRelease } from "../install/resolve/versions.js";
import { sourcesAtOnce } from "../install/sources/open.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PresetSummary } from "../manifest/preset-types.js";
import type { NewSkill, PackageSummary } from "../manifest/public-types.js";
import { mapConcurrently, sortedEntries } from "../platform/collections.js";
import { type ErrorCode, rethrowUnlessUserError, SkillpmError } from "../platform/errors.js";
import { chosenLayer, layerOf } from "../project/chosen-layer.js";
import { operate } from "../project/context.js";
import { presetMarkOf } from "../project/layers.js";
import type { Project } from "../project/project.js";
import { withPreview } from "../project/staging.js";
import type { PackageSelection, Report, SourceOptions } from "../types.js";

export interface OutdatedOptions extends SourceOptions, PackageSelection {}

export interface OutdatedPackage {
  name: string;
  current: PackageSummary;
  /** What `update` would pin, if that is something else. */
  wanted: PackageSummary | null;
  /** The newest version, if the package's range or tag does not allow it. */
  latest: string | null;
  /** Set if other packages need it at a version that `latest` is not: their names. */
  heldBy?: string[];
}

export interface OutdatedPreset {
  name: string;
  current: PresetSummary;
  wanted: PresetSummary | null;
  latest: string | null;
}

export interface OutdatedResult extends Report {
  /** The packages that have something newer. */
  packages: OutdatedPackage[];
  /** Set if presets have. */
  presets?: OutdatedPreset[];
  /** What could not be checked, or would block an update. */
  problems: { names: string[]; code: ErrorCode; message: string; hint: string }[];
  /** The skills that a source has gained since the project's skills were pinned from it. */
  newSkills: NewSkill[];
}

/** Reports the packages whose sources have something newer. It changes nothing but the cache. */
export function outdated(options: OutdatedOptions = {}): Promise<OutdatedResult> {
  return operate("outdated", options, (scope, context) =>
    withPreview(scope, context, async (project, context) => {
      const current = layerOf(project, chosenLayer(project, options));
      const { pins, blockers, moved } = await resolveUpdate(current, context, options);
      const isSelected = selected(current, options);
      const constraints = constraintsOf(moved.requests, pins);
      const blocked = new Set(blockers.flatMap(({ names }) => names));
      const failures: { names: string[]; error: SkillpmError }[] = [...blockers];
      const failed = (name: string) => (error: unknown) => {
        rethrowUnlessUserError(error);
        failures.push({ names: [name], error });
      };
      const own = ownPresets(moved, options).map(({ name }) => name);
      const presets: OutdatedPreset[] = [];
      for (const [name, pin] of current.file.presets ?? []) {
        const next = moved.file.presets?.get(name);
        if (!next || blocked.has(name)) continue;
        const latest = own.includes(name) && (await newerPreset(name, next, context).catch(failed(name)));
        const wanted = next === pin ? null : describePreset(name, next);
        if (wanted || latest)
          presets.push({ name, current: describePreset(name, pin), wanted, latest: latest || null });
      }
      const packages = await mapConcurrently(
        sortedEntries(current.pins),
        sourcesAtOnce,
        async ([name, pin]) => {
          const next = pins.get(name);
          if (!next || blocked.has(name)) return [];
          const needs = constraints.get(name) ?? [];
          const latest = await (isSelected(name) && hasOwnRef(current, name)
            ? newerRelease(next, needs, context)
            : Promise.resolve(undefined)
          ).catch(failed(name));
          const wanted =
            isDeepStrictEqual(next.source, pin.source) && next.digest === pin.digest
              ? null
              : describePackage(name, next);
          if (!wanted && !latest) return [];
          const heldBy: string[] = [];
          for (const need of latest ? needs : [])
            if (need.by !== null && (await newerRelease(next, [need], context))) heldBy.push(need.by);
          return {
            name,
            current: describePackage(name, pin),
            wanted,
            latest: latest ?? null,
            ...(heldBy.length > 0 && { heldBy }),
          };
        },
      );
      const problems = failures.map(({ names, error: { code, message, hint } }) => ({
        names,
        code,
        message,
        hint,
      }));
      // A source that could not be read has been reported already.
      const unread = new Set(
        failures.flatMap(({ names, error }) => (error.code === "skill-not-found" ? [] : names)),
      );
      const isRead = (name: string) => isSelected(name) && !unread.has(name);
      return {
        packages: packages.flat(),
        ...(presets.length > 0 && { presets }),
        problems,
        newSkills: await newSkills(current, isRead, context),
      };
    }),
  );
}

/** A range that a preset gives is not the project's to go beyond. */
function hasOwnRef({ layers, file }: Project, name: string): boolean {
  const { entry } = presetMarkOf(layers, name).preset ?? {};
  return entry === undefined || entry === "replaced" || file.settings.packages?.[name]?.ref !== undefined;
}
