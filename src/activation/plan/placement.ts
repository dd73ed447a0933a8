import type { Item } from "../../manifest/config/entries.js";
import { digestOf, installedDigest, installedFiles } from "../../manifest/digest.js";
import type { Content } from "../../manifest/schemas/generation.js";
import type { LockedFile, Pin, Pins } from "../../manifest/schemas/lockfile.js";
import type { PackageRoot } from "../../manifest/scope.js";
import { assertDefined, memoised } from "../../platform/collections.js";
import { folderContent } from "./disk.js";

/** What one path holds for one package. */
export interface Placement {
  name: string;
  content: Content;
  /** For a whole package. Unknown only where a generation placed bytes other than its pin's. */
  pin?: Pin | undefined;
  isComponent?: boolean;
  /** For a folder of an extension: its files as they are placed, and the text of those that are rewritten. */
  part?: { of: Pin; folder: string; files: LockedFile[]; texts: ReadonlyMap<string, string> };
  /** For a translated file. */
  text?: string;
  /** For an entry of a config file. */
  items?: readonly Item[];
  /** The link that leads from here to the real folder, whether or not this agent gets links. */
  link?: string | undefined;
  /** Where the content is, if it is saved work that a rollback brings back. */
  savedAs?: string;
}

/**
 * Every path that these pins occupy in these roots. An extension's components are worked out from its bytes.
 */
export function placementsOf(roots: readonly PackageRoot[], pins: Pins): Map<string, Placement> {
  const placements = new Map<string, Placement>();
  for (const [name, pin] of pins) {
    const folder = pinnedContent(pin);
    for (const { kind, path, toReal, links } of roots) {
      if (kind !== pin.kind) continue;
      const link = toReal === undefined ? undefined : `${toReal}/${name}`;
      const content: Content = link !== undefined && links ? { type: "link", target: link } : folder;
      placements.set(`${path}/${name}`, { name, content, pin, link });
    }
  }
  return placements;
}

/** Identifies the files that a folder's placement needs. */
export function digestOfPlacement({ pin, part }: Placement): string {
  return pin ? installedDigest(pin) : digestOf(assertDefined(part).files);
}

export const pinnedContent = memoised((pin: Pin): Content => folderContent(installedFiles(pin)));
