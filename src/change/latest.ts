// `update --latest` rewrites the entries whose tag or range keeps a package from its source's newest release.

import valid from "semver/functions/valid.js";
import { presetSpec } from "../install/presets/inherit.js";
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
import type { Pin, PresetPin } from "../manifest/schemas/lockfile.js";
import type { Entry } from "../manifest/schemas/project.js";
import { assertDefined, mapConcurrently } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import type { Project } from "../project/project.js";
import { stateWith } from "../project/state.js";
import type { PackageSelection } from "../types.js";
import { namesComponent, refuseBlockedUpdate, selected } from "./resolution.js";
import { newerPreset, ownPresets } from "./update-presets.js";

/** The project with those entries rewritten. A ref that a preset gives is the preset's to move, and stays. */
export async function withLatestRefs(
  project: Project,
  context: StagingContext,
  { names, exclude = [] }: PackageSelection,
  held: ReadonlySet<string>,
): Promise<Project> {
  const isSelected = selected(project, {
    names,
    exclude: exclude.filter((word) => !namesComponent(word, project)),
  });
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
  // A rewritten entry has no pin to stay at, so none is rewritten once something that a preset gives is held.
  const mayMove = [...held].every((name) => entries.get(name)?.source !== undefined);
  const rewritten = new Map<string, string>();
  for (const { name, pin } of ownPresets(project, { names, exclude })) {
    try {
      const version = held.has(name) ? undefined : await newerPreset(name, pin, context);
      if (version === undefined) continue;
      if (mayMove) rewritten.set(name, await presetAt(version, name, pin, context));
      else
        context.warn(
          "preset-held",
          `The preset ${name} does not go to ${version} while ${[...held].join(", ")} cannot move.`,
        );
    } catch (error) {
      rethrowUnlessUserError(error);
      blockers.push({ names: [name], causes: [name], error });
    }
  }
  refuseBlockedUpdate(blockers);
  if (!hasChanged && rewritten.size === 0) return project;
  const file = editProjectFile(project.file, {
    packages: project.file.settings.packages && Object.fromEntries(entries),
    extends: project.file.settings.extends?.map((entry) => rewritten.get(entry.trim()) ?? entry),
  });
  return { ...project, ...stateWith(project, { file }) };
}

/** The entry of `extends` as it was written, with only its ref changed. A page's address has the ref among its folders. */
async function presetAt(
  version: string,
  name: string,
  { source }: PresetPin,
  context: StagingContext,
): Promise<string> {
  const spec = presetSpec(name);
  const old = spec.ref ?? (("ref" in source && source.ref) || "");
  const at = name.indexOf(
    old,
    spec.refAndPath === undefined ? name.search(/[#@][^#@]*$/) : name.lastIndexOf(spec.refAndPath),
  );
  return at < 0
    ? name
    : name.slice(0, at) + (await refFor(version, spec, context)) + name.slice(at + old.length);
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
