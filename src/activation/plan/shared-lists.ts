// The hooks of one event are a list that the user and all packages share, and its items have no names.

import type { Item } from "../../manifest/config/entries.js";
import { without } from "../../manifest/config/entries.js";
import { unitsOf } from "../../manifest/config/meaning.js";
import { canonicalJson } from "../../manifest/json.js";
import { suggestCommand, suggestionsOwner } from "../../manifest/names.js";
import { groupBy, memoised } from "../../platform/collections.js";

/** The items that skillpm may have written for one entry. An entry has a claim for each of its versions. */
export interface Claim {
  path: string;
  hashes: readonly string[];
}

export interface ListMatch {
  /** The hashes of the items that are this entry's. */
  shareOf: (path: string) => string[];
  /**
   * The items that are no package's, and that name this package's folder. With `like`, only those that name the
   * same file in it as one of these items.
   */
  unclaimedUsing(owner: string, like?: readonly Item[]): Item[];
  /** Whether the items that are no package's do all that these would. */
  unclaimedDo(wanted: readonly Item[]): boolean;
}

/** Gives each item to the first claim that has exactly its hash, so that no item counts for two packages. */
export function matchList(items: readonly Item[], claims: readonly Claim[]): ListMatch {
  const shares = new Map<string, string[]>();
  const taken = new Map<string, number>();
  const freeWith = (hash: string) => (byHash(items).get(hash)?.length ?? 0) - (taken.get(hash) ?? 0);
  for (const { path, hashes } of claims) {
    const share = shares.get(path) ?? [];
    shares.set(path, share);
    for (const hash of without(hashes, share)) {
      if (freeWith(hash) === 0) continue;
      share.push(hash);
      taken.set(hash, (taken.get(hash) ?? 0) + 1);
    }
  }
  return {
    shareOf: (path) => shares.get(path) ?? [],
    unclaimedDo(wanted) {
      const units = wanted.flatMap(hookUnitsOf);
      const isFree = ({ item }: { item: Item }) => freeWith(item.hash) > 0;
      return units.length > 0 && units.every(({ unit }) => byUnit(items).get(unit)?.some(isFree));
    },
    unclaimedUsing(owner, like) {
      const files = like?.flatMap(mentionsIn).flatMap((one) => (one.owner === owner ? one.file : []));
      const using = (byOwner(items).get(owner) ?? []).filter(({ file }) => files?.includes(file) ?? true);
      return [...new Set(using.map(({ item }) => item))].filter(({ hash }) => freeWith(hash) > 0);
    },
  };
}

const byHash = memoised((items: readonly Item[]) => groupBy(items, ({ hash }) => hash));
const byUnit = memoised((items: readonly Item[]) => groupBy(items.flatMap(hookUnitsOf), ({ unit }) => unit));
const byOwner = memoised((items: readonly Item[]) =>
  groupBy(items.flatMap(mentionsIn), ({ owner }) => owner),
);

function hookUnitsOf(item: Item): { item: Item; unit: string }[] {
  return unitsOf(["hooks"], item.value).map(({ hash }) => ({ item, unit: hash }));
}

/** skillpm's own hook is known by its command. */
function mentionsIn(item: Item): { item: Item; owner: string; file: string }[] {
  if (wordsOf(item.value).includes(suggestCommand)) return [{ item, owner: suggestionsOwner, file: "" }];
  return extensionsNamedIn(item.value).map((mention) => ({ item, ...mention }));
}

/** Each place where a value names an extension's folder, with the path below it, which may be empty. */
export function extensionsNamedIn(value: unknown): { owner: string; file: string }[] {
  return [...wordsOf(value).matchAll(/\.agents\/extensions\/([\w.-]+)([\w./-]*)/g)].map(
    ([, owner = "", file = ""]) => ({ owner, file }),
  );
}

function wordsOf(value: unknown): string {
  return canonicalJson(value).replace(/\\"|'/g, "");
}
