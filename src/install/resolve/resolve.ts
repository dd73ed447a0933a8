import { limits } from "../../manifest/limits.js";
import type { Pins } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { blame } from "../../platform/blame.js";
import { listed, SkillpmError } from "../../platform/errors.js";
import { withSourcesKeptOpen } from "../sources/kept-open.js";
import type { StagingContext } from "../sources/source.js";
import type { SourceSpec } from "../sources/spec/type.js";
import { withMissingReported } from "../stage/missing.js";
import type { StagedPackage } from "../stage/stage.js";
import { type Blocker, conflictBlocker, failureBlockers, limitBlocker } from "./blockers.js";
import { constraintsOf, describeConstraint, fits } from "./constraints.js";
import { type Downloads, newDownloads } from "./downloads.js";
import { olderVersionsIn } from "./explain.js";
import type { Choice } from "./search.js";
import { solve } from "./solve.js";
import { newSupply, type PackageVersion, type Situation, type Wanted } from "./supply.js";

export type { Blocker };

export interface Resolution {
  pins: Pins;
  /** The packages whose pins are new. */
  staged: StagedPackage[];
  blockers: Blocker[];
}

interface Preferences {
  /** Packages that the user has just selected. They take the place of any locked pins of the same names. */
  staged?: readonly StagedPackage[];
  /** Whether to look for something newer than a pin that fits. */
  refreshes?: (name: string) => boolean;
  /** Whether those pins are held against their sources' bytes, even where they name the newest revision. */
  rereads?: boolean;
  /** The names whose pins must not change, even if another package needs a different version. */
  held?: ReadonlySet<string>;
}

type Chosen = ReadonlyMap<string, Choice<Wanted, PackageVersion>>;

/**
 * Pins every requested package and all its dependencies, and drops other pins. Existing pins are kept where they can
 * be, and the rest get the newest versions that fit together. A failing source does not stop the rest, so one run
 * reports them all.
 */
export function resolve(
  requests: ReadonlyMap<string, Request>,
  locked: Pins,
  context: StagingContext,
  { staged = [], refreshes = () => false, rereads = false, held = new Set() }: Preferences = {},
): Promise<Resolution> {
  const selected = new Map(staged.map((one) => [one.name, one]));
  const known = new Map([...locked, ...staged.map(({ name, pin }) => [name, pin] as const)]);
  const situation = { requests, known, selected, refreshes, rereads, held };
  return withSourcesKeptOpen(context, (open) =>
    resolveWith(situation, locked, newDownloads(open, context), context),
  );
}

async function resolveWith(
  given: Omit<Situation, "homes">,
  locked: Pins,
  downloads: Downloads,
  context: StagingContext,
): Promise<Resolution> {
  const { requests } = given;
  const homes = new Map<string, SourceSpec>();
  const situation = { ...given, homes };
  for (let round = 1; ; round++) {
    const supply = newSupply(situation, downloads, context);
    const { chosen, conflicts, busiest } = await solve(supply, limits.resolverSteps);
    const versions = [...(chosen ?? [])].map(([name, { version }]) => ({ name, version }));
    const pins = chosen
      ? new Map(versions.flatMap(({ name, version: { pin } }) => (pin ? [[name, pin] as const] : [])))
      : locked;
    const attempted = { ...situation, locked, pins, absences: supply.absences };
    const failures = versions.flatMap(({ name, version: { error } }) =>
      error ? [[name, error] as const] : [],
    );
    const blockers = [
      ...failureBlockers(failures, attempted),
      ...conflicts.map((conflict) => conflictBlocker(conflict, attempted)),
      ...(busiest ? [limitBlocker(busiest)] : []),
    ];
    if (chosen && blockers.length === 0) {
      if (!settlesHomes(requests, chosen, pins, homes, round)) continue;
      for (const message of olderVersionsIn(chosen)) context.warn("older-version", message);
    }
    const fresh = versions.flatMap(({ version }) => version.staged ?? []);
    return { pins, staged: withMissingReported(fresh, pins), blockers };
  }
}

/**
 * A plugin looks for those that it needs where its nearest dependent found it, and only the finished pins show which
 * that is. If the search assumed another place and that matters, this notes the right ones for another round.
 */
function settlesHomes(
  requests: ReadonlyMap<string, Request>,
  chosen: Chosen,
  pins: Pins,
  homes: Map<string, SourceSpec>,
  round: number,
): boolean {
  if (![...chosen.values()].some(({ version }) => version.needs.some(({ plugin }) => plugin))) return true;
  const constraints = constraintsOf(requests, pins);
  const unmet = [...constraints.values()].flat().find((constraint) => {
    const pin = pins.get(constraint.name);
    return !pin || !fits(pin, constraint);
  });
  if (!unmet) return true;
  if (round === 3) {
    const who = (constraints.get(unmet.name) ?? []).map(
      (one) => `${one.by} wants ${describeConstraint(one)}`,
    );
    const message = `No one version of ${unmet.name} satisfies all who want it:${listed(who)}`;
    throw blame(
      [unmet.name],
      new SkillpmError("version-conflict", message, `Install ${unmet.name} by itself first.`),
    );
  }
  for (const [name, [{ spec }]] of constraints) homes.set(name, spec);
  return false;
}
