import { posix } from "node:path";
import { installedFiles } from "../manifest/digest.js";
import type { Content } from "../manifest/schemas/generation.js";
import type { Pin, Pins } from "../manifest/schemas/lockfile.js";
import type { SkillsRoot } from "../manifest/scope.js";
import { folderContent } from "./disk.js";

/** What one path holds for one package. */
export interface Placement {
  name: string;
  content: Content;
  /** Unknown only where a generation placed bytes other than its pin's. */
  pin?: Pin | undefined;
  /** The link that leads from here to the real folder, whether or not this agent gets links. */
  link?: string | undefined;
  /** Where the content is, if it is saved work that a rollback brings back. */
  savedAs?: string;
}

/** Every path that these pins occupy in these roots. */
export function placementsOf(roots: readonly SkillsRoot[], pins: Pins): Map<string, Placement> {
  const placements = new Map<string, Placement>();
  for (const [name, pin] of pins) {
    const folder = pinnedContent(pin);
    for (const { path, toReal, links } of roots) {
      const link = toReal === undefined ? undefined : posix.join(toReal, name);
      const content: Content = link !== undefined && links ? { type: "link", target: link } : folder;
      placements.set(`${path}/${name}`, { name, content, pin, link });
    }
  }
  return placements;
}

const contents = new WeakMap<Pin, Content>();

export function pinnedContent(pin: Pin): Content {
  const content = contents.get(pin) ?? folderContent(installedFiles(pin));
  contents.set(pin, content);
  return content;
}
