// Finds a plugin that another plugin needs, as Claude Code does: in the same marketplace, and by its tags.

import satisfies from "semver/functions/satisfies.js";
import { normaliseName } from "../../manifest/names.js";
import type { PluginDependency } from "../../manifest/plugin-dependencies.js";
import { groupBy, memoised } from "../../platform/collections.js";
import { SkillpmError } from "../../platform/errors.js";
import { commandLine } from "../../platform/hints.js";
import { discoverExtensions } from "../discover/extensions.js";
import { refuseBroken, withoutNamesakes } from "../discover/match.js";
import { foldersAbove } from "../discover/places.js";
import type { Offer } from "../discover/skills.js";
import { cachedRepository } from "../sources/git/cache.js";
import { listTags } from "../sources/git/refs.js";
import { newestFirst, pluginTagPrefix } from "../sources/releases.js";
import type { Source, SourceContext } from "../sources/source.js";

/** `source` has the path of the plugin that asks, or of its marketplace. */
export async function findPlugin(
  source: Source,
  name: string,
  wanted: readonly PluginDependency[],
  context: SourceContext,
): Promise<Offer> {
  const offer = await nearestNamed(source, name);
  const own = normaliseName(offer?.marketplaceName ?? "");
  const other = wanted.find(({ marketplace = own }) => marketplace !== own)?.marketplace;
  if (!offer || other) {
    const message = other
      ? `The plugin ${name} must come from the marketplace "${other}", and skillpm does not know where that is.`
      : `${source.spec.source} has no plugin ${name}.`;
    throw new SkillpmError(
      "extension-not-found",
      message,
      `Install it first: ${commandLine`install <source> -e ${name}`}`,
    );
  }
  refuseBroken(source, [offer], false);
  const ranges = wanted.flatMap(({ range }) => range ?? []);
  const home = offer.remote ?? { ...source.spec, path: offer.path };
  if (ranges.length === 0 || home.type !== "git") return offer;
  const prefix = pluginTagPrefix(name);
  const tags = await listTags(cachedRepository(home, context));
  const version = newestFirst(
    tags.flatMap((tag) => (tag.startsWith(prefix) ? tag.slice(prefix.length) : [])),
  ).find((release) => ranges.every((range) => satisfies(release, range)));
  // Without a tag that fits, the marketplace's own copy is taken, and the resolver checks its version.
  if (version === undefined) return offer;
  const { type, source: written, url, secretUrl, account } = home;
  return {
    ...offer,
    remote: { type, source: written, url, secretUrl, account, path: offer.path, ref: prefix + version },
  };
}

/** A marketplace's entry comes before a mere folder, since the entry may define parts of the plugin. */
async function nearestNamed(source: Source, name: string): Promise<Offer | undefined> {
  let unlisted: readonly Offer[] = [];
  for (const path of foldersAbove(source.spec.path ?? ".")) {
    const named = await extensionsNamed({ ...source, spec: { ...source.spec, path } }, name);
    const entry = named.find(({ marketplace }) => marketplace !== undefined);
    if (entry) return entry;
    if (unlisted.length === 0) unlisted = named.filter(({ passedOver }) => !passedOver);
  }
  return (await withoutNamesakes(source, unlisted))[0];
}

async function extensionsNamed(source: Source, name: string): Promise<Offer[]> {
  return byName(await discoverExtensions(source)).get(name) ?? [];
}

const byName = memoised((offers: Offer[]) => groupBy(offers, ({ name }) => name));
