import { isDeepStrictEqual } from "node:util";
import { chainTo, neededBy } from "../../manifest/dependencies.js";
import { projectFileName } from "../../manifest/names.js";
import { followsPlugins } from "../../manifest/plugin-dependencies.js";
import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { assertDefined } from "../../platform/collections.js";
import { listed, SkillpmError } from "../../platform/errors.js";
import type { StagingContext } from "../sources/source.js";
import { withMissingReported } from "../stage/missing.js";
import type { StagedPackage } from "../stage/stage.js";
import { keptPin } from "./agreement.js";
import { type Constraints, describeConstraint, fits, jointSpec } from "./constraints.js";
import { type Outcome, type Solution, solve } from "./solve.js";
import { fetchLatest, type Lookup } from "./versions.js";

export interface Blocker {
  names: string[];
  error: SkillpmError;
  /** The packages to exclude, or to leave at their pins, so that the rest of the change can go ahead. */
  causes: string[];
}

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
  /** The names whose pins must not change, even if another package needs a different version. */
  held?: ReadonlySet<string>;
}

/**
 * Pins every requested package and all its dependencies, and drops other pins. An existing pin is kept if it fits, and
 * otherwise the newest that fits is taken. A failing source does not stop the rest, so one run reports them all.
 */
export async function resolve(
  requests: ReadonlyMap<string, Request>,
  locked: Pins,
  context: StagingContext,
  { staged: chosen = [], refreshes = () => false, held = new Set() }: Preferences = {},
): Promise<Resolution> {
  const staged = new Map<Pin, StagedPackage>(chosen.map((one) => [one.pin, one]));
  const pins = new Map([...locked, ...chosen.map(({ name, pin }) => [name, pin] as const)]);
  const solution = await solve(requests, pins, async (open) => {
    const outcomes = new Map<string, Outcome>();
    const lookups: Lookup[] = [];
    for (const [name, constraints] of open) {
      const pin = pins.get(name);
      const previous = keptPin(pin, constraints);
      const stays = refreshes(name) ? undefined : (previous ?? (held.has(name) ? pin : undefined));
      if (stays) outcomes.set(name, stays);
      else lookups.push(lookupOf(constraints, previous));
      const fresh = pin && staged.get(pin);
      if (fresh && stays) staged.set(stays, { ...fresh, pin: stays });
    }
    for (const [name, found] of await fetchLatest(lookups, context)) {
      if ("folder" in found) staged.set(found.pin, found);
      outcomes.set(name, "folder" in found ? found.pin : found);
    }
    return outcomes;
  });
  return {
    pins: solution.pins,
    staged: withMissingReported(
      [...solution.pins.values()].flatMap((pin) => staged.get(pin) ?? []),
      solution.pins,
    ),
    blockers: blockersOf(solution, requests, locked),
  };
}

function lookupOf(constraints: Constraints, previous: Pin | undefined): Lookup {
  const [{ name, request, plugin }] = constraints;
  const plugins = constraints.flatMap((constraint) => constraint.plugin ?? []);
  return {
    name,
    request,
    spec: jointSpec(constraints),
    previous,
    plugins: plugin ? plugins : undefined,
    followsPlugins: plugin !== undefined || followsPlugins(request, previous),
  };
}

/** Makes one blocker for each error, so that a source that is down is reported once for all its packages. */
function blockersOf(
  { pins, constraints, failures }: Solution,
  requests: ReadonlyMap<string, Request>,
  locked: Pins,
): Blocker[] {
  if (failures.size === 0) return [];
  const parents = neededBy(requests.keys(), pins);
  const blockers = new Map<SkillpmError, Blocker>();
  for (const [name, failure] of failures) {
    const all = assertDefined(constraints.get(name));
    const chains = all.map(({ by }) => (by === null ? [] : chainTo(by, parents)));
    const who = listed(
      all.map(
        (constraint, at) =>
          `${[projectFileName, ...assertDefined(chains[at])].join(" > ")} wants ${describeConstraint(constraint)}`,
      ),
    );
    const hasKeptPin = keptPin(locked.get(name), all) !== undefined;
    const isContested = new Set(all.map(describeConstraint)).size > 1;
    let error = failure ?? conflict(name, who);
    if (failure?.code === "ref-not-found" && isContested) error = conflict(name, who, failure.hint);
    else if (failure && !hasKeptPin && !requests.has(name)) {
      error = new SkillpmError(failure.code, `${failure.message}${who}`, failure.hint);
    }
    const hasMoved = (other: string) =>
      locked.has(other) && !isDeepStrictEqual(locked.get(other), pins.get(other));
    const pin = locked.get(name);
    const unmet = chains.filter((_chain, at) => !pin || !fits(pin, assertDefined(all[at])));
    const movers = unmet.flatMap((chain) => chain.findLast(hasMoved) ?? []);
    const blocker = blockers.get(error) ?? { names: [], error, causes: [] };
    blocker.names.push(name);
    blocker.causes.push(...(movers.length > 0 ? movers : [name]));
    blockers.set(error, blocker);
  }
  return [...blockers.values()];
}

function conflict(name: string, who: string, versions = ""): SkillpmError {
  const hint = `${versions} A project has one version of a name: change a range, or use another version of a package that wants it.`;
  return new SkillpmError(
    "version-conflict",
    `No one version of ${name} satisfies all who want it:${who}`,
    hint.trim(),
  );
}
