// Turns what stopped a resolution into errors, each with the packages that it is about.

import { isDeepStrictEqual } from "node:util";
import { chainTo, neededBy } from "../../manifest/dependencies.js";
import { limits } from "../../manifest/limits.js";
import { projectFileName } from "../../manifest/names.js";
import type { Pins } from "../../manifest/schemas/lockfile.js";
import { assertDefined } from "../../platform/collections.js";
import { listed, SkillpmError } from "../../platform/errors.js";
import { quotedCommand } from "../../platform/hints.js";
import { keptPin } from "./agreement.js";
import { constraintsOf, describeConstraint, fits } from "./constraints.js";
import { type Conflict, explainConflict, joined } from "./explain.js";
import { isRanged } from "./releases.js";
import { contestedIn, proofOf } from "./solve.js";
import type { Situation } from "./supply.js";

export interface Blocker {
  names: string[];
  error: SkillpmError;
  /** The packages to exclude, or to leave at their pins, so that the rest of the change can go ahead. */
  causes: string[];
}

export interface Attempted extends Situation {
  locked: Pins;
  /** The pins that came of it, with the old ones in the place of those that failed. */
  pins: Pins;
  absences: ReadonlyMap<string, SkillpmError>;
}

/** Makes one blocker for each error, so that a source that is down is reported once for all its packages. */
export function failureBlockers(
  failures: readonly (readonly [string, SkillpmError])[],
  { requests, locked, pins }: Attempted,
): Blocker[] {
  if (failures.length === 0) return [];
  const [parents, constraints] = [neededBy(requests.keys(), pins), constraintsOf(requests, pins)];
  const hasMoved = (name: string) => locked.has(name) && !isDeepStrictEqual(locked.get(name), pins.get(name));
  const blockers = new Map<SkillpmError, Blocker>();
  for (const [name, failure] of failures) {
    const [all, pin] = [assertDefined(constraints.get(name)), locked.get(name)];
    const chainOf = (by: string | null) => (by === null ? [] : chainTo(by, parents));
    const who = () =>
      all.map(
        (one) => `${[projectFileName, ...chainOf(one.by)].join(" > ")} wants ${describeConstraint(one)}`,
      );
    const error =
      requests.has(name) || keptPin(pin, all)
        ? failure
        : new SkillpmError(failure.code, `${failure.message}${listed(who())}`, failure.hint);
    const unmet = all.filter((constraint) => !pin || !fits(pin, constraint));
    const movers = unmet.flatMap(({ by }) => chainOf(by).findLast(hasMoved) ?? []);
    const blocker = blockers.get(error) ?? { names: [], error, causes: [] };
    blocker.names.push(name);
    blocker.causes.push(...(movers.length > 0 ? movers : [name]));
    blockers.set(error, blocker);
  }
  return [...blockers.values()];
}

export function conflictBlocker(conflict: Conflict, attempted: Attempted): Blocker {
  const names = contestedIn(conflict);
  const proof = proofOf(conflict);
  const reasons = listed(explainConflict(conflict, attempted.held));
  const causes = causesOf(proof, attempted);
  const blocker = { names, causes: causes.length > 0 ? causes : names };
  const [absence] = names.length === 1 ? names.map((name) => attempted.absences.get(name)) : [];
  // Where nobody disagrees, and a version is simply not there, the source's own error says most.
  const isAbsent = proof.every(({ name, rejections }) => !names.includes(name) || rejections.length === 0);
  const isAgreed = proof.every(({ name, needs }) => !names.includes(name) || needs.length === 1);
  if (absence && isAbsent && isAgreed)
    return { ...blocker, error: new SkillpmError(absence.code, absence.message + reasons, absence.hint) };
  const message = `No one version of ${joined(names, "or")} satisfies all who want it:${reasons}`;
  const hint = [nextStep(conflict, proof, attempted), absence?.hint.replace(/^It\b/, () => names.join(""))];
  return { ...blocker, error: new SkillpmError("version-conflict", message, hint.join(" ").trim()) };
}

/** The packages that had to leave a pin that fits, as on a branch, and now need what the project's pins do not give. */
function causesOf(proof: readonly Conflict[], { locked, refreshes }: Attempted): string[] {
  const movers = proof.filter(({ name, needs, rejections }) => {
    const pin = locked.get(name);
    return (
      pin !== undefined &&
      refreshes(name) &&
      needs.every((need) => need.name !== name || fits(pin, need)) &&
      !rejections.some(({ version }) => isDeepStrictEqual(version.pin?.source, pin.source) && !version.staged)
    );
  });
  const upsetting = movers.filter(({ rejections }) =>
    rejections.some(({ declared }) =>
      declared.some((need) => {
        const pin = locked.get(need.name);
        return !pin || !fits(pin, need);
      }),
    ),
  );
  return [...new Set((upsetting.length > 0 ? upsetting : movers).map(({ name }) => name))];
}

function nextStep(conflict: Conflict, proof: readonly Conflict[], attempted: Attempted): string {
  const { locked, selected, refreshes, held } = attempted;
  const all = conflict.needs.map(({ name }) => name);
  const asked = conflict.needs.filter(({ spec }) => spec.ref !== undefined).map(({ name }) => name);
  const dropped = asked.length < all.length ? joined(all, "or") : all.length > 1 ? "one of them" : "it";
  const choice = asked.length > 0 ? `Ask for another version of ${joined(asked, "or")}, or do` : "Do";
  const unmoved = proof.filter(
    ({ name, needs, rejections }) =>
      locked.has(name) &&
      !(refreshes(name) || selected.has(name) || held.has(name)) &&
      rejections.some(({ declared }) => declared.length > 0) &&
      needs.every((need) => need.name !== name || (need.spec.ref === undefined && !isRanged(need.spec))),
  );
  const names = [...new Set(unmoved.map(({ name }) => name))].toSorted().slice(0, 8);
  const update =
    names.length > 0 ? ` ${quotedCommand`update ${names}`} may also bring versions that fit.` : "";
  return `${choice} without ${dropped}.${update}`;
}

export function limitBlocker(busiest: string[]): Blocker {
  const [versions, steps] = [limits.triedVersions, limits.resolverSteps].map((n) => n.toLocaleString("en"));
  const error = new SkillpmError(
    "limit-exceeded",
    `The search for versions that fit together is over the limit of ${versions} downloads or ${steps} steps. Most of it went on ${joined(busiest, "and")}.`,
    `Ask for narrower ranges of those in ${projectFileName}.`,
  );
  return { names: busiest, causes: busiest, error };
}
