// The releases that a range may resolve to.

import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";
import { npmNameOf } from "../../manifest/names.js";
import { groupBy } from "../../platform/collections.js";
import { remembered } from "../../platform/context.js";
import type { SkillpmError } from "../../platform/errors.js";
import { npmConfigOf } from "../sources/download.js";
import { cachedRepository } from "../sources/git/cache.js";
import { listTags } from "../sources/git/refs.js";
import { chooseVersion, packumentOf } from "../sources/npm-registry.js";
import { newestFirst, noReleaseIn, rangeOf, rangesOf } from "../sources/releases.js";
import type { SourceContext } from "../sources/source.js";
import type { SourceSpec } from "../sources/spec/type.js";

export interface Releases {
  /** The one to take for all of the spec's ranges, or the error that says why there is none. */
  best: string | SkillpmError;
  /** All in the spec's own range, whatever its other ranges are, in the order in which to try them. */
  all: string[];
}

/** Whether a spec leaves a choice of releases. In npm, unlike git, one without a ref does. */
export function isRanged(spec: SourceSpec): boolean {
  return rangeOf(spec) !== undefined || (spec.type === "npm" && spec.ref === undefined);
}

export function releasesFor(spec: SourceSpec, context: SourceContext): Promise<Releases> {
  return remembered(context, `releases ${JSON.stringify([spec.source, rangesOf(spec)])}`, () =>
    spec.type === "git" ? taggedReleases(spec, context) : publishedReleases(spec, context),
  );
}

/** The spec that fetches one of its releases. The pin is the same as if the range itself had led there. */
export function narrowedTo(release: string, spec: SourceSpec): SourceSpec {
  return { ...spec, ref: spec.ref ?? "*", alsoWithin: [release] };
}

async function taggedReleases(spec: SourceSpec, context: SourceContext): Promise<Releases> {
  const tags = await listTags(cachedRepository(spec, context));
  const ranges = rangesOf(spec);
  // Of two tags for one version, such as 1.0.0 and v1.0.0, a range only ever leads to the first.
  const all = [...groupBy(inOwnRange(tags, spec), (tag) => valid(tag) ?? tag).values()].map(([tag]) => tag);
  const best = all.find((tag) => ranges.every((range) => satisfies(tag, range)));
  return { best: best ?? noReleaseIn(spec, tags, ranges), all };
}

async function publishedReleases(spec: SourceSpec, context: SourceContext): Promise<Releases> {
  const best = await chooseVersion(spec, context);
  const { versions = {}, time } = await packumentOf(spec, context);
  const { cutoffFor } = await import("../sources/npm-pick.js");
  const before = cutoffFor(await npmConfigOf(context), npmNameOf(spec.url))?.before;
  const isTooNew = (version: string) => before !== undefined && new Date(String(time?.[version])) > before;
  const rank = (version: string) => (versions[version]?.deprecated ? 1 : 0);
  const others = inOwnRange(Object.keys(versions), spec)
    .filter((version) => version !== best && !isTooNew(version))
    .toSorted((one, other) => rank(one) - rank(other));
  return { best, all: typeof best === "string" ? [best, ...others] : others };
}

function inOwnRange(names: readonly string[], spec: SourceSpec): string[] {
  const range = rangeOf(spec) ?? "*";
  return newestFirst(names).filter((name) => satisfies(name, range));
}
