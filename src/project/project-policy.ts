// What policies say of a project as a whole: which presets it may have, and what it must have.

import { pageFolder, presetFolder, presetPlace, presetSpec } from "../install/presets/inherit.js";
import { fits, fitsRef } from "../install/resolve/constraints.js";
import { folderAt, recordedFolder } from "../install/sources/folder.js";
import { isLocal, specOfRequest } from "../install/sources/spec/spec.js";
import type { SourceSpec } from "../install/sources/spec/type.js";
import { finding } from "../manifest/audit-rules.js";
import { invalidFile } from "../manifest/json.js";
import { normaliseName, projectFileName } from "../manifest/names.js";
import type { PinnedSource, PresetPin } from "../manifest/schemas/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { matchesSource } from "../provenance/globs.js";
import type { Policy } from "../provenance/policy.js";
import type { PolicyFinding } from "../provenance/waivers.js";
import { entriesOf } from "./layers.js";
import type { ProjectState } from "./state.js";

/** Only the project's policy and the outer ones judge a preset. Without a digest, only its address is judged. */
export function presetBreaches(
  name: string,
  { source, digest }: Pick<PresetPin, "source"> & { digest?: string },
  policies: readonly Policy[],
  scope: Scope,
): PolicyFinding[] {
  return policies.flatMap((policy) => {
    const { sources, denyDigests = [] } = policy.isPreset ? {} : policy.rules;
    const breach = (rule: "policy-source" | "policy-digest", problem: string) => ({
      finding: finding(rule, null, projectFileName, `The preset ${name} ${problem}`),
      policy,
    });
    return [
      ...(sources && !sources.some((glob) => matchesSource(glob, source, policy, scope))
        ? [breach("policy-source", `comes from a source that ${policy.file} does not allow`)]
        : []),
      ...(digest !== undefined && denyDigests.includes(digest)
        ? [breach("policy-digest", `is ${digest}, which ${policy.file} denies`)]
        : []),
    ];
  });
}

/** What the policies require and the team's layer lacks. What one person turns off is in no pull request. */
export function missingRequired(team: ProjectState, policies: readonly Policy[]): PolicyFinding[] {
  return policies.flatMap((policy) => {
    const { packages = {}, presets = [] } = policy.rules.require ?? {};
    const missing = (name: string | null, what: string, problem: string | undefined) =>
      problem === undefined
        ? []
        : {
            finding: finding(
              "policy-require",
              name,
              projectFileName,
              `${policy.file} requires ${what}, but ${problem}`,
            ),
            policy,
          };
    return [
      ...presets.flatMap((written) =>
        missing(null, `the preset ${written}`, presetProblem(written, team, policy)),
      ),
      ...Object.entries(packages).flatMap(([name, written]) =>
        missing(normaliseName(name), name, packageProblem(normaliseName(name), written, team, policy)),
      ),
    ];
  });
}

function presetProblem(written: string, { layers, scope }: ProjectState, policy: Policy): string | undefined {
  const specs = specsOf(() => presetSpec(written.trim()), policy, scope);
  const fitting = (isMet: (source: PinnedSource, spec: SourceSpec) => boolean) =>
    layers.find(({ preset }) => preset && specs.some((spec) => isMet(preset.pin.source, spec)));
  // The folder must be the very one, since a repository may also have a milder preset below it.
  const isThere = (source: PinnedSource, spec: SourceSpec) =>
    presetPlace(source) === presetPlace({ ...spec, path: presetFolder(spec, source) });
  if (fitting((source, spec) => isThere(source, spec) && fitsRef(source, spec))) return undefined;
  const other = fitting(isThere);
  return other ? `${other.file} is pinned to another version` : "the project does not extend it";
}

function packageProblem(
  name: string,
  written: string,
  team: ProjectState,
  policy: Policy,
): string | undefined {
  const specs =
    written === "*" ? undefined : specsOf(() => specOfRequest({ source: written }), policy, team.scope);
  const pin = team.enabled.get(name);
  if (!pin) return team.pins.has(name) ? "it is disabled" : "the project does not have it";
  const isFrom = (spec: SourceSpec) =>
    fits(pin, { name, by: policy.file, spec: { ...spec, path: pageFolder(spec, pin.source) ?? spec.path } });
  if (specs && !specs.some(isFrom)) return `it is not from ${written}`;
  // What the requiring preset itself renames or leaves out is as it is meant to be.
  const own = team.layers.findIndex(({ preset, file }) => policy.isPreset && preset && file === policy.file);
  const meant = entriesOf(team.layers.slice(0, own + 1)).get(name);
  const left = pin.request?.exclude?.filter((id) => !meant?.exclude?.includes(id)) ?? [];
  if (left.length > 0) return `its ${left.join(", ")} ${left.length > 1 ? "are" : "is"} left out`;
  const isMeant =
    meant !== undefined && meant.source === pin.request?.source && meant.path === pin.request?.path;
  return pin.renamed && !isMeant ? "another skill has been given that name" : undefined;
}

/** A local path in a policy may start at the policy's folder or at the project's root. */
function specsOf(parse: () => SourceSpec, { file, folder }: Policy, scope: Scope): SourceSpec[] {
  try {
    const spec = parse();
    if (!isLocal(spec)) return [spec];
    const urls = [folder, scope.root].map((base) => recordedFolder(scope, folderAt(base, spec.url)));
    return [spec, ...urls.map((url) => ({ ...spec, source: url, url }))];
  } catch (error) {
    rethrowUnlessUserError(error);
    throw invalidFile(file, `: "require" names no source. ${error.message.replace(/\.$/, "")}`, error.hint);
  }
}
