import { normaliseName } from "../../manifest/names.js";
import { SkillpmError } from "../../platform/errors.js";
import type { Offer } from "../discover.js";
import { abridged, allOffers, matchOffers, refuseBroken, withoutNamesakes } from "../select.js";
import type { Selection } from "../selection.js";
import type { Source } from "../sources/source.js";
import { bareExtension, discoverExtensions } from "./discover.js";

/** What `-e` picks from a source; `*` is all that it offers. Notes each selector that picked something. */
export async function selectExtensions(
  source: Source,
  { extensions, exclude, as }: Selection,
  matched: Set<string>,
): Promise<{ offers: Offer[]; selected: Offer[] }> {
  const offers = await extensionsOrBare(source);
  const base = source.spec.path;
  const named = matchExtensions(offers, extensions, base);
  const exclusions = matchOffers(offers, exclude, base);
  for (const [selector, found] of [...named, ...exclusions]) if (found.length > 0) matched.add(selector);
  const excluded = new Set([...exclusions.values()].flat());
  const selected = [...new Set([...named.values()].flat())].filter((offer) => !excluded.has(offer));
  refuseBroken(source, selected, as !== undefined);
  return { offers, selected: await withoutNamesakes(source, selected) };
}

/** The extension that a project file's entry, or a dependency, names. */
export async function findExtension(source: Source, name: string): Promise<Offer> {
  const offers = await extensionsOrBare(source);
  const named = matchExtensions(offers, [name], source.spec.path).get(name) ?? [];
  // The folder that was chosen is still that extension under a new name.
  const matches =
    named.length > 0
      ? named
      : offers.filter(
          ({ path, marketplace }) => marketplace === undefined && path === (source.spec.path ?? "."),
        );
  refuseBroken(source, matches, true);
  const [offer] = await withoutNamesakes(source, matches);
  if (offer) return offer;
  throw noSuchExtension([name], offers);
}

export function noSuchExtension(selectors: readonly string[], offers: readonly Offer[]): SkillpmError {
  const names = [...new Set(offers.map(({ name }) => name))];
  return new SkillpmError(
    "extension-not-found",
    `The source has no extension ${selectors.map((text) => `"${text}"`).join(", ")}.`,
    names.length > 0
      ? `The extensions are: ${abridged(names)}.`
      : "It has none. A skill is selected with -s.",
  );
}

async function extensionsOrBare(source: Source): Promise<Offer[]> {
  const offers = await discoverExtensions(source);
  return offers.length > 0 ? offers : bareExtension(source);
}

function matchExtensions(
  offers: readonly Offer[],
  selectors: readonly string[],
  base: string | undefined,
): Map<string, Offer[]> {
  const matches = matchOffers(offers, selectors, base);
  for (const [selector, found] of matches) {
    // The path of an entry that lies elsewhere says nothing about this source.
    matches.set(
      selector,
      selector === "*"
        ? allOffers(offers)
        : found.filter(({ name, remote }) => !remote || name === normaliseName(selector)),
    );
  }
  return matches;
}
