import { type LookUp, readEntries } from "../../manifest/config/document.js";
import type { ConfigFile, Item } from "../../manifest/config/entries.js";
import { itemsWith, listOwnerOf, parseEntryPath, without } from "../../manifest/config/entries.js";
import { unitsOf } from "../../manifest/config/meaning.js";
import { readText } from "../../manifest/documents.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
import { groupBy, lazy } from "../../platform/collections.js";
import type { Compare, Comparison } from "./compare.js";
import { foundAs } from "./disk.js";
import type { Placement, Placements } from "./placement.js";
import { itemsOf } from "./placement.js";
import type { Claim, ListMatch } from "./shared-lists.js";
import { matchList } from "./shared-lists.js";

/** What the planner knows of every package's entries. */
interface Known {
  wanted: Placements;
  placed: Placements;
  pinned: Placements;
}

/** Gives the comparison of config entries, for a caller that looks at one package at a time. */
export function entryComparer(scope: Scope, configAt: (file: string) => ConfigFile): Compare {
  const itemsAt = entryReader(scope, configAt);
  return (path, placement, ours = [placement]) => {
    const claims = ours.map((one) => claimOf(path, one));
    return compareEntry(path, itemsAt(path), placement, ours, () => matchList(itemsAt(path), claims));
  };
}

/**
 * Gives the comparison of config entries for a plan, in which each list is matched against all packages at once.
 * `lookalikesAt` counts the items of a list that are nobody's, and yet use the folder of the path's package.
 */
export function sharedEntryComparer(
  scope: Scope,
  configAt: (file: string) => ConfigFile,
  { wanted, placed, pinned }: Known,
): { compare: Compare; lookalikesAt: (path: string) => number } {
  const itemsAt = entryReader(scope, configAt);
  // Where equal items are too few, a record counts for more than a pin, and a package that stays comes first.
  const claims = lazy(() => {
    const [recorded, locked] = [listEntriesIn(placed), listEntriesIn(pinned)];
    const ordered = [
      ...recorded.filter(([path]) => wanted.has(path)),
      ...recorded.filter(([path]) => !wanted.has(path)),
      ...locked,
    ];
    return groupBy(
      ordered.map(([path, one]) => claimOf(path, one)),
      ({ path }) => listOf(path),
    );
  });
  const matches = new Map<string, ListMatch>();
  function matchAt(path: string): ListMatch {
    const match = matches.get(listOf(path)) ?? matchList(itemsAt(path), claims().get(listOf(path)) ?? []);
    matches.set(listOf(path), match);
    return match;
  }
  return {
    compare: (path, placement, ours = [placement]) =>
      compareEntry(path, itemsAt(path), placement, ours, () => matchAt(path), placed.has(path)),
    lookalikesAt: (path) => matchAt(path).unclaimedUsing(ownerOf(path) ?? "").length,
  };
}

export function hashesOf(content: Content | null | undefined): string[] {
  return content?.type === "entry" ? content.hashes : [];
}

/** The entries that are a package's share of a list. */
export function listEntriesIn(placements: Placements): [string, Placement][] {
  return [...placements].filter(([path, { content }]) => content.type === "entry" && ownerOf(path));
}

/** The list that such an entry lies in. */
export function listOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/@"));
}

function ownerOf(path: string): string | undefined {
  return listOwnerOf(parseEntryPath(path).keys);
}

function claimOf(path: string, { content }: Placement): Claim {
  return { path, hashes: hashesOf(content) };
}

/** Each file is parsed once, and one that cannot be is an error. */
function entryReader(
  scope: Scope,
  configAt: (file: string) => ConfigFile,
): (path: string) => readonly Item[] {
  const files = new Map<string, LookUp>();
  return (path) => {
    const { file, keys } = parseEntryPath(path);
    const lookUp =
      files.get(file) ??
      readEntries(readText(diskPath(scope, file), file) ?? null, file, configAt(file).format);
    files.set(file, lookUp);
    return lookUp(keys);
  };
}

/**
 * Compares what a file holds at an entry's keys with a placement. What it finds is all that a plan may delete, so
 * in a list that is only ever an item with the very hash that skillpm wrote.
 */
export function compareEntry(
  path: string,
  items: readonly Item[],
  placement: Placement,
  ours: readonly Placement[],
  match: () => ListMatch,
  wasPlaced = true,
): Comparison {
  const [owner, expected] = [ownerOf(path), hashesOf(placement.content)];
  const result = (hashes: readonly string[], isWork: boolean): Comparison => {
    const isSame = hashes.length === expected.length && without(hashes, expected).length === 0;
    return {
      found: foundAs(hashes.length === 0 ? null : { type: "entry", hashes: hashes.toSorted() }),
      differences: isWork ? [{ kind: "entry-modified", path }] : isSame ? [] : [{ kind: "absent", path }],
    };
  };
  if (owner === undefined) {
    const hashes = items.map(({ hash }) => hash);
    // An equal entry that nobody pinned is the user's all the same, and must outlast a removal.
    if (ours.length === 0) return result(hashes, hashes.length > 0);
    const isEdited = without(hashes, expected).length > 0;
    const meaningOf = (some: readonly Item[]) =>
      some.flatMap(({ value }) => unitsOf(parseEntryPath(path).keys, value).map(({ hash }) => hash)).join();
    return {
      ...result(hashes, isEdited),
      meansSame: isEdited && meaningOf(items) === meaningOf(itemsOf(placement)),
    };
  }
  if (ours.length === 0) {
    // After `remove --keep-files` the package's own items are the user's, and a second copy would run twice.
    const kept = match()
      .unclaimedUsing(owner)
      .map(({ hash }) => hash);
    const equal = without(expected, without(expected, kept));
    return result(equal, equal.length > 0);
  }
  const share = match().shareOf(path);
  const lacking = ours.map(({ content }) => without(hashesOf(content), share));
  const rewritten = itemsWith(itemsOf(placement), without(expected, share));
  const meansSame = without(share, expected).length === 0 && match().unclaimedDo(rewritten);
  if (!wasPlaced || lacking.some(({ length }) => length === 0)) return { ...result(share, false), meansSame };
  // Items have no names, so an edit can only be suspected. That stops a change, and never deletes the item.
  const missing = ours.flatMap(itemsOf).filter(({ hash }) => lacking.flat().includes(hash));
  return { ...result(share, match().unclaimedUsing(owner, missing).length > 0), meansSame };
}
