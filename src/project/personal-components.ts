// Where the components of a package go in a project that has a personal layer. Whatever the team's state places stays as
// it is, and nothing personal goes into a file that is the team's.

import type { Placement } from "../activation/plan/placement.js";
import { entryPlacement, fileOfPath } from "../activation/plan/placement.js";
import { guardsOf } from "../agents/components/guards.js";
import { locateDestination, targets } from "../agents/components/targets.js";
import { entryPath, parseEntryPath, slotOf } from "../manifest/config/entries.js";
import type { Extension } from "../manifest/extension/read.js";
import { hasComponents } from "../manifest/lockfile.js";
import { suggestionsOwner } from "../manifest/names.js";
import { scopePath } from "../manifest/scope.js";
import { memoised } from "../platform/collections.js";
import type { PlacedComponents } from "./components.js";
import { type Personal, switchedOff } from "./personal.js";
import type { ProjectState } from "./state.js";
import { placerOf } from "./writable-paths.js";

/** For each agent that has local settings: that file, and the shared one whose entries it can take. */
const localFilesOf = memoised((state: ProjectState) => {
  const { scope, personal } = state;
  const place = placerOf(state);
  return targets.flatMap(({ id, hooks, localSettings }) => {
    const [shared, local] = [locateDestination(hooks, scope), locateDestination(localSettings, scope)];
    if (shared === undefined || local === undefined || personal?.commits.paths.has(scopePath(scope, local)))
      return [];
    return { id, shared: place(shared, true), local: place(local, true) };
  });
});

/** `componentsIn` gives the components as a state would place them if all of it were the team's. */
export function withPersonalPlaces(
  state: ProjectState,
  { team, names, commits }: Personal,
  { name, extension }: { name: string; extension?: Extension },
  componentsIn: (state: ProjectState) => PlacedComponents,
): PlacedComponents {
  const isTeams = name === suggestionsOwner || (!names.has(name) && team.enabled.has(name));
  if (isTeams && state.agents().length === team.agents().length) return componentsIn(team);
  const all = componentsIn(state);
  const hasEntries = team.settings.suggest || [...team.enabled.values()].some(hasComponents);
  const forTeam = hasEntries ? componentsIn(team) : undefined;
  // The team's entries must reach a commit, so their file is the team's before git has it.
  const teamFiles = new Set(
    [...(forTeam?.placements ?? [])].map(([path, { content }]) => fileOfPath(path, content)),
  );

  const placements = new Map(isTeams ? forTeam?.placements : []);
  const closed = new Set<string>();
  let lacksHooks = false;
  for (const [path, placement] of all.placements) {
    const { content } = placement;
    const file = fileOfPath(path, content);
    if (placements.has(path)) continue;
    const local =
      content.type === "entry" && localFilesOf(state).find(({ shared }) => shared === file)?.local;
    if (local) placements.set(entryPath(local, parseEntryPath(path).keys), placement);
    else if (
      !commits.paths.has(file) &&
      !commits.untracked?.has(file) &&
      !(content.type === "entry" && teamFiles.has(file))
    )
      placements.set(path, placement);
    else {
      closed.add(file);
      lacksHooks ||= content.type !== "entry" || slotOf(parseEntryPath(path).keys).isList;
    }
  }
  const warnings = [...all.warnings];
  const warn = (text: string) => warnings.push({ code: "not-placed", message: `${name}: ${text}.` });
  for (const file of closed)
    warn(`nothing is put in ${file} for you, since that file is for git to have, and has no local form`);
  for (const server of lacksHooks ? Object.keys(extension?.servers ?? {}) : []) {
    if (!extension || guardsOf(server, extension.hooks, extension).length === 0) continue;
    const paths = [...all.claims].filter(
      ([path, id]) => id === `mcp:${server}` && !(isTeams && forTeam?.placements.has(path)),
    );
    if (paths.filter(([path]) => placements.delete(path)).length > 0)
      warn(`the MCP server ${server} is left out, since the hook that guards it may not run`);
  }
  return { ...all, placements, warnings };
}

/**
 * The entry in Claude Code's local settings that turns off one of the team's packages whose files must stay. An
 * extension has one only if it is loaded whole, under the name `plugin`.
 */
export function switchesOf(state: ProjectState, name: string, plugin?: string): Map<string, Placement> {
  const switches = new Map<string, Placement>();
  const isSkill = state.pins.get(name)?.kind === "skill";
  if (!state.personal || !switchedOff(state.personal).includes(name) || (!isSkill && plugin === undefined))
    return switches;
  if (!state.agents().some(({ id }) => id === "claude-code")) return switches;
  const file = localFilesOf(state).find(({ id }) => id === "claude-code")?.local;
  if (file === undefined) return switches;
  const keys = isSkill ? ["skillOverrides", name] : ["enabledPlugins", `${plugin}@skills-dir`];
  return switches.set(entryPath(file, keys), entryPlacement(name, [isSkill ? "off" : false]));
}

/** The entries that turn off the team's skills. Those for extensions are among their components. */
export function skillSwitches(state: ProjectState): Map<string, Placement> {
  const names = state.personal ? switchedOff(state.personal) : [];
  return new Map(names.flatMap((name) => [...switchesOf(state, name)]));
}
