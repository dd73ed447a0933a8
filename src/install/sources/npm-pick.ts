// Which version of a package npm itself would take.

import pickManifest from "npm-pick-manifest";
import picomatch from "picomatch";
import satisfies from "semver/functions/satisfies.js";
import type { ForeignDocument } from "../../manifest/schemas/index.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import { listSetting, type NpmConfig, setting } from "../../platform/npm-config.js";

const dayMs = 86_400_000;

/** The moment after which a release is too new, and the setting that says so. */
export interface Cutoff {
  before: Date;
  setting: string;
}

export function cutoffFor(config: NpmConfig, name: string): Cutoff | undefined {
  const key = setting(config, "before") === undefined ? "min-release-age" : "before";
  const value = setting(config, key);
  if (value === undefined || (key !== "before" && Number(value) === 0)) return undefined;
  const isExempt = (pattern: string) => picomatch.isMatch(name, pattern, { nonegate: true, noextglob: true });
  if (listSetting(config, "min-release-age-exclude").some(isExempt)) return undefined;
  const before = new Date(key === "before" ? value : Date.now() - Number(value) * dayMs);
  if (!Number.isNaN(before.getTime())) return { before, setting: `${key}=${value}` };
  throw new SkillpmError(
    "invalid-file",
    `npm's setting "${key}" is not ${key === "before" ? "a date" : "a number of days"}.`,
    "Correct it in .npmrc.",
  );
}

interface Wanted {
  /** A range, a version or a dist-tag. */
  ref: string;
  /** Other ranges that the version must be in too. */
  alsoWithin: readonly string[];
  defaultTag: string;
  before: Date | undefined;
}

export function pickVersion(
  { versions = {}, "dist-tags": tags = {}, time }: ForeignDocument<"packument">,
  { ref, alsoWithin, defaultTag, before }: Wanted,
): string | undefined {
  const allowed = Object.entries(versions)
    .filter(([version]) => alsoWithin.every((range) => satisfies(version, range)))
    .map(([version, { deprecated, engines }]) => [version, { version, deprecated, engines }] as const);
  // The name is only for the library's messages. A real one could break its rules for new names.
  const packument = { name: "package", versions: Object.fromEntries(allowed), "dist-tags": tags, time };
  try {
    return pickManifest(packument, ref, { defaultTag, before }).version;
  } catch (error) {
    if (hasCode(error, "ETARGET", "ENOVERSIONS", "EINVALIDTAGNAME")) return undefined;
    throw error;
  }
}
