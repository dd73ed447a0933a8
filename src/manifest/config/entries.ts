// An entry is skillpm's share of an agent's config file. It is the value at some keys or, if the last key is
// `@<package>`, that package's items in the list at the keys before it.

import { groupBy, memoised } from "../../platform/collections.js";
import { sha256 } from "../../platform/hash.js";
import { canonicalJson } from "../json.js";
import type { ConfigChange } from "../schemas/journal.js";

export type ConfigFormat = ConfigChange["format"];

/** What skillpm must know of a config file to edit it: its format, and the text that a new one starts as. */
export type ConfigFile = Pick<ConfigChange, "format" | "seed">;

/** The text of each container that was empty before skillpm filled it, by its keys. A removal restores it. */
export type Blanks = Record<string, string>;

/** A value in a config file. */
export interface Item {
  /** The hash of the value, and of any comments inside it. */
  hash: string;
  value: unknown;
  /** Its exact text, if it was read from a file. */
  text?: string;
}

/** A place in a config file that holds either one item or a list of them. */
export interface Slot {
  keys: readonly string[];
  isList: boolean;
}

/** All that changes in one file. The additions are made first, each in order, and then the removals. */
export interface Batch {
  file: string;
  seed: string;
  /** The edit updates these. */
  blanks: Blanks;
  /** Each sets the slot's value, or appends to its list. */
  additions: readonly (Slot & { item: Item })[];
  /** Each takes out the slot's last item with this hash, if it has one. */
  removals: readonly (Slot & { hash: string })[];
}

export interface ConfigSyntax {
  /** Parses the text, and gives a way to look up what a slot holds. */
  read(text: string, file: string): (slot: Slot) => Item[];
  /**
   * Changes only the bytes of the batch's items. Null means no file: one that skillpm made goes when it is
   * empty.
   */
  edit(text: string | null, batch: Batch): string | null;
}

export function itemOf(value: unknown, comments: readonly string[] = []): Item {
  return { hash: sha256(canonicalJson([value, ...comments.map((comment) => comment.trim())])), value };
}

export function entryPath(file: string, keys: readonly string[]): string {
  return `${file}#/${keys.join("/")}`;
}

export function parseEntryPath(path: string): { file: string; keys: string[] } {
  const at = path.lastIndexOf("#/");
  return { file: path.slice(0, at), keys: path.slice(at + 2).split("/") };
}

export function listOwnerOf(keys: readonly string[]): string | undefined {
  return /^@(.*)/.exec(keys.at(-1) ?? "")?.[1];
}

export function slotOf(keys: readonly string[]): Slot {
  const isList = listOwnerOf(keys) !== undefined;
  return { keys: isList ? keys.slice(0, -1) : keys, isList };
}

/** `all` without one occurrence of each of `taken`. */
export function without(all: readonly string[], taken: readonly string[]): string[] {
  const rest = [...all];
  for (const one of taken) if (rest.includes(one)) rest.splice(rest.lastIndexOf(one), 1);
  return rest;
}

/** Every package asks about the same list, so the list is indexed once and not searched for each. */
const byHash = memoised((items: readonly Item[]) => groupBy(items.entries(), ([, { hash }]) => hash));

/** The items that have these hashes, in the list's order. A hash that is given twice takes two items. */
export function itemsWith(items: readonly Item[], hashes: readonly string[]): Item[] {
  return [...groupBy(hashes, (hash) => hash)]
    .flatMap(([hash, { length }]) => byHash(items).get(hash)?.slice(0, length) ?? [])
    .toSorted(([left], [right]) => left - right)
    .map(([, item]) => item);
}

/** Those of the hashes for which the list has no item. */
export function missingFrom(items: readonly Item[], hashes: readonly string[]): string[] {
  return without(
    hashes,
    itemsWith(items, hashes).map(({ hash }) => hash),
  );
}
