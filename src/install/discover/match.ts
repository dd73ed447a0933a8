import { posix } from "node:path";
import { normaliseName } from "../../manifest/names.js";
import { groupBy, memoised } from "../../platform/collections.js";
import { firstFew, listed, SkillpmError } from "../../platform/errors.js";
import { shellWord } from "../../platform/hints.js";
import { didYouMean } from "../../platform/spelling.js";
import type { Source } from "../sources/source.js";
import { joinPaths } from "../sources/spec/type.js";
import { digestInSource } from "../stage/stage.js";
import { bareExtension, discoverExtensions } from "./extensions.js";
import type { Selection } from "./select.js";
import type { Offer } from "./skills.js";

/** Each of a marketplace's thousands of extensions may be looked up by itself, so its offers are indexed once. */
const indexOf = memoised((offers: readonly Offer[]) => {
  const listable = offers.filter(({ visibility }) => visibility !== "nested");
  return {
    byName: groupBy(listable, ({ name }) => name),
    byPath: groupBy(offers, ({ path }) => path),
    byFolder: groupBy(listable, ({ path }) => normaliseName(posix.basename(path))),
    byEntry: groupBy(
      offers.filter(({ marketplaceName }) => marketplaceName !== undefined),
      ({ name, marketplaceName }) => normaliseName(`${name}@${marketplaceName}`),
    ),
  };
});

/** Finds the offers that each selector picks. Names are tried before paths, because agents show names. */
export function matchOffers(
  offers: readonly Offer[],
  selectors: readonly string[],
  base = ".",
): Map<string, Offer[]> {
  const { byName, byPath, byFolder } = indexOf(offers);
  const match = (selector: string): Offer[] | undefined =>
    byName.get(normaliseName(selector)) ??
    byPath.get(joinPaths(selector) ?? "") ??
    byPath.get(joinPaths(base, selector) ?? "") ??
    byFolder.get(normaliseName(selector));
  return new Map(selectors.map((selector) => [selector, match(selector) ?? []]));
}

/** Matches like `matchOffers`, but a path that names no offer excludes every offer below it. */
export function matchExclusions(
  offers: readonly Offer[],
  selectors: readonly string[],
  base = ".",
): Map<string, Offer[]> {
  const matches = matchOffers(offers, selectors, base);
  for (const [selector, matched] of matches) {
    if (matched.length > 0) continue;
    const prefixes = [`${joinPaths(selector)}/`, `${joinPaths(base, selector)}/`];
    matches.set(
      selector,
      offers.filter(({ path }) => prefixes.some((prefix) => path.startsWith(prefix))),
    );
  }
  return matches;
}

/** Returns the offers that a source puts forward. Those marked `aside` count only if it has no `plain` ones. */
export function allOffers(offers: readonly Offer[]): Offer[] {
  const plain = offers.filter(({ visibility }) => visibility === "plain");
  return plain.length > 0 ? plain : offers.filter(({ visibility }) => visibility === "aside");
}

/** Keeps the offers of each name that have the best rank. */
export function mainCopies(
  offers: Iterable<Offer>,
  rankOf: (offer: Offer) => string = ({ rank = "" }) => rank,
): Offer[] {
  return [...groupBy(offers, ({ kind, name }) => `${kind} ${name}`).values()].flatMap((group) => {
    const best = group.map(rankOf).reduce((left, right) => (right < left ? right : left));
    return group.filter((offer) => rankOf(offer) === best);
  });
}

/** Keeps one offer for each name. Identical copies count once, and different packages of one name are an error. */
export async function withoutNamesakes(source: Source, offers: readonly Offer[]): Promise<Offer[]> {
  const groups = [...groupBy(new Set(offers), ({ name }) => name).values()];
  const contested = groups.filter((group) => group.length > 1);
  const digests = await digestInSource(source, contested.flat());
  const clashes = contested.filter((group) => new Set(group.map((offer) => digests.get(offer))).size > 1);
  if (clashes.length > 0) {
    const lines = clashes.map((group) => `${group[0].name}: ${group.map(({ path }) => path).join(", ")}`);
    const later = clashes.flatMap((group) => group.slice(1).map(({ path }) => shellWord(path)));
    throw new SkillpmError(
      "name-conflict",
      `${source.spec.source} has different ${offers[0]?.kind}s of one name:${listed(lines)}`,
      `Select one by its path with ${offers[0]?.kind === "skill" ? "-s" : "-e"}, or keep the first of each with: --exclude ${later.join(" ")}`,
    );
  }
  return groups.map((group) => group.find(({ visibility }) => visibility === "plain") ?? group[0]);
}

/** Throws if any offer cannot be installed. With `renamed`, a bad name is accepted, since it will be replaced. */
export function refuseBroken(source: Source, offers: readonly Offer[], renamed: boolean): void {
  const problemOf = (offer: Offer) => offer.problem ?? (renamed ? undefined : offer.nameProblem);
  const broken = offers.filter(problemOf);
  const kind = broken[0]?.kind;
  if (kind === undefined) return;
  const rename = broken.some(({ problem }) => !problem) ? " A bad name can be replaced with --as." : "";
  const exclude = `leave it out with: --exclude ${broken.map(({ name, path, marketplace }) => shellWord(marketplace ? name : path)).join(" ")}`;
  throw new SkillpmError(
    `invalid-${kind}`,
    `Cannot install from ${source.spec.source}:${listed(broken.flatMap((offer) => problemOf(offer) ?? []))}`,
    `${rename} Correct the ${kind} at its source${offers.length > broken.length ? `, or ${exclude}` : "."}`.trim(),
  );
}

/** A "Did you mean" sentence for the first selector that is near a name. */
export function suggestionFor(selectors: readonly string[], names: readonly string[]): string {
  return selectors.map((selector) => didYouMean(selector, names)).find(Boolean) ?? "";
}

export function abridged(names: readonly string[]): string {
  const shown = firstFew(names, 30, " (see --list)");
  return [shown.slice(0, 30).join(", "), ...shown.slice(30)].join(" ");
}

/**
 * Returns the extensions that `-e` picks from a source, where `*` picks all. Each selector that picked something is
 * added to `matched`.
 */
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

/** Finds the extension that an entry of the project file, or a dependency, names. */
export async function findExtension(source: Source, name: string): Promise<Offer> {
  const offers = await extensionsOrBare(source);
  const named = matchExtensions(offers, [name], source.spec.path).get(name) ?? [];
  // If the author has renamed the extension, the one in the folder that was chosen is still the right one.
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
  const marketplace = offers.find(({ marketplaceName }) => marketplaceName)?.marketplaceName;
  const called =
    marketplace && selectors.some((text) => text.includes("@"))
      ? `Its marketplace is called "${marketplace}". `
      : "";
  return new SkillpmError(
    "extension-not-found",
    `The source has no extension ${selectors.map((text) => `"${text}"`).join(", ")}.`,
    names.length > 0
      ? `${suggestionFor(selectors, names)}${called}The extensions are: ${abridged(names)}.`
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
  const entries = indexOf(offers).byEntry;
  for (const [selector, found] of matches) {
    // A marketplace entry that points to another source has no path in this one, so only its name can select it.
    matches.set(
      selector,
      selector === "*"
        ? allOffers(offers.filter(({ passedOver }) => !passedOver))
        : (entries.get(normaliseName(selector)) ??
            found.filter(({ name, remote }) => !remote || name === normaliseName(selector))),
    );
  }
  return matches;
}
