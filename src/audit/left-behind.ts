// What agents still load of an extension, a component or an agent that the project has dropped or disabled. An audit has
// no record of what was placed, so it goes by the pins and the disk. `leftovers.ts` does the same for `status`, by the record.

import { dirname } from "node:path";
import type { Compare } from "../activation/plan/compare.js";
import {
  entryPlacement,
  fileOfPath,
  isHome,
  itemsOf,
  type Placement,
  type Placements,
} from "../activation/plan/placement.js";
import { configFinder } from "../agents/components/targets.js";
import { finding, type RuleId } from "../manifest/audit-rules.js";
import { hasComponents } from "../manifest/lockfile.js";
import { lockfileName, projectFileName } from "../manifest/names.js";
import type { Finding } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { type Context, yieldIfDue } from "../platform/context.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { derivedFrom } from "../project/components.js";
import { checkInstalled, type Inspection, type Installed } from "../project/inspection.js";
import { localSources, sourceFinder } from "../project/local-sources.js";
import type { Inspect } from "../project/packages.js";
import { layerStates, type ProjectState } from "../project/state.js";
import {
  agentsWithMore,
  placesOf,
  type Survey,
  stillThere,
  withAgent,
  withOtherChoices,
} from "./former-places.js";
import { tracesOfExtensions } from "./traces.js";
import { unlessUnreadable, unplacedEntries } from "./unplaced.js";

interface Known {
  compare: Compare;
  placements: Placements;
  installed: ReadonlyMap<string, Installed>;
  /** Reads a package from its source, where that is allowed. */
  fetch: Inspect | undefined;
}

/** The findings, and the paths and entries that they are about. */
export async function leftBehind(
  project: ProjectState,
  { signal }: Context,
  { compare, placements, installed, fetch }: Known,
): Promise<{ findings: Finding[]; placements: Placements }> {
  const { scope } = project;
  const { team } = layerStates(project);
  const [findings, left] = [new Map<string, Finding>(), new Map<string, Placement>()];
  function report(rule: RuleId, found: Iterable<[string, Placement]>, cause: (name: string) => string): void {
    for (const [path, placement] of found) {
      const { name } = placement;
      const earlier = left.get(path);
      left.set(path, withItemsOf(placement, earlier));
      if (!earlier) findings.set(path, finding(rule, name, path, `${path} is there, but ${cause(name)}`));
    }
  }
  const survey: Survey = { scope, compare, placements, entries: unplacedEntries(scope, placements) };
  const suspects = agentsWithMore(survey);
  const placesIn = (state: ProjectState, name: string, pin: Pin, inspection: Inspection | undefined) =>
    unlessUnreadable(() => derivedFrom(state, name, pin, inspection)?.placements) ??
    new Map<string, Placement>();
  const homeOf = new Map(
    [...team.places()]
      .filter(([, one]) => isHome(one) && hasComponents(one.pin))
      .map((one) => [one[1].name, one]),
  );
  const inspect: Inspect = async (name, pin) => {
    const [path, home] = assertDefined(homeOf.get(name));
    return (await checkInstalled(scope, compare, [path, { ...home, pin }])).inspection;
  };
  const unchosen = suspects.filter((agent) => !project.agents().includes(agent));
  const others = unchosen.map((agent) => ({ agent, state: withAgent(team, agent) }));
  const isOff = (name: string) => !team.enabled.has(name) && !project.enabled.has(name);
  const disabled = (name: string) =>
    `${name} is disabled; run ${quotedCommand`install`}, and delete it if it stays`;
  const dropped = (id: string) => (name: string) =>
    `${id} is not among the agents, so ${name} is not kept up there; delete it, or add ${id} to ${projectFileName}`;

  for (const [name, pin] of suspects.length === 0 ? [] : team.pins) {
    if (!hasComponents(pin)) continue;
    await yieldIfDue(signal);
    if (isOff(name)) {
      const inspection = (await inspect(name, pin)) ?? (await fetch?.(name, pin));
      for (const state of [team, ...others.map((one) => one.state)])
        report(
          "disabled-present",
          stillThere(survey, placesIn(state, name, pin, inspection), { mayBeEdited: true }),
          disabled,
        );
      continue;
    }
    const inspection = project.pins.get(name) === pin ? installed.get(name)?.inspection : undefined;
    if (!inspection) continue;
    for (const { agent, state } of others)
      report(
        "left-over",
        stillThere(survey, placesIn(state, name, pin, inspection), { mayBeEdited: true }),
        dropped(agent.id),
      );
    for (const other of unchosen.length < suspects.length ? withOtherChoices(pin) : []) {
      // An extension may not be readable in a placement that was never chosen.
      const former = placesIn(team, name, other, await inspect(name, other).catch(asMissing));
      const cause = () => `${name} has another placement now, or leaves that out; delete it`;
      report("left-over", stillThere(survey, former, { mayBeEdited: false }), cause);
    }
  }

  const sourceAt = sourceFinder(scope, localSources(scope, project.pins, team.pins));
  const isSource = (real: string) => sourceAt(real) !== undefined;
  const configAt = configFinder(scope);
  const homes = new Map(unchosen.flatMap((agent) => placesOf(agent, scope).map((real) => [real, agent.id])));
  for (const real of project.agents().flatMap((agent) => placesOf(agent, scope))) homes.delete(real);
  for (const trace of tracesOfExtensions(scope, placements, survey.entries.values(), isSource)) {
    const [path, { name, content }] = trace;
    const file = diskPath(scope, fileOfPath(path, content));
    const agent = homes.get(file) ?? homes.get(dirname(file));
    const isKnown = project.pins.get(name) === team.pins.get(name) && installed.get(name)?.inspection;
    if (!project.pins.has(name) && !team.pins.has(name))
      report(
        "left-over",
        [trace],
        () => `${name} is not in ${lockfileName}; delete it, or install ${name} again`,
      );
    else if (isOff(name)) report("disabled-present", [trace], disabled);
    else if (agent !== undefined) report("left-over", [trace], dropped(agent));
    else if (isKnown && configAt(fileOfPath(path, content)).format === "markdown")
      report(
        "left-over",
        [trace],
        () => `${name} gives no chosen agent a rule in that file; delete the block`,
      );
  }
  return { findings: [...findings.values()], placements: left };
}

/** A package's share of a list of hooks may be found in parts, such as one as it was written and one edited. */
export function withItemsOf(placement: Placement, other: Placement | undefined): Placement {
  if (placement.kind !== "entry" || !other) return placement;
  const items = new Map([...itemsOf(other), ...placement.items].map(({ hash, value }) => [hash, value]));
  return entryPlacement(placement.name, [...items.values()]);
}

function asMissing(error: unknown): undefined {
  rethrowUnlessUserError(error);
  return undefined;
}
