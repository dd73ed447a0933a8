import { type LookUp, readEntries } from "../../manifest/config/document.js";
import type { ConfigFile, Item } from "../../manifest/config/entries.js";
import { listOwnerOf, missingFrom, parseEntryPath, without } from "../../manifest/config/entries.js";
import { readText } from "../../manifest/documents.js";
import { canonicalJson } from "../../manifest/json.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
import { groupBy, memoised } from "../../platform/collections.js";
import type { Compare } from "./compare.js";
import { foundAs } from "./disk.js";
import { itemsOf } from "./placement.js";

/** Gives the comparison of config entries. Each file is parsed once, and one that cannot be is an error. */
export function entryComparer(scope: Scope, configAt: (file: string) => ConfigFile): Compare {
  const files = new Map<string, LookUp>();
  return (path, placement, ours = [placement]) => {
    const { file, keys } = parseEntryPath(path);
    const lookUp =
      files.get(file) ??
      readEntries(readText(diskPath(scope, file), file) ?? null, file, configAt(file).format);
    files.set(file, lookUp);
    const { hashes, difference } = compareEntry(
      lookUp(keys),
      listOwnerOf(keys),
      hashesOf(placement.content),
      ours.map((one) => ({ hashes: hashesOf(one.content), items: itemsOf(one) })),
    );
    return {
      found: foundAs(hashes.length === 0 ? null : { type: "entry", hashes }),
      differences: difference ? [{ kind: difference, path }] : [],
    };
  };
}

export function hashesOf(content: Content | null | undefined): string[] {
  return content?.type === "entry" ? content.hashes : [];
}

/** An entry as skillpm may have written it. A generation record has only the hashes, and not the items. */
interface Version {
  hashes: readonly string[];
  items?: readonly Item[] | undefined;
}

/**
 * Compares what a file holds at an entry's keys with the expected hashes, and gives the hashes that count as
 * the entry. `owner` is set if the items are a list that the package shares with others.
 */
export function compareEntry(
  items: readonly Item[],
  owner: string | undefined,
  expected: readonly string[],
  ours: readonly Version[],
): { hashes: string[]; difference?: "absent" | "entry-modified" } {
  const hashes = (
    owner === undefined ? items.map(({ hash }) => hash) : shareOf(items, owner, ours)
  ).toSorted();
  // An equal entry that nobody pinned is the user's all the same, and must outlast a removal.
  const isOurs = ours.length > 0 && without(hashes, expected).length === 0;
  if (isOurs && hashes.length === expected.length) return { hashes };
  return { hashes, difference: isOurs || hashes.length === 0 ? "absent" : "entry-modified" };
}

/**
 * The hashes of a package's items in a shared list. Items have no names, so if some are missing, the user may
 * have edited them. An item is then taken for an edited one if it names the package's folder, or if its
 * command starts with the same two words as a missing one.
 */
function shareOf(items: readonly Item[], owner: string, ours: readonly Version[]): string[] {
  const known = ours.reduce<string[]>((union, { hashes }) => [...union, ...without(hashes, union)], []);
  const found = without(known, missingFrom(items, known));
  if (ours.some(({ hashes }) => without(hashes, found).length === 0)) return found;
  const missing = ours.flatMap((one) => one.items ?? []).filter(({ hash }) => !found.includes(hash));
  const similar = [`/extensions/${owner}`, ...missing.flatMap(startsOf)].flatMap(
    (clue) => byClue(items).get(clue) ?? [],
  );
  const edited = [...new Set(similar.map(({ item }) => item))].filter(({ hash }) => !known.includes(hash));
  return [...found, ...edited.map(({ hash }) => hash)];
}

/** A list's items by each extension folder that they name, and by how each of their commands starts. */
const byClue = memoised((items: readonly Item[]) =>
  groupBy(
    items.flatMap((item) => [...foldersIn(item), ...startsOf(item)].map((clue) => ({ clue, item }))),
    ({ clue }) => clue,
  ),
);

function foldersIn({ text = "" }: Item): string[] {
  return [...text.matchAll(/(?=(\/extensions\/[\w.-]+))/g)].flatMap((match) => match[1] ?? []);
}

function startsOf({ value }: Item): string[] {
  return canonicalJson(value).match(/"(command|prompt|url)":"[^\s"]*( [^\s"]+)?/g) ?? [];
}
