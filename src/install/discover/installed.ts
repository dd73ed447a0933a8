// Which of a source's packages a project has already, and the words that install one.

import { posix } from "node:path";
import { asText } from "../../manifest/json.js";
import { skillFileName } from "../../manifest/names.js";
import type { FoundPackage } from "../../manifest/public-types.js";
import type { Pin, PinnedSource, Pins } from "../../manifest/schemas/lockfile.js";
import type { Scope } from "../../manifest/scope.js";
import { groupBy } from "../../platform/collections.js";
import { commandLine } from "../../platform/hints.js";
import { homeOf } from "../resolve/constraints.js";
import { folderAt, sourceFolderOf } from "../sources/folder.js";
import { isLocal } from "../sources/spec/spec.js";
import { mainCopies } from "./match.js";
import type { Offer } from "./skills.js";

type Address = Pick<PinnedSource, "type" | "url">;

/** How an offer stands to a project. */
export type Standing = Pick<FoundPackage, "installed" | "selector" | "as">;

/** Gives the same text for one folder of one source, however the source is written. */
export function placeKey(scope: Scope, { type, url }: Address, path = "."): string {
  if (type === "folder") return sourceFolderOf(scope, url, path);
  return `${isLocal({ url }) ? folderAt(scope.root, url) : homeOf(url).toLowerCase()} ${path}`;
}

/** A marketplace's entries may share a folder, so an extension is known by its name too. */
export function offerKey(scope: Scope, source: Address, offer: Offer): string {
  const place = placeKey(scope, source, offer.remote ? offer.marketplace : offer.path);
  return offer.kind === "skill" ? place : `${place} ${offer.name}`;
}

/** `offers` are all that the source has. */
export function standingFinder(
  scope: Scope,
  pins: Pins,
  source: Address,
  offers: readonly Offer[],
): (offer: Offer) => Standing {
  const names = new Map<string, string>();
  const bundled = new Set<string>();
  for (const [name, pin] of pins) {
    const { kind, source: from, listedIn = from, request } = pin;
    const place = placeKey(scope, listedIn, listedIn.path);
    names.set(kind === "skill" ? place : `${place} ${request?.extension ?? name}`, name);
    for (const folder of kind === "skill" ? [] : skillFoldersOf(pin))
      bundled.add(placeKey(scope, from, posix.join(from.path, folder)));
  }
  const listable = offers.filter(({ visibility }) => visibility !== "nested");
  const mains = groupBy(mainCopies(listable), ({ kind, name }) => `${kind} ${name}`);
  return (offer) => {
    const { kind, name, path, marketplace } = offer;
    const rivals = mains.get(`${kind} ${name}`);
    const isOnly = rivals?.length === 1 && rivals[0] === offer;
    const holder = pins.get(name);
    // The project may have another copy of it, or have it from before it moved.
    const isHolder =
      isOnly &&
      holder?.kind === kind &&
      placeKey(scope, holder.listedIn ?? holder.source) === placeKey(scope, source);
    const key = offerKey(scope, source, offer);
    const own = isHolder ? name : names.get(key);
    const under = own ?? freeName(name, (one) => pins.has(one) || (one === name && bundled.has(key)));
    // The flags split their values at commas, and take a bare word for a name before they take it for a path.
    const byName = marketplace !== undefined || (isOnly && !name.includes(","));
    return {
      installed: own !== undefined || bundled.has(key),
      selector: byName ? name : /^\w.*\/|^\./.test(path) ? path : `./${path}`,
      as: under === name ? null : under,
    };
  };
}

/**
 * The skills that an extension is sure to give, going by its pin alone. Its files may hold many more, since a
 * marketplace can make several plugins of one folder.
 */
function skillFoldersOf({ files, entry, request }: Pin): string[] {
  const places = [entry?.fields.skills ?? "skills"].flat().map((place) => posix.join(asText(place), "/"));
  return files
    .flatMap(({ path }) => (posix.basename(path) === skillFileName ? posix.dirname(path) : []))
    .filter((folder) => [folder, posix.dirname(folder)].some((one) => places.includes(`${one}/`)))
    .filter((folder) => !request?.exclude?.includes(`skill:${posix.basename(folder)}`));
}

function freeName(name: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let count = 2; isTaken(free); count++) free = `${name}-${count}`;
  return free;
}

export function installLine(source: string, kind: Offer["kind"], { selector, as }: Standing): string {
  const words = [source, kind === "skill" ? "-s" : "-e", selector, ...(as === null ? [] : ["--as", as])];
  return commandLine`install ${words}`;
}
