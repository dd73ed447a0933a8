import { readEntries } from "../../manifest/config/document.js";
import type { Item } from "../../manifest/config/entries.js";
import { listOwnerOf, parseEntryPath, without } from "../../manifest/config/entries.js";
import { readText } from "../../manifest/documents.js";
import { canonicalJson } from "../../manifest/json.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
import type { Compare } from "./compare.js";
import type { Placement } from "./placement.js";

/** Gives the comparison of config entries. Each file is parsed once, and one that cannot be is an error. */
export function entryComparer(scope: Scope): Compare {
  const files = new Map<string, ReturnType<typeof readEntries>>();
  return (path, placement, ours = [placement]) => {
    const { file, keys, format } = parseEntryPath(path);
    const lookUp =
      files.get(file + format) ?? readEntries(readText(diskPath(scope, file), file) ?? null, file, format);
    files.set(file + format, lookUp);
    const owner = listOwnerOf(keys);
    const hashes = (
      owner === undefined ? lookUp(keys).map(({ hash }) => hash) : shareOf(lookUp(keys), owner, ours)
    ).toSorted();
    const found = {
      content: hashes.length === 0 ? null : { type: "entry" as const, hashes },
      files: [],
      litter: [],
    };
    const expected = hashesOf(placement.content);
    // An equal entry that nobody pinned is the user's all the same, and must outlast a removal.
    const isOurs = ours.length > 0 && without(hashes, expected).length === 0;
    if (isOurs && hashes.length === expected.length) return { found, differences: [] };
    return {
      found,
      differences: [{ kind: isOurs || hashes.length === 0 ? "absent" : "entry-modified", path }],
    };
  };
}

export function hashesOf(content: Content | null | undefined): string[] {
  return content?.type === "entry" ? content.hashes : [];
}

/**
 * A package's items of a list. If some are missing, those that name its folder, or whose command starts
 * with the same two words, are taken for them, edited.
 */
function shareOf(items: readonly Item[], owner: string, ours: readonly Placement[]): string[] {
  const all = items.map(({ hash }) => hash);
  const versions = ours.map(({ content }) => hashesOf(content));
  const known = versions.reduce((union, hashes) => [...union, ...without(hashes, union)], []);
  const found = without(known, without(known, all));
  if (versions.some((hashes) => without(hashes, found).length === 0)) return found;
  const folder = new RegExp(`/extensions/${owner.replaceAll(".", "\\.")}(?![\\w.-])`);
  const starts = new Set(
    ours
      .flatMap((placement) => placement.items?.filter(({ hash }) => !all.includes(hash)) ?? [])
      .flatMap(startsOf),
  );
  const edited = items.filter(
    (item) =>
      !known.includes(item.hash) &&
      (folder.test(item.text ?? "") || startsOf(item).some((start) => starts.has(start))),
  );
  return [...found, ...edited.map(({ hash }) => hash)];
}

function startsOf({ value }: Item): string[] {
  return canonicalJson(value).match(/"(command|prompt|url)":"[^\s"]*( [^\s"]+)?/g) ?? [];
}
