import type { Pin, Pins } from "../../manifest/schemas/lockfile.js";
import type { Request } from "../../manifest/schemas/project.js";
import { assertDefined } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { sha256 } from "../../platform/hash.js";
import { type Constraints, constraintsOf, describeConstraint, fits } from "./constraints.js";

/** The best pin for a name's constraints, or the error that explains why there is none. */
export type Outcome = Pin | SkillpmError;

export interface Solution {
  pins: Pins;
  constraints: ReadonlyMap<string, Constraints>;
  /** The names for which no pin was found. The error is undefined if the constraints contradict each other. */
  failures: Map<string, SkillpmError | undefined>;
}

/**
 * Finds one pin for each name. A pin's dependencies put constraints on other names, so it works in rounds until no pin
 * changes. Only the last round's failures count, since the constraint behind an earlier one may go away. `known` pins
 * stand in for failed names, so that their dependencies are still checked.
 */
export async function solve(
  requests: ReadonlyMap<string, Request>,
  known: Pins,
  settle: (open: ReadonlyMap<string, Constraints>) => Promise<ReadonlyMap<string, Outcome>>,
): Promise<Solution> {
  const chosen = new Map<string, Pin>();
  const outcomes = new Map<string, Outcome>();
  const visits = new Map<string, number>();
  for (let isCircling = false; ; ) {
    const constraints = constraintsOf(requests, chosen);
    const keys = new Map([...constraints].map(([name, all]) => [name, keyOf(all)]));
    const open = new Map([...constraints].filter(([name]) => !outcomes.has(assertDefined(keys.get(name)))));
    for (const [name, outcome] of open.size === 0 ? [] : await settle(open))
      outcomes.set(assertDefined(keys.get(name)), outcome);

    // In a cycle, two pins can keep replacing each other. To end that, once the same constraints have come up three
    // times, a pin that fits is kept even if it is not the best.
    const state = sha256([...keys.values()].join("\n"));
    const visit = (visits.get(state) ?? 0) + 1;
    visits.set(state, visit);
    isCircling ||= visit > 2;

    const failures: Solution["failures"] = new Map();
    const moves = new Map<string, Pin>();
    for (const [name, all] of constraints) {
      const suits = (pin: Pin) => all.every((constraint) => fits(pin, constraint));
      const [now, best] = [chosen.get(name), assertDefined(outcomes.get(assertDefined(keys.get(name))))];
      if (isCircling && now && suits(now) && !(best instanceof SkillpmError)) continue;
      const isUsable = !(best instanceof SkillpmError) && suits(best) && visit <= 4;
      if (!isUsable) failures.set(name, best instanceof SkillpmError ? best : undefined);
      const next = isUsable ? best : (now ?? known.get(name));
      if (next && next !== now) moves.set(name, next);
    }
    if (moves.size === 0)
      return { pins: new Map([...chosen].filter(([name]) => constraints.has(name))), constraints, failures };
    for (const [name, pin] of moves) chosen.set(name, pin);
  }
}

/** A further constraint that asks for nothing new gives the same key, and so costs no second download. */
function keyOf(constraints: Constraints): string {
  return JSON.stringify([constraints[0].name, ...new Set(constraints.map(describeConstraint))]);
}
