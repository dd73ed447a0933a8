import { isDeepStrictEqual } from "node:util";
import { fileNamesOf } from "../../manifest/names.js";
import type { ProjectFile } from "../../manifest/project-file.js";
import type { Pin, PinnedSource, Pins } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { listed, SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import { presetDisagreements } from "../presets/inherit.js";
import { shortRef } from "../sources/spec/git.js";
import { specOfRequest } from "../sources/spec/spec.js";
import { joinPaths, type SourceSpec } from "../sources/spec/type.js";
import { type Constraints, constraintsOf, describeConstraint, fits } from "./constraints.js";

/** Returns the pin, updated with the project's current request, or undefined if it has to be resolved again. */
export function keptPin(pin: Pin | undefined, constraints: Constraints): Pin | undefined {
  if (!pin || !constraints.every((constraint) => fits(pin, constraint))) return undefined;
  const [{ request, spec }] = constraints;
  if (request && !isWhereAsked(pin, request, spec)) return undefined;
  if (isDeepStrictEqual(pin.request, request)) return pin;
  const { request: earlier, ...rest } = pin;
  if (!request) return rest;
  // How a package is given to agents has no bearing on which bytes are meant.
  const place = ({ placement: _placement, exclude: _exclude, onDemand: _onDemand, ...others }: Request) =>
    others;
  if (earlier && isDeepStrictEqual(place(earlier), place(request))) return { ...rest, request };
  const was = earlier && specOfRequest(earlier);
  const isSameSkill = was
    ? was.path === spec.path && was.skill === spec.skill && earlier.extension === request.extension
    : request.extension === undefined && (spec.path ?? pin.source.path) === pin.source.path;
  // A changed request without a ref asks for the default branch, which the old pin may not be on.
  return isSameSkill && (!was || spec.ref !== undefined) ? { ...rest, request } : undefined;
}

/** A pin repeats its request, and that proves nothing of the folder that its bytes are from. */
function isWhereAsked(pin: Pin, request: Request, spec: SourceSpec): boolean {
  if (request.extension !== undefined && pin.kind !== "extension") return false;
  return folderMissed(pin, spec) === undefined;
}

/** The folder that a spec names, if the pin's path is not in it. */
export function folderMissed(pin: Pin, spec: SourceSpec): string | undefined {
  const source = pin.listedIn ?? pin.source;
  const asked = folderAskedFor(spec, source) ?? ".";
  return asked === "." || `${joinPaths(source.path)}/`.startsWith(`${asked}/`) ? undefined : asked;
}

/** The folder of the source that a spec names. In a page's address it follows the ref, which the pin has. */
export function folderAskedFor({ path, refAndPath }: SourceSpec, source: PinnedSource): string | undefined {
  if (refAndPath === undefined || source.type !== "git") return path;
  const below = shortRef(refAndPath).slice(shortRef(source.ref ?? source.commit).length + 1);
  return joinPaths(below || undefined, path);
}

/** Describes, in one sentence each, the ways in which the project file and the lockfile disagree. */
export function disagreements(
  requests: ReadonlyMap<string, Request>,
  pins: Pins,
  layer: ProjectFile,
): { name: string | null; message: string }[] {
  // Until its presets are pinned, nobody knows which packages the project asks for.
  const ofPresets = presetDisagreements(layer);
  if (ofPresets.length > 0) return ofPresets.map((message) => ({ name: null, message }));
  const constraints = constraintsOf(requests, pins);
  return [...new Set([...constraints.keys(), ...pins.keys()])].flatMap((name) => {
    const problem = disagreement(constraints.get(name), pins.get(name), layer);
    return problem === undefined ? [] : { name, message: `${name} ${problem}` };
  });
}

function disagreement(
  constraints: Constraints | undefined,
  pin: Pin | undefined,
  layer: ProjectFile,
): string | undefined {
  const { file, lockfile } = fileNamesOf(layer);
  const [first] = constraints ?? [];
  if (!constraints || !first || (pin?.request && !first.request))
    return `is in ${lockfile}, but not in ${file}`;
  if (!pin) return `is ${first.by === null ? `in ${file}` : `needed by ${first.by}`}, but not in ${lockfile}`;
  if (keptPin(pin, constraints) === pin) return undefined;
  const unmet = constraints.find((constraint) => constraint.by !== null && !fits(pin, constraint));
  return unmet
    ? `is pinned to something other than ${describeConstraint(unmet)}, which ${unmet.by} needs`
    : `has one source, ref, path, placement or onDemand in ${file} and another in ${lockfile}`;
}

export function refuseDisagreement(
  requests: ReadonlyMap<string, Request>,
  pins: Pins,
  layer: ProjectFile,
): void {
  const found = disagreements(requests, pins, layer).map(({ message }) => message);
  if (found.length === 0) return;
  const { file, lockfile } = fileNamesOf(layer);
  const hint = `Run ${quotedCommand`install`} without --frozen${layer.isPersonal ? "" : ", and commit both files"}.`;
  throw new SkillpmError("lock-mismatch", `${file} and ${lockfile} disagree:${listed(found)}`, hint);
}
