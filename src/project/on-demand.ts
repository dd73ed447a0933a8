import { relative } from "node:path";
import { entryPlacement, type Placement, partPlacement } from "../activation/plan/placement.js";
import { type SwitchedFolder, switchedFolders } from "../agents/components/on-demand.js";
import { locateDestination } from "../agents/components/targets.js";
import { unreadRootOf } from "../agents/layout.js";
import { entryPath } from "../manifest/config/entries.js";
import { normaliseName } from "../manifest/names.js";
import { pathsProblem } from "../manifest/path-rules.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, scopePath, skillsFolders } from "../manifest/scope.js";
import { installedFiles } from "../manifest/transforms.js";
import { assertDefined, memoised } from "../platform/collections.js";
import type { Warning } from "../platform/context.js";
import { linkedFileInCheckout } from "../platform/disk-traits.js";
import { toPosix } from "../platform/paths.js";
import type { PlacedComponents } from "./components.js";
import type { Inspection } from "./inspection.js";
import type { ProjectState } from "./state.js";
import { placerOf } from "./writable-paths.js";

/** The folders and config files are the same for every skill, so their links are followed and checked once. */
const placesOf = memoised((state: ProjectState) => {
  const { scope } = state;
  const roots = skillsFolders(state.skillRoots());
  const place = placerOf(state);
  const folders = switchedFolders(state.agents(), scope).map(({ path, switches }) => ({
    folder: roots.includes(scopePath(scope, path))
      ? scopePath(scope, path)
      : place(`${path}/*`, false).slice(0, -"/*".length),
    switches,
    entries: switches.flatMap(({ target, by }) => {
      if (by.type !== "entry") return [];
      const file = assertDefined(locateDestination(by.config(target), scope));
      return { ...by, file: place(linkedFileInCheckout(file), true) };
    }),
  }));
  // The team's state is also asked where a personal skill would go, and may have no such root of its own.
  return { root: unreadRootOf(scope, "on-demand", state.skillRoots()).path, folders };
});

/** What agents get of a skill that is on demand. */
export function switchedCopiesOf(
  state: ProjectState,
  name: string,
  pin: Pin,
  { facts, switched: originals = new Map() }: Inspection,
): PlacedComponents {
  const { scope } = state;
  const given = facts.skill?.name ?? name;
  const written = normaliseName(given) === name ? given : name;
  const { root, folders } = placesOf(state);
  const home = diskPath(scope, `${root}/${name}`);
  const placements = new Map<string, Placement>();
  const warnings: Warning[] = [];
  for (const { folder, switches, entries } of folders) {
    const texts = switchedTexts(switches, originals);
    const paths = new Set([...installedFiles(pin).map(({ path }) => path), ...(texts?.keys() ?? [])]);
    if (!texts || pathsProblem(paths)) {
      const message = `${name}: its files leave no room for the switch that keeps it out of the list, so it is not put in ${folder}, and cannot be called by name from there.`;
      warnings.push({ code: "not-placed", message });
      continue;
    }
    const link = texts.size === 0 ? toPosix(relative(diskPath(scope, folder), home)) : undefined;
    const copy = { name, pin, folder: ".", files: installedFiles(pin), texts, link };
    placements.set(`${folder}/${name}`, partPlacement(copy, state.mayLink()));
    for (const { file, keys, value } of entries)
      placements.set(entryPath(file, keys({ folder: name, written })), entryPlacement(name, [value]));
  }
  // The skill keeps its name in the agents' folders, so that it can always come back.
  const reserved = skillsFolders(state.skillRoots()).map((folder) => `${folder}/${name}`);
  const claims = new Map([...reserved, ...placements.keys()].map((path) => [path, `skill:${name}`]));
  return { placements, claims, whole: new Set(), unguarded: [], warnings };
}

/** The files that must differ from the package's, or undefined if one of them cannot take its switch. */
function switchedTexts(
  switches: SwitchedFolder["switches"],
  originals: ReadonlyMap<string, string>,
): Map<string, string> | undefined {
  const texts = new Map<string, string>();
  for (const { by } of switches) {
    if (by.type !== "file") continue;
    const text = by.edit(originals.get(by.file));
    if (text === undefined) return undefined;
    if (text !== originals.get(by.file)) texts.set(by.file, text);
  }
  return texts;
}
