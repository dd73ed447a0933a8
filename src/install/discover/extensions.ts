import { posix } from "node:path";
import {
  agentPlugin,
  agentPluginsSchema,
  codexTreeFile,
  pluginFormats,
} from "../../manifest/extension/formats.js";
import { usualPlaces } from "../../manifest/extension/kinds.js";
import { isRuleCollection, isRuleFolderName, usualRules } from "../../manifest/extension/rule-files.js";
import { asText, decodeText, isRecord, parseJson } from "../../manifest/json.js";
import { holdsLitter, manifestFileName, skillFileName } from "../../manifest/names.js";
import { textOf } from "../../manifest/skill-file.js";
import { byBytes, memoised } from "../../platform/collections.js";
import { hasCode, messageOf } from "../../platform/errors.js";
import type { Source } from "../sources/source.js";
import type { TreeIndex } from "../sources/tree-index.js";
import { extensionOffer, readFollowing } from "./discovered.js";
import { readMarketplaces } from "./marketplace.js";
import { isFixture, pathFrom } from "./places.js";
import type { Offer } from "./skills.js";

const manifestPaths = [manifestFileName, ...pluginFormats.map(({ manifest }) => manifest)];

/** Finds every extension at or below the source's path, including broken ones. It downloads only manifests. */
export async function discoverExtensions(source: Source): Promise<Offer[]> {
  if (source.listing) return [];
  const index = await source.index(["."]);
  // The result is cached, because an update repeats this search for each extension of a marketplace.
  const known = discoveredIn(index);
  const offers = known.get(source.spec.path) ?? (await search(source, index));
  known.set(source.spec.path, offers);
  return offers;
}

const discoveredIn = memoised((_index: TreeIndex) => new Map<string | undefined, Offer[]>());

async function search(source: Source, index: TreeIndex): Promise<Offer[]> {
  const base = await index.follow(source.spec.path ?? ".");
  if ("problem" in base) return [];
  const listed = await readMarketplaces(source, index, base.path);
  const taken = new Set(listed.flatMap(({ path, remote }) => (remote ? [] : path)));
  const names = new Set(listed.map(({ name }) => name));
  const roots = [...rootsIn(index, base.path)].filter(([folder]) => !taken.has(folder));
  const texts = await readFollowing(
    index,
    roots.flatMap(([folder, files]) => files.map((file) => posix.join(folder, file))),
  );
  const found = roots.flatMap(([folder, files]) => {
    const offer = offerAt(source, index, folder, files, texts);
    if (!offer) return [];
    // If there is a marketplace, its list is what the source offers. Other extensions can still be selected.
    return {
      ...offer,
      passedOver: isFixture(pathFrom(base.path, folder)) ? "fixture" : undefined,
      visibility: names.has(offer.name) ? "nested" : listed.length > 0 ? "aside" : "plain",
    } satisfies Offer;
  });
  if (listed.length + found.length === 0 && holdsOnlyRules(source, index, base.path))
    return [extensionOffer(folderNameOf(source, withoutRuleFolder(base.path)), base.path, {})];
  return [...listed, ...found].toSorted(
    (left, right) => byBytes(left.name, right.name) || byBytes(left.path, right.path),
  );
}

function pathsBelow(index: TreeIndex, folder: string): string[] {
  return index.under(folder).map((path) => (folder === "." ? path : path.slice(folder.length + 1)));
}

/** Every collection has a folder named `rules` or the like, so the folder above it gives the name. */
function withoutRuleFolder(folder: string): string {
  return isRuleFolderName(posix.basename(folder)) ? posix.dirname(folder) : folder;
}

function holdsOnlyRules({ spec }: Source, index: TreeIndex, folder: string): boolean {
  return isRuleCollection(pathsBelow(index, folder), posix.join(spec.url, folder));
}

/** A plugin needs no manifest, but a folder without one is taken for a plugin only when it is asked for. */
export async function bareExtension(source: Source): Promise<Offer[]> {
  const path = source.spec.path ?? ".";
  const index = source.listing ? undefined : await source.index(["."]);
  const isPlugin =
    index &&
    ([...usualPlaces, "skills"].some((place) => has(index, path, place)) ||
      usualRules(pathsBelow(index, path)).length > 0);
  return isPlugin ? [extensionOffer(folderNameOf(source, path), path, {})] : [];
}

/** Returns the folders of the extensions that hold more than skills. It downloads nothing. */
export async function richExtensions(source: Source): Promise<string[]> {
  if (source.listing) return [];
  const index = await source.index(["."]);
  return [...rootsIn(index, source.spec.path ?? ".")].flatMap(([folder, files]) => {
    const isSkill = has(index, folder, skillFileName) && files.every((file) => file === manifestFileName);
    const isPrompt = (path: string) => /\.(md|toml|js|json)$/.test(path);
    const hasMore = usualPlaces.some(
      (place) =>
        index.tree.entries.has(posix.join(folder, place)) ||
        index.under(posix.join(folder, place)).some(isPrompt),
    );
    return hasMore && !isSkill ? folder : [];
  });
}

/** Maps each folder that may be an extension to its manifest files. A `.codex` tree has no manifest. */
function rootsIn(index: TreeIndex, base: string): Map<string, string[]> {
  const roots = new Map<string, string[]>();
  for (const path of index.under(base)) {
    if (!/\.(json|toml)$/.test(path) || holdsLitter(path)) continue;
    const file = manifestPaths.find((manifest) => `/${path}`.endsWith(`/${manifest}`));
    const tree = file ? undefined : codexTreeFile.exec(path);
    if (!file && !tree) continue;
    const folder = (file ? path.slice(0, -file.length).replace(/\/$/, "") : tree?.[1]) || ".";
    if (base !== "." && !`${folder}/`.startsWith(`${base}/`)) continue;
    roots.set(folder, [...(roots.get(folder) ?? []), ...(file ? [file] : [])]);
  }
  return roots;
}

function offerAt(
  source: Source,
  index: TreeIndex,
  folder: string,
  files: readonly string[],
  texts: ReadonlyMap<string, Buffer>,
): Offer | undefined {
  const fallback = folderNameOf(source, folder);
  const manifests: Record<string, unknown>[] = [];
  for (const file of manifestPaths.filter((path) => files.includes(path))) {
    const path = posix.join(folder, file);
    try {
      const value = parseJson(decodeText(texts.get(path) ?? Buffer.alloc(0), path), path);
      if (isRecord(value) && isExtensionManifest(file, value, (place) => has(index, folder, place)))
        manifests.push(value);
    } catch (error) {
      if (!hasCode(error, "invalid-file")) throw error;
      if (file !== agentPlugin.manifest)
        return { ...extensionOffer(fallback, folder, {}), problem: messageOf(error).replace(/\.$/, "") };
    }
  }
  if (files.length > 0 && manifests.length === 0) return undefined;
  const fields = Object.assign({}, ...manifests.toReversed());
  return extensionOffer(textOf(fields.name) ?? fallback, folder, fields);
}

function isExtensionManifest(
  file: string,
  fields: Record<string, unknown>,
  holds: (place: string) => boolean,
): boolean {
  if (file === manifestFileName)
    return !holds(skillFileName) || "components" in fields || "runtimes" in fields;
  // Many other programs have a plugin.json too, so it counts only with the right schema or a plugin's layout.
  return (
    file !== agentPlugin.manifest ||
    asText(fields.$schema).startsWith(agentPluginsSchema) ||
    [...usualPlaces, "skills"].some(holds)
  );
}

function has(index: TreeIndex, folder: string, place: string): boolean {
  const path = posix.join(folder, place);
  return index.tree.entries.has(path) || index.under(path).length > 0;
}

/** A hidden folder such as `.codex` is no use as a name, so the nearest visible folder above it gives the name. */
function folderNameOf(source: Source, folder: string): string {
  const names = [source.folderName, ...folder.split("/")];
  return names.findLast((name) => !name.startsWith(".")) ?? source.folderName.replace(/^\.+/, "");
}
