// `update --latest` rewrites the entries whose tag or range keeps a package from its source's newest release.

import valid from "semver/functions/valid.js";
import type { Blocker } from "../install/resolve/resolve.js";
import { newerRelease } from "../install/resolve/versions.js";
import { cachedRepository } from "../install/sources/git/cache.js";
import { listTags } from "../install/sources/git/refs.js";
import { sourcesAtOnce } from "../install/sources/open.js";
import { newestFirst, rangeOf } from "../install/sources/releases.js";
import type { StagingContext } from "../install/sources/source.js";
import { specOfRequest } from "../install/sources/spec/spec.js";
import type { SourceSpec } from "../install/sources/spec/type.js";
import { withoutEmpty } from "../manifest/json.js";
import { editProjectFile } from "../manifest/project-file.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Entry } from "../manifest/schemas/project.js";
import { assertDefined, mapConcurrently } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import type { Project } from "../project/project.js";
import { stateWith } from "../project/state.js";
import type { PackageSelection } from "../types.js";
import { refuseBlockedUpdate, selected } from "./resolution.js";

/** The project with those entries rewritten. A ref that a preset gives is the preset's to move, and stays. */
export async function withLatestRefs(
  project: Project,
  context: StagingContext,
  { names, exclude = [] }: PackageSelection,
  held: ReadonlySet<string>,
): Promise<Project> {
  // A word with a colon names a component.
  const isSelected = selected(project, { names, exclude: exclude.filter((word) => !word.includes(":")) });
  const entries = new Map(Object.entries(project.file.settings.packages ?? {}));
  const blockers: Blocker[] = [];
  let hasChanged = false;
  await mapConcurrently([...entries], sourcesAtOnce, async ([name, entry]) => {
    const [request, pin] = [project.requests.get(name), project.pins.get(name)];
    if (!request || !pin || !isSelected(name) || held.has(name) || (entry.source ?? entry.ref) === undefined)
      return;
    try {
      const spec = specOfRequest(request);
      const version = await newerRelease(pin, [{ name, by: null, spec, request }], context);
      if (version === undefined) return;
      entries.set(name, withRef(entry, spec, pin, await refFor(version, spec, context)));
      hasChanged = true;
    } catch (error) {
      rethrowUnlessUserError(error);
      blockers.push({ names: [name], causes: [name], error });
    }
  });
  refuseBlockedUpdate(blockers);
  if (!hasChanged) return project;
  const file = editProjectFile(project.file, { packages: Object.fromEntries(entries) });
  return { ...project, ...stateWith(project, { file }) };
}

/** A ref of the kind that the spec has: a tag for a tag, a version for a version, and a range for a range. */
async function refFor(version: string, spec: SourceSpec, context: StagingContext): Promise<string> {
  const range = rangeOf(spec);
  if (range === undefined) {
    const tags = newestFirst(await listTags(cachedRepository(spec, context)));
    return assertDefined(tags.find((tag) => valid(tag) === version));
  }
  const operator = valid(range) ? "" : /^~[^\s|]+$/.test(range) ? "~" : "^";
  return `${spec.type === "git" ? "semver:" : ""}${operator}${version}`;
}

/** People may write a ref inside `source`. Such an entry gets the fields that `install` would have written. */
function withRef(entry: Entry, spec: SourceSpec, pin: Pin, ref: string): Entry {
  if (entry.ref !== undefined) return { ...entry, ref };
  const isNarrowed = (spec.path ?? spec.skill ?? spec.refAndPath) !== undefined;
  const path = pin.kind === "skill" && isNarrowed ? pin.source.path : spec.path;
  return withoutEmpty({ ...entry, source: spec.source, ref, path });
}
