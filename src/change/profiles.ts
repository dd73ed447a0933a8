// A variable such as CLAUDE_CONFIG_DIR moves an agent's folders for the user, and each of its values is a profile.
// There is one global lockfile, so a change serves every profile that has been given something.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Generation } from "../activation/history/generations.js";
import { readOrDamage } from "../activation/history/generations.js";
import type { Placements } from "../activation/plan/placement.js";
import { fileOfPath } from "../activation/plan/placement.js";
import { realOf, rulePlaces } from "../agents/components/rule-places.js";
import { componentPlaces, targets } from "../agents/components/targets.js";
import { locate, skillsFolderOf } from "../agents/places.js";
import { agents, extensionsFolder, onDemandFolder, sharedUserFolder } from "../agents/table.js";
import { samePin } from "../manifest/lockfile.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import { groupBy, lazy } from "../platform/collections.js";
import type { Context } from "../platform/context.js";
import { listedBriefly, SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { quotedCommand } from "../platform/hints.js";
import { environment, withInvocation } from "../platform/invocation.js";
import { isWithin } from "../platform/paths.js";
import type { Change } from "./candidate.js";

/** The surroundings of this run, but for one variable. Without a value, that variable is unset. */
export interface Profile {
  variable: string;
  value: string | undefined;
}

/** Every place for the user in the tables of agents and targets, as it is written there. */
const writtenPlaces = lazy(() => [
  ...agents.flatMap(({ user }) => user),
  ...targets
    .flatMap(({ id: _id, ...kinds }) => Object.values(kinds).flat())
    .flatMap(({ place }) => place[1] ?? []),
]);

function movingVariables(): string[] {
  const names = writtenPlaces().flatMap((place) => /^\$(\w+)/.exec(place)?.[1] ?? []);
  return [...new Set(names)].map((name) => (name === "CONFIG" ? "XDG_CONFIG_HOME" : name));
}

/** Where those places, and the places for rules, are in the present surroundings. */
function userPlaces(scope: Scope): string[] {
  const { folders, files } = rulePlaces(scope);
  return [...located(writtenPlaces(), scope), ...folders, ...files];
}

export function inProfile<T>({ variable, value }: Profile, body: () => T): T {
  return withInvocation({ env: { ...environment(), [variable]: value } }, body);
}

/** The profiles besides the present one that hold something of skillpm's. One whose folder is gone is forgotten. */
export function otherProfiles({ project, intent }: Change): Profile[] {
  const { scope, active, pointer } = project;
  if (!scope.global || !active || !pointer) return [];
  // A rollback writes no record, so only the newest generation knows of the profiles that came after the active one.
  const newest =
    pointer.newest === active.number ? undefined : readOrDamage(scope, pointer.newest, () => false);
  const known: Generation[] = [
    active,
    ...(newest && !(newest instanceof SkillpmError) ? [newest] : []),
    ...(intent.kind === "rollback" ? [intent.to] : []),
  ];
  const files = lazy(() =>
    known.flatMap(({ placed }) => [...placed].map(([path, one]) => diskPath(scope, fileOfPath(path, one)))),
  );
  const present = lazy(() => userPlaces(scope));
  return movingVariables().flatMap((variable) => {
    const values = new Set([undefined, ...known.flatMap(({ profiles }) => profiles?.[variable] ?? [])]);
    values.delete(presentValueOf(variable));
    return [...values].flatMap((value) => {
      const own = inProfile({ variable, value }, () => userPlaces(scope)).filter(
        (place) => !present().includes(place) && files().some((file) => isWithin(place, file)),
      );
      // The unset CLAUDE_CONFIG_DIR has a file in the home folder itself, which says nothing of that profile.
      const isThere = (place: string) =>
        existsSync(dirname(place) === locate("~", scope) ? place : dirname(place));
      return own.some(isThere) ? { variable, value } : [];
    });
  });
}

function presentValueOf(variable: string): string | undefined {
  const value = environment()[variable];
  return value ? resolve(value) : undefined;
}

function located(places: readonly string[], scope: Scope): string[] {
  return places.flatMap((place) => locate(place, scope) ?? []).map(realOf);
}

/** What a generation records, so that a later command can find these profiles again. */
export function recordedProfiles(scope: Scope, others: readonly Profile[]): Generation["profiles"] {
  if (!scope.global) return undefined;
  const present = movingVariables().map((variable) => ({
    variable,
    value: presentValueOf(variable),
  }));
  const set = groupBy(
    [...present, ...others].filter(({ value }) => value !== undefined),
    ({ variable }) => variable,
  );
  if (set.size === 0) return undefined;
  return Object.fromEntries(
    [...set].map(([variable, all]) => [variable, all.flatMap(({ value }) => value ?? [])]),
  );
}

/**
 * The paths of packages that stay, in folders that no known profile has. A generation that recorded no profiles can
 * have such paths, and so can one from another home folder. They are left as they are until their package goes.
 */
export function outOfReach(
  context: Context,
  { project, activates }: Change,
  others: readonly Profile[],
  wanted: Placements,
): Set<string> {
  const { scope } = project;
  if (!scope.global) return new Set();
  const places = lazy(() => [
    ...allPlaces(scope),
    ...others.flatMap((one) => inProfile(one, () => allPlaces(scope))),
  ]);
  const found = [...project.placed()].filter(([path, { name, content }]) => {
    if (wanted.has(path) || !activates.enabled.has(name)) return false;
    const file = diskPath(scope, fileOfPath(path, content));
    return !places().some((place) => isWithin(place, file)) && lstatIfExists(file) !== undefined;
  });
  const stale = found.filter(
    ([, { name, content }]) =>
      content.type !== "link" && !samePin(project.pins.get(name), activates.pins.get(name)),
  );
  if (stale.length > 0) {
    context.warn(
      "left-alone",
      `These belong to another profile, and stay at their earlier pins until you run ${quotedCommand`install`} in it:${listedBriefly(stale.map(([path]) => path))}`,
    );
  }
  return new Set(found.map(([path]) => path));
}

/** Every folder and file that any agent, chosen or not, reads in the present surroundings. */
function allPlaces(scope: Scope): string[] {
  const { folders, configs } = componentPlaces(scope);
  return [
    ...agents.flatMap((agent) => skillsFolderOf(agent, scope) ?? []).map(realOf),
    ...located([sharedUserFolder, `~/${extensionsFolder}`, `~/${onDemandFolder}`], scope),
    ...folders,
    // Entries that skillpm put in opencode.json must still be removable after the user adds opencode.jsonc.
    ...userPlaces(scope),
    ...configs.keys(),
  ];
}
