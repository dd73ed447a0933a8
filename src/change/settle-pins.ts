// A pin says some things that follow from the project's choices and from its other packages, and not from the
// package's bytes alone. They are worked out here, once the bytes of every extension are on this machine.

import { isDeepStrictEqual } from "node:util";
import { wholeId } from "../agents/components/names.js";
import { neededBy } from "../manifest/dependencies.js";
import { choicesOf } from "../manifest/extension/choices.js";
import { withoutEmpty } from "../manifest/json.js";
import { samePin } from "../manifest/lockfile.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { PlacementChoice } from "../manifest/vocabulary.js";
import { assertDefined, byBytes, groupBy } from "../platform/collections.js";
import { asInspected } from "../project/inspection.js";
import type { Inspect } from "../project/packages.js";
import type { ProjectState } from "../project/state.js";
import { enabledPlaces, stateWith, withPersonal } from "../project/state.js";
import type { Change } from "./candidate.js";
import { isFrozen, onlyRemoves, teamsPartOf } from "./candidate.js";
import { componentsIn, ownersIn } from "./placements.js";

/** The team's pins are settled among themselves, and the personal ones then give way to them. */
export async function settleLayers(change: Change, inspect: Inspect): Promise<ProjectState> {
  const { personal } = change.candidate;
  if (!personal) return change.isPersonal ? change.candidate : settlePins(change, inspect);
  const team = change.isPersonal ? personal.team : await settlePins(teamsPartOf(change), inspect);
  const candidate =
    team === personal.team ? change.candidate : withPersonal(team, personal.own, personal.commits);
  const staged = change.staged.filter(({ name }) => personal.names.has(name));
  const roleOf = (name: string) => (personal.names.has(name) ? change.roleOf(name) : "skip");
  return settlePins({ ...change, candidate, staged, roleOf }, inspect);
}

/** The candidate, with each extension's pin made true to its placement, its exclusions and its neighbours. */
async function settlePins(change: Change, inspect: Inspect): Promise<ProjectState> {
  const { project, candidate, intent, roleOf } = change;
  if (isFrozen(intent) || onlyRemoves(intent) || intent.kind === "rollback") return candidate;
  const staged = new Set(change.staged.map(({ name }) => name));
  const mayChange = (name: string) => staged.has(name) || roleOf(name) !== "skip";
  const placementOf = placementFinder(change);
  const settled = new Map<string, Pin>();
  for (const [name, given] of candidate.pins) {
    if (given.kind !== "extension" || !mayChange(name)) continue;
    const earlier = project.pins.get(name);
    const placement = given.request ? undefined : placementOf(name);
    // One that is installed again may be whole again, if its name has come free.
    const isAskedFor = intent.kind === "add" && intent.names.has(name);
    const kept = earlier?.prefixed?.filter((id) => id !== wholeId || !isAskedFor);
    const pin = withoutEmpty({ ...given, placement, prefixed: kept });
    const isNew =
      staged.has(name) || !earlier || !isDeepStrictEqual(choicesOf(name, pin), choicesOf(name, earlier));
    const inspection = isNew ? await inspect(name, pin) : undefined;
    const ids = inspection?.facts.extension?.ids;
    const prefixed = pin.prefixed?.filter((id) => id === wholeId || ids?.includes(id) !== false);
    settled.set(name, inspection ? withoutEmpty({ ...asInspected(pin, inspection), prefixed }) : pin);
  }
  let state = withPins(candidate, settled);
  // One that gives up being whole has more names to claim, so the names of whole plugins are settled first.
  for (const isWhole of [true, false])
    state = withPins(state, await prefixedPins(change, state, { inspect, mayChange, isWhole }));
  return state;
}

function withPins(state: ProjectState, pins: ReadonlyMap<string, Pin>): ProjectState {
  const changed = [...pins].filter(([name, pin]) => !samePin(pin, state.pins.get(name)));
  return changed.length === 0 ? state : stateWith(state, { pins: new Map([...state.pins, ...changed]) });
}

/** An extension that is only a dependency is placed like the one that needs it, or else as it has been. */
function placementFinder({ project, candidate }: Change): (name: string) => PlacementChoice | undefined {
  const placements = new Map<string, PlacementChoice | undefined>();
  // Each package comes after the one that it was reached from.
  for (const [name, parent] of neededBy(candidate.requests.keys(), candidate.pins))
    placements.set(name, placementOf(name, parent === null ? undefined : placements.get(parent)));
  return (name) => placements.get(name) ?? placementOf(name, undefined);

  function placementOf(name: string, ofParent: PlacementChoice | undefined): PlacementChoice | undefined {
    const [pin, earlier] = [candidate.pins.get(name), project.pins.get(name)];
    if (pin?.kind !== "extension") return undefined;
    if (pin.request) return pin.request.placement;
    return ofParent ?? (earlier ? choicesOf(name, earlier).placement : "native");
  }
}

/** A package's claim to a path or a name. Without the id of a component, it cannot give way. */
interface Claim {
  path: string;
  name: string;
  id?: string;
}

/**
 * Where packages claim one name, those that are new to it give way, and their components get a prefix. The pin
 * records that, so that a name stays the same in every clone, and when the other package goes.
 */
async function prefixedPins(
  { project, staged }: Change,
  state: ProjectState,
  {
    inspect,
    mayChange,
    isWhole,
  }: { inspect: Inspect; mayChange: (name: string) => boolean; isWhole: boolean },
): Promise<Map<string, Pin>> {
  const places = enabledPlaces(state);
  const extensions = ownersIn(places);
  const mayGiveWay = new Set(
    extensions.flatMap(([name, pin]) => (mayChange(name) && choicesOf(name, pin).placement ? name : [])),
  );
  if (mayGiveWay.size === 0) return new Map();
  const claims: Claim[] = [...places].map(([path, { name }]) => ({
    path,
    name,
  }));
  for (const [name, pin] of extensions) {
    for (const [path, id] of (await componentsIn(state, name, pin, inspect))?.claims ?? [])
      claims.push({ path, name, id });
  }
  const isStaged = new Set(staged.map(({ name }) => name));
  const isNew = ({ name }: { name: string }) =>
    isStaged.has(name) || !samePin(project.enabled.get(name), state.pins.get(name));
  const holds = ({ path, name, id }: Claim) => {
    const earlier = project.enabled.get(name);
    if (id !== wholeId) return project.placed().get(path)?.name === name;
    return (
      earlier !== undefined &&
      choicesOf(name, earlier).placement === "native" &&
      !earlier.prefixed?.includes(id)
    );
  };
  const pins = new Map<string, Pin>();
  for (const rivals of groupBy(claims, ({ path }) => path.toLowerCase()).values()) {
    if (new Set(rivals.map(({ name }) => name)).size === 1) continue;
    const yours = rivals.filter(({ name }) => state.personal?.names.has(name));
    const isAgainstTeam = yours.length > 0 && yours.length < rivals.length;
    const newcomers = isAgainstTeam ? yours : rivals.filter((one) => isNew(one) && !holds(one));
    // The first keeps the name if all are new, or if none is, as after a merge or when an agent is added.
    const isTie = newcomers.length === 0 || newcomers.length === rivals.length;
    const keeper =
      rivals.find(holds) ??
      rivals.find(({ name, id }) => id === undefined || !mayGiveWay.has(name) || id.endsWith(`:${name}`)) ??
      rivals[0];
    for (const { name, id } of isTie ? rivals.filter((one) => one !== keeper) : newcomers) {
      if (id === undefined || !mayGiveWay.has(name) || (id === wholeId) !== isWhole) continue;
      const pin = pins.get(name) ?? assertDefined(state.pins.get(name));
      pins.set(name, { ...pin, prefixed: [...new Set([...(pin.prefixed ?? []), id])].toSorted(byBytes) });
    }
  }
  return pins;
}
