import { isDeepStrictEqual } from "node:util";
import { invalidFile } from "../json.js";
import type { ConfigChange } from "../schemas/journal.js";
import type { Blanks, ConfigFormat, ConfigSyntax, Edit, Item } from "./entries.js";
import { listOwnerOf, without } from "./entries.js";
import { jsonSyntax } from "./json-syntax.js";
import { tomlSyntax } from "./toml-syntax.js";

const syntaxes: Record<ConfigFormat, ConfigSyntax> = { json: jsonSyntax, toml: tomlSyntax };

/**
 * Gives a way to look up what is at an entry's keys: for a list, everybody's items. Throws if it cannot be
 * parsed.
 */
export function readEntries(
  text: string | null,
  file: string,
  format: ConfigFormat,
): (keys: readonly string[]) => Item[] {
  const lookUp = syntaxes[format].read(text ?? "", file);
  return (keys) => (listOwnerOf(keys) === undefined ? lookUp(keys, false) : lookUp(keys.slice(0, -1), true));
}

/** Whether an entry has these hashes. A list may have others' items too. */
export function holdsEntry(
  items: readonly Item[],
  keys: readonly string[],
  hashes: readonly string[],
): boolean {
  const found = items.map(({ hash }) => hash);
  return listOwnerOf(keys) === undefined
    ? isDeepStrictEqual(found, hashes)
    : without(hashes, found).length === 0;
}

/**
 * Changes these entries and no other byte. `itemsFor` supplies what an edit adds. All additions come first,
 * so that a container which stays in use keeps its place.
 */
export function editEntries(
  start: string | null,
  file: string,
  change: Pick<ConfigChange, "edits" | "format" | "seed" | "blanks">,
  itemsFor: (keys: readonly string[]) => readonly Item[],
): { text: string | null; blanks: Blanks } {
  const { edits, format, seed } = change;
  const syntax = syntaxes[format];
  const blanks = { ...change.blanks };
  let text = start;
  const at = (keys: readonly string[]): Edit => ({
    text,
    file,
    seed,
    blanks,
    keys: listOwnerOf(keys) === undefined ? keys : keys.slice(0, -1),
  });
  for (const { keys, before, after } of edits) {
    let missing = without(after, before);
    for (const item of missing.length === 0 ? [] : itemsFor(keys)) {
      if (!missing.includes(item.hash)) continue;
      missing = without(missing, [item.hash]);
      text = syntax.put(at(keys), item, listOwnerOf(keys) !== undefined);
    }
    if (missing.length > 0)
      throw invalidFile(file, `: what ${keys.join(".")} shall hold is gone from the staging area`);
  }
  for (const { keys, before, after } of edits) {
    const isList = listOwnerOf(keys) !== undefined;
    for (const hash of isList || after.length === 0 ? without(before, after) : []) {
      const index = readEntries(text, file, format)(keys).findLastIndex((item) => item.hash === hash);
      if (index >= 0) text = syntax.drop(at(keys), isList ? index : undefined);
    }
  }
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
