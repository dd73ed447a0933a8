// An extension that was dropped by hand has no pin to say where its parts are. Those that still run from its folder name
// that folder, and a block of rules names its package.

import { join } from "node:path";
import { readDisk } from "../activation/plan/disk.js";
import { entryPlacement, type Placement, type Placements } from "../activation/plan/placement.js";
import { extensionsNamedIn } from "../activation/plan/shared-lists.js";
import { textAt } from "../agents/components/rule-places.js";
import { locateDestination, targets } from "../agents/components/targets.js";
import { unreadFolderOf } from "../agents/layout.js";
import { entryPath } from "../manifest/config/entries.js";
import { holdsLitter } from "../manifest/names.js";
import { type Scope, scopePath } from "../manifest/scope.js";
import { groupBy } from "../platform/collections.js";
import { namesIn } from "../platform/files.js";
import { reachedBy } from "../platform/links.js";
import { type Unplaced, unlessUnreadable } from "./unplaced.js";

/** The paths and entries that belong to an extension, by their own word, and that `placements` lacks. */
export function tracesOfExtensions(
  scope: Scope,
  placements: Placements,
  entries: Iterable<Unplaced>,
  isSource: (real: string) => boolean,
): Map<string, Placement> {
  const traces = new Map<string, Placement>();
  function note(real: string, name: string): void {
    const { content, files } = readDisk(real);
    // Git leaves a folder of litter behind when it deletes a package.
    if (content && (content.type !== "folder" || files.length > 0))
      traces.set(scopePath(scope, real), { kind: "recorded", name, content, isComponent: true });
  }
  const unplacedIn = (place: string | undefined) => {
    const folder = place && reachedBy(place);
    if (!folder) return [];
    return (unlessUnreadable(() => namesIn(folder)) ?? [])
      .map((name) => ({ name, real: join(folder, name) }))
      .filter(
        ({ name, real }) => !holdsLitter(name) && !placements.has(scopePath(scope, real)) && !isSource(real),
      );
  };

  for (const { name, real } of unplacedIn(unreadFolderOf(scope, "extension")))
    if (unlessUnreadable(() => namesIn(real))?.length) note(real, name);
  // Prose may merely speak of such a folder, so only the files that are run are searched.
  for (const place of targets.flatMap(({ hooks, modules }) => [hooks?.config ? undefined : hooks, modules])) {
    for (const { real } of unplacedIn(locateDestination(place, scope))) {
      const [named] = extensionsNamedIn(textAt(real) ?? "");
      if (named) note(real, named.owner);
    }
  }
  for (const { file, format, keys, units } of entries) {
    const owned = units.flatMap(({ value }) => {
      const owner =
        format === "markdown" ? keys[0]?.replace(/^%40/, "@") : extensionsNamedIn(value)[0]?.owner;
      return owner === undefined ? [] : { owner, value };
    });
    for (const [name, all] of groupBy(owned, ({ owner }) => owner)) {
      const path = entryPath(file, keys[0] === "hooks" && format === "json" ? [...keys, `@${name}`] : keys);
      traces.set(
        path,
        entryPlacement(
          name,
          all.map(({ value }) => value),
        ),
      );
    }
  }
  return traces;
}
