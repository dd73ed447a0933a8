// Where a pinned package's components would be, had the project not disabled it, dropped an agent, left a component out
// or changed its placement. An edit of the project file by hand does any of these and takes nothing away.

import { join } from "node:path";
import { type Compare, isWork } from "../activation/plan/compare.js";
import { entryPlacement, itemsOf, type Placement, type Placements } from "../activation/plan/placement.js";
import { at, ruleTakers, textAt } from "../agents/components/rule-places.js";
import { locateDestination, targets } from "../agents/components/targets.js";
import { type Agent, agents } from "../agents/table.js";
import { withoutEmpty } from "../manifest/json.js";
import { editProjectFile } from "../manifest/project-file.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope, scopePath } from "../manifest/scope.js";
import { placementChoices } from "../manifest/vocabulary.js";
import { memoised } from "../platform/collections.js";
import { namesIn } from "../platform/files.js";
import { reachedBy } from "../platform/links.js";
import { type ProjectState, stateWith } from "../project/state.js";
import { slotPathOf, type Unplaced, unitsAt, unlessUnreadable } from "./unplaced.js";

/** The disk, and what pins account for on it. */
export interface Survey {
  scope: Scope;
  compare: Compare;
  placements: Placements;
  entries: ReadonlyMap<string, Unplaced>;
}

/** The real folders and config files in which an agent can be given components. */
export function placesOf({ id, project }: Agent, scope: Scope): string[] {
  const { id: _id, ...kinds } = targets.find((target) => target.id === id) ?? { id };
  const rules = ruleTakers.find((taker) => taker.id === id)?.folder;
  return [
    join(scope.root, project),
    ...Object.values(kinds)
      .flat()
      .flatMap((destination) => locateDestination(destination, scope) ?? []),
    ...(rules ? at(rules.place, scope) : []),
  ].flatMap((path) => reachedBy(path) ?? []);
}

/** The agents in whose places something lies that no pin accounts for. Mostly there are few, and the rest cost nothing. */
export function agentsWithMore({ scope, placements, entries }: Survey): Agent[] {
  const files = new Set([...entries.values()].map(({ file }) => file));
  const known = new Map<string, boolean>();
  const holdsMore = (real: string) => {
    const path = scopePath(scope, real);
    const isMore = (name: string) => !placements.has(`${path}/${name}`);
    if (!known.has(path))
      known.set(path, files.has(path) || unlessUnreadable(() => namesIn(real))?.some(isMore) === true);
    return known.get(path);
  };
  return agents.filter((agent) => placesOf(agent, scope).some(holdsMore));
}

export function withAgent(state: ProjectState, { id }: Agent): ProjectState {
  const ids = [...state.agents().map((agent) => agent.id), id];
  return stateWith(state, { file: editProjectFile(state.file, { agents: ids }) });
}

/** An extension's pin with nothing left out, in each placement, unless that is how it is already. */
export function withOtherChoices(pin: Pin): Pin[] {
  const { request } = pin;
  if (pin.kind !== "extension" || !request) return [];
  return placementChoices.flatMap((placement) =>
    placement === request.placement && !request.exclude
      ? []
      : { ...pin, request: withoutEmpty({ ...request, placement, exclude: undefined }) },
  );
}

/**
 * Those of these placements that are on the disk, and that no pin accounts for. With `mayBeEdited` a server counts by its
 * name, and a file by half of its lines. Without it the place is free for the project's own.
 */
export function stillThere(
  { scope, compare, placements, entries }: Survey,
  former: Placements,
  { mayBeEdited }: { mayBeEdited: boolean },
): [string, Placement][] {
  return [...former].flatMap(([path, placement]): [string, Placement][] => {
    if (placements.has(path) && !path.includes("/@")) return [];
    if (placement.kind === "entry") {
      const slot = entries.get(slotPathOf(path));
      if (!slot) return [];
      const found =
        mayBeEdited && slotPathOf(path) === path
          ? slot.units
          : unitsAt(path, itemsOf(placement)).filter(({ hash }) => hashesIn(slot).has(hash));
      const values = found.map(({ value }) => value);
      return values.length > 0 ? [[path, entryPlacement(placement.name, values)]] : [];
    }
    const { differences } = compare(path, placement);
    if (differences[0]?.kind === "absent") return [];
    const isOurs =
      !differences.some(isWork) ||
      (mayBeEdited && placement.kind === "file" && resembles(textAt(diskPath(scope, path)), placement.text));
    return isOurs ? [[path, placement]] : [];
  });
}

const hashesIn = memoised(({ units }: Unplaced) => new Set(units.map(({ hash }) => hash)));

function resembles(text: string | undefined, original: string): boolean {
  const linesOf = (whole: string) => whole.split(/\r?\n/).filter((line) => /\w/.test(line));
  const [held, lines] = [new Set(linesOf(text ?? "")), linesOf(original)];
  return lines.filter((line) => held.has(line)).length * 2 >= lines.length;
}
