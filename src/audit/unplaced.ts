// What the agents' config files hold besides the entries that pins account for.

import { itemsOf, type Placements } from "../activation/plan/placement.js";
import { componentPlaces, serverKeys } from "../agents/components/targets.js";
import { readEntries } from "../manifest/config/document.js";
import {
  type ConfigFormat,
  entryPath,
  type Item,
  parseEntryPath,
  slotOf,
} from "../manifest/config/entries.js";
import { blockNamesIn } from "../manifest/config/markdown-syntax.js";
import { unitsOf } from "../manifest/config/meaning.js";
import { readText } from "../manifest/documents.js";
import { isRecord } from "../manifest/json.js";
import { type Scope, scopePath } from "../manifest/scope.js";
import { explain, hasCode } from "../platform/errors.js";

/** A server, a block of rules, or the hooks of one event. */
export interface Unplaced {
  file: string;
  format: ConfigFormat;
  keys: string[];
  units: Item[];
}

/** Each by its path, which for a list of hooks names no package. */
export function unplacedEntries(scope: Scope, placements: Placements): Map<string, Unplaced> {
  const placed = new Set<string>();
  for (const [path, placement] of placements) {
    if (placement.content.type !== "entry") continue;
    for (const { hash } of unitsAt(path, itemsOf(placement))) placed.add(`${slotPathOf(path)} ${hash}`);
  }
  const unplaced = new Map<string, Unplaced>();
  for (const [real, { format }] of componentPlaces(scope).configs) {
    const file = scopePath(scope, real);
    for (const [keys, values] of unlessUnreadable(() => slotsIn(readText(real, file), file, format)) ?? []) {
      const path = entryPath(file, keys);
      const all = placements.has(path) ? [] : values.flatMap((value) => unitsOf(keys, value));
      const units = all.filter(({ hash }) => !placed.has(`${path} ${hash}`));
      if (units.length > 0) unplaced.set(path, { file, format, keys, units });
    }
  }
  return unplaced;
}

/** An entry's path without the package that a share of a list names. */
export function slotPathOf(path: string): string {
  const { file, keys } = parseEntryPath(path);
  return entryPath(file, slotOf(keys).keys);
}

export function unitsAt(path: string, items: readonly Item[]): Item[] {
  const { keys } = parseEntryPath(path);
  return items.flatMap(({ value }) => unitsOf(keys, value));
}

function slotsIn(text: string | undefined, file: string, format: ConfigFormat): [string[], unknown[]][] {
  if (text === undefined) return [];
  const lookUp = readEntries(text, file, format);
  const valuesAt = (key: string) => lookUp([key]).map(({ value }) => value);
  if (format === "markdown") return blockNamesIn(text, file).map((name) => [[name], valuesAt(name)]);
  return ["hooks", ...serverKeys].flatMap((key) =>
    valuesAt(key)
      .filter(isRecord)
      .flatMap((table) => Object.entries(table))
      .map(([name, value]): [string[], unknown[]] => [
        [key, name],
        key === "hooks" ? [value].flat() : [value],
      ]),
  );
}

/** Such a file has a finding of its own, if a package has an entry in it or the policy asks about it. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(explain(error), "invalid-file", "limit-exceeded", "unsafe-path", "io")) return undefined;
    throw error;
  }
}
