import compareBuild from "semver/functions/compare-build.js";
import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";
import validRange from "semver/ranges/valid.js";
import type { PinnedSource } from "../../manifest/schemas/lockfile.js";
import { byBytes } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import type { SourceSpec } from "./spec/type.js";

// A release is a version of an npm package, or a git tag that is a version, with or without a `v`.

/** The range that a spec's ref stands for, if it is one. */
export function rangeOf({ type, ref }: Pick<SourceSpec, "type" | "ref">): string | undefined {
  if (type === "git") return /^semver:(.*)$/.exec(ref ?? "")?.[1];
  return type === "npm" && ref !== undefined && validRange(ref) !== null ? ref : undefined;
}

/** Returns every range that the version must be in. There are none if the spec names a branch, tag or commit. */
export function rangesOf(spec: SourceSpec): string[] {
  const range = rangeOf(spec);
  return range === undefined ? [] : [range, ...(spec.alsoWithin ?? [])];
}

export function versionOf(source: PinnedSource): string | undefined {
  if (source.type === "npm") return source.version;
  // `valid` throws and catches inside, which is slow for each of a thousand pins on a branch.
  return (source.type === "git" && /\d\.\d/.test(source.ref ?? "") && valid(source.ref)) || undefined;
}

/** One repository may release many plugins, so Claude Code tags a version as `name--v1.2.3`. */
export function pluginTagPrefix(name: string): string {
  return `${name}--v`;
}

export function newestFirst(names: readonly string[]): string[] {
  return names
    .filter((name) => valid(name))
    .toSorted((left, right) => compareBuild(right, left) || byBytes(right, left));
}

export function highestRelease(
  spec: SourceSpec,
  names: readonly string[],
  ranges: readonly string[],
): string {
  const highest = newestFirst(names).find((release) => ranges.every((range) => satisfies(release, range)));
  if (highest === undefined) throw noReleaseIn(spec, names, ranges);
  return highest;
}

export function noReleaseIn(
  spec: SourceSpec,
  names: readonly string[],
  ranges: readonly string[],
): SkillpmError {
  const releases = newestFirst(names);
  const more = releases.length > 10 ? ` and ${releases.length - 10} older` : "";
  return new SkillpmError(
    "ref-not-found",
    `${spec.source} has no version in ${[...new Set(ranges)].join(" and ")}.`,
    releases.length === 0
      ? "It has no versions at all. In git, a version is a tag such as v1.2.3."
      : `It has ${releases.slice(0, 10).join(", ")}${more}.`,
  );
}
