import { folderContent } from "../activation/plan/disk.js";
import { entryPlacement, type Placement, type Placements } from "../activation/plan/placement.js";
import { promptHooks, routeSkillName, routeSkillText } from "../agents/components/suggestions.js";
import { locateDestination, targets } from "../agents/components/targets.js";
import { isServed } from "../agents/layout.js";
import { entryPath } from "../manifest/config/entries.js";
import { suggestionsOwner as name, skillFileName } from "../manifest/names.js";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { assertDefined, memoised } from "../platform/collections.js";
import { linkedFileInCheckout } from "../platform/disk-traits.js";
import { sha256 } from "../platform/hash.js";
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
  const text = routeSkillText(scope);
  const files: LockedFile[] = [{ path: skillFileName, hash: sha256(text), mode: "644" }];
  const others = state.agents().filter(({ id }) => !Object.hasOwn(hooks, id));
  for (const root of state
    .skillRoots()
    .filter((one) => others.some((agent) => isServed(scope, agent, [one])))) {
    placements.set(`${root.path}/${routeSkillName}`, {
      kind: "part",
      name,
      content: folderContent(files),
      link: undefined,
      pin: undefined,
      folder: undefined,
      files,
      texts: new Map([[skillFileName, text]]),
    });
  }
  return { placements, claims: new Map(), whole: new Set(), unguarded: [], warnings: [] };
}
