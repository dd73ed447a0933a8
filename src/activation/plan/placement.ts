import type { Item } from "../../manifest/config/entries.js";
import { itemOf, parseEntryPath } from "../../manifest/config/entries.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { LockedFile, Pin, Pins } from "../../manifest/schemas/lockfile.js";
import { type PackageRoot, rootKindOf } from "../../manifest/scope.js";
import { installedFiles } from "../../manifest/transforms.js";
import { memoised } from "../../platform/collections.js";
import { sha256 } from "../../platform/hash.js";
import type { Generation } from "../history/generations.js";
import { folderContent, sameContent } from "./disk.js";

interface Owned {
  /** The package that it belongs to. */
  name: string;
  content: Content;
}

/** A whole package, as a folder of its own. */
export interface PackagePlacement extends Owned {
  kind: "package";
  pin: Pin;
  /** For an agent's copy: the link that would lead from here to the real folder. */
  link: string | undefined;
}

/** A link to a package's real folder. */
export interface LinkPlacement extends Owned {
  kind: "link";
  pin: Pin;
  link: string;
}

/** A link to a package's source, in place of its real folder. */
export interface LivePlacement extends Owned {
  kind: "live";
  pin: Pin;
  link: string;
}

/** One folder of a package, as a copy or as a link into the package. */
export interface PartPlacement extends Owned {
  kind: "part";
  /** Undefined for a folder that is skillpm's own. */
  pin: Pin | undefined;
  /** Undefined if it holds nothing but `texts`. */
  folder: string | undefined;
  /** Its files as they are placed, and the text of those that are rewritten or added. */
  files: LockedFile[];
  texts: ReadonlyMap<string, string>;
  link: string | undefined;
}

/** A component that is translated into one agent's own format. */
export interface FilePlacement extends Owned {
  kind: "file";
  text: string;
}

/** A package's share of an agent's config file. Its path is `<file>#/<keys>`. */
export interface EntryPlacement extends Owned {
  kind: "entry";
  items: readonly Item[];
}

/** Lines between two markers in a text file that is otherwise the user's. No lines means no block. */
export interface BlockPlacement {
  kind: "block";
  markers: { begin: string; end: string };
  lines: readonly string[];
}

/** The user's own work, which a rollback brings back from `saved/`. */
export interface SavedPlacement extends Owned {
  kind: "saved";
  savedAs: string;
  /** For a config entry: its items in the saved file. */
  items: readonly Item[];
}

/** What a generation says that it placed, where no pin tells what the bytes were. It can only be removed. */
export interface RecordedPlacement extends Owned {
  kind: "recorded";
  isComponent: boolean;
}

/** What one path or config entry shall hold, and which package it belongs to. */
export type Placement =
  | PackagePlacement
  | LinkPlacement
  | LivePlacement
  | PartPlacement
  | FilePlacement
  | EntryPlacement
  | SavedPlacement
  | RecordedPlacement;

export type WholePlacement = PackagePlacement | LinkPlacement | LivePlacement;

export type Placements = ReadonlyMap<string, Placement>;

export function isWhole(placement: Placement | undefined): placement is WholePlacement {
  return placement?.kind === "package" || placement?.kind === "link" || placement?.kind === "live";
}

/** Whether it is a package's own folder, or the live link that stands in its place. */
export function isHome(placement: Placement): placement is PackagePlacement | LivePlacement {
  return placement.kind === "package" || placement.kind === "live";
}

/** Whether it is one of the things that a package gives to agents besides its own folder. */
export function isComponent(placement: Placement): boolean {
  if (placement.kind === "recorded") return placement.isComponent;
  return placement.kind === "part" || placement.kind === "file" || placement.kind === "entry";
}

/** The files that an agent finds there, if it is a folder or a link to one, and they are known. */
export function filesOfPlacement(placement: Placement): LockedFile[] | undefined {
  if (isWhole(placement)) return installedFiles(placement.pin);
  return placement.kind === "part" ? placement.files : undefined;
}

/** The link that leads from there to the real folder, whether or not this agent gets links. */
export function linkOf(placement: Placement): string | undefined {
  if (isWhole(placement) || placement.kind === "part") return placement.link;
  return placement.kind === "recorded" && placement.content.type === "link"
    ? placement.content.target
    : undefined;
}

/** `files` are the package's own, and `texts` replace or add to them. It is a link only if it has one and `mayLink`. */
export function partPlacement(
  { texts, link, files: own, ...owned }: Omit<PartPlacement, "kind" | "content">,
  mayLink: boolean,
): PartPlacement {
  const byPath = new Map(own.map((file) => [file.path, file]));
  for (const [path, text] of texts)
    byPath.set(path, { path, hash: sha256(text), mode: byPath.get(path)?.mode ?? "644" });
  const files = [...byPath.values()];
  const content: Content =
    link !== undefined && mayLink ? { type: "link", target: link } : folderContent(files);
  return { ...owned, kind: "part", content, link, files, texts };
}

export function entryPlacement(name: string, values: readonly unknown[]): EntryPlacement {
  const items = values.map((value) => itemOf(value));
  return {
    kind: "entry",
    name,
    content: { type: "entry", hashes: items.map(({ hash }) => hash).toSorted() },
    items,
  };
}

export function itemsOf(placement: Placement | undefined): readonly Item[] {
  return placement?.kind === "entry" || placement?.kind === "saved" ? placement.items : [];
}

/** The file that a placed path names, which for a config entry is the config file. */
export function fileOfPath(path: string, content: Content): string {
  return content.type === "entry" ? parseEntryPath(path).file : path;
}

/**
 * Every path that these pins' whole packages occupy in these roots. Components follow from the bytes. `liveLink` gives
 * the link from a real folder's path to its source, for a package that shall have one.
 */
export function placementsOf(
  roots: readonly PackageRoot[],
  pins: Pins,
  liveLink?: (path: string, pin: Pin) => string | undefined,
): Map<string, WholePlacement> {
  const placements = new Map<string, WholePlacement>();
  for (const [name, pin] of pins) {
    for (const { kind, path, toReal, links } of roots) {
      if (kind !== rootKindOf(pin)) continue;
      const live = toReal === undefined ? liveLink?.(`${path}/${name}`, pin) : undefined;
      if (live !== undefined) {
        const content = { type: "link", target: live } as const;
        placements.set(`${path}/${name}`, { kind: "live", name, content, pin, link: live });
        continue;
      }
      const link = toReal === undefined ? undefined : `${toReal}/${name}`;
      placements.set(
        `${path}/${name}`,
        link !== undefined && links
          ? { kind: "link", name, content: { type: "link", target: link }, pin, link }
          : { kind: "package", name, content: pinnedContent(pin), pin, link },
      );
    }
  }
  return placements;
}

/** What a generation placed at a path, tied to that generation's pin where it is a whole package. */
export function recordedPlacement(generation: Generation, path: string, content: Content): Placement {
  const owner = generation.owners.get(path);
  const name = owner ?? path.slice(path.lastIndexOf("/") + 1);
  const pin = owner === undefined ? generation.pins().get(name) : undefined;
  if (pin && content.type === "link") return { kind: "link", name, content, pin, link: content.target };
  if (pin && sameContent(pinnedContent(pin), content))
    return { kind: "package", name, content, pin, link: undefined };
  return { kind: "recorded", name, content, isComponent: owner !== undefined };
}

export const pinnedContent = memoised((pin: Pin): Content => folderContent(installedFiles(pin)));
