import { invalidFile } from "../json.js";
import type { ConfigChange } from "../schemas/journal.js";
import type { Blanks, ConfigFormat, ConfigSyntax, Item } from "./entries.js";
import { itemsWith, missingFrom, slotOf, without } from "./entries.js";
import { jsonSyntax } from "./json-syntax.js";
import { markdownSyntax } from "./markdown-syntax.js";
import { tomlSyntax } from "./toml-syntax.js";

const syntaxes: Record<ConfigFormat, ConfigSyntax> = {
  json: jsonSyntax,
  toml: tomlSyntax,
  markdown: markdownSyntax,
};

/** Gives the items at an entry's keys. For a list these are everybody's items, and not only the package's. */
export type LookUp = (keys: readonly string[]) => readonly Item[];

/** Parses a config file once for any number of look-ups. Throws if it cannot be parsed. */
export function readEntries(text: string | null, file: string, format: ConfigFormat): LookUp {
  const read = syntaxes[format].read(text ?? "", file);
  const known = new Map<string, Item[]>();
  return (keys) => {
    const slot = slotOf(keys);
    const id = JSON.stringify(slot);
    const items = known.get(id) ?? read(slot);
    known.set(id, items);
    return items;
  };
}

/** Whether an entry has these hashes. A list may have others' items too. */
export function holdsEntry(
  items: readonly Item[],
  keys: readonly string[],
  hashes: readonly string[],
): boolean {
  return (slotOf(keys).isList || items.length === hashes.length) && missingFrom(items, hashes).length === 0;
}

/**
 * Changes these entries and no other byte. `itemsFor` supplies what an edit adds. All additions come first,
 * so that a container which stays in use keeps its place.
 */
export function editEntries(
  start: string | null,
  file: string,
  change: Pick<ConfigChange, "edits" | "format" | "seed" | "blanks">,
  itemsFor: LookUp,
): { text: string | null; blanks: Blanks } {
  const { edits, format, seed } = change;
  const additions = edits.flatMap(({ keys, before, after }) => {
    const added = without(after, before);
    const items = added.length === 0 ? [] : itemsWith(itemsFor(keys), added);
    if (items.length < added.length)
      throw invalidFile(file, `: what ${keys.join(".")} shall hold is gone from the staging area`);
    return items.map((item) => ({ ...slotOf(keys), item }));
  });
  const removals = edits.flatMap(({ keys, before, after }) => {
    const slot = slotOf(keys);
    // A single value that has a successor was overwritten by the addition.
    return slot.isList || after.length === 0 ? without(before, after).map((hash) => ({ ...slot, hash })) : [];
  });
  const blanks = { ...change.blanks };
  const text = syntaxes[format].edit(start, { file, seed, blanks, additions, removals });
  const result = readEntries(text, file, format);
  const failed = edits.find(({ keys, after }) => !holdsEntry(result(keys), keys, after));
  if (failed)
    throw invalidFile(
      file,
      `: ${failed.keys.join(".")} is written in a way that skillpm cannot edit`,
      "Move or delete it by hand.",
    );
  return { text, blanks };
}
