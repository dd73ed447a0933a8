import {
  entryPlacement,
  type Placement,
  type Placements,
  partPlacement,
} from "../activation/plan/placement.js";
import { promptHooks, routeSkillName, routeSkillText } from "../agents/components/suggestions.js";
import { locateDestination, targets } from "../agents/components/targets.js";
import { isServed } from "../agents/layout.js";
import { entryPath } from "../manifest/config/entries.js";
import { suggestionsOwner as name, skillFileName } from "../manifest/names.js";
import { assertDefined, memoised } from "../platform/collections.js";
import { linkedFileInCheckout } from "../platform/disk-traits.js";
import type { PlacedComponents } from "./components.js";
import { skillSwitches, withPersonalPlaces } from "./personal-components.js";
import type { ProjectState } from "./state.js";
import { placerOf } from "./writable-paths.js";

/** What a state places because of its settings, and not for a package's bytes. */
export function settingsPlacements(state: ProjectState): Placements {
  return new Map([...skillSwitches(state), ...suggestionsOf(state)]);
}

/** The prompt hooks, and the small skill for the agents that have none. */
export const suggestionsOf = memoised((state: ProjectState): Placements => {
  if (!state.settings.suggest) return new Map();
  const { personal } = state;
  return (
    personal ? withPersonalPlaces(state, personal, { name }, placeSuggestions) : placeSuggestions(state)
  ).placements;
});

function placeSuggestions(state: ProjectState): PlacedComponents {
  const { scope } = state;
  const hooks = promptHooks(scope);
  const placements = new Map<string, Placement>();
  for (const target of targets) {
    const hook = hooks[target.id];
    if (!hook || !state.agents().some(({ id }) => id === target.id)) continue;
    const file = linkedFileInCheckout(assertDefined(locateDestination(target.hooks, scope)));
    const path = entryPath(placerOf(state)(file, true), ["hooks", hook.event, `@${name}`]);
    placements.set(path, entryPlacement(name, [hook.item]));
  }
  const texts = new Map([[skillFileName, routeSkillText(scope)]]);
  const skill = partPlacement(
    { name, pin: undefined, folder: undefined, files: [], texts, link: undefined },
    false,
  );
  const others = state.agents().filter(({ id }) => !Object.hasOwn(hooks, id));
  for (const root of state.skillRoots())
    if (others.some((agent) => isServed(scope, agent, [root])))
      placements.set(`${root.path}/${routeSkillName}`, skill);
  return { placements, claims: new Map(), whole: new Set(), unguarded: [], warnings: [] };
}
