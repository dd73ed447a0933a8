import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Folder, withFoldersInProse } from "../manifest/extension/variables.js";
import { type Scope, scopePath } from "../manifest/scope.js";
import type { Entry } from "./entry.js";

/** What is needed to turn the paths in an entry's text into paths on this machine. */
export interface InstalledPaths {
  scope: Scope;
  /** The folder that the project's own relative paths start from. */
  base: string;
  foldersOf: (name: string) => Record<Folder, string>;
}

/** Points the paths in an extension's text at its installed files. Paths of the project stay as they are. */
export function relocate(text: string, { extension }: Entry, { scope, foldersOf }: InstalledPaths): string {
  if (!extension) return text;
  const now = scopePath(scope, extension.folder);
  const former = extension.formerPaths.map((path) => path.replace(/[^\w/]/g, "\\$&")).join("|");
  // The next two segments, such as `skills/x`, name a component. If the extension has no such component, the
  // path belongs to the project and is left alone.
  const mention = new RegExp(
    `(?<![\\w./~-])((?:\\.\\.?/)*)(?:${former})/(?=([^\\s/"'\`)]+(?:/[^\\s/"'\`)]+)?))`,
    "g",
  );
  const moved = text.replace(mention, (whole, up: string, part: string) =>
    [part, part.replace(/[.,:;]$/, "")].some((path) => existsSync(join(extension.folder, path)))
      ? `${scope.global ? "" : up}${now}/`
      : whole,
  );
  return withFoldersInProse(moved, { ...foldersOf(extension.name), PLUGIN_ROOT: now });
}

/**
 * Finds a file that an entry requires to be read: from the project's root, else from the entry's own folder,
 * else from its extension's folder.
 */
export function locateRead(
  written: string,
  entry: Entry,
  where: InstalledPaths,
): { path: string; exists: boolean } {
  const path = relocate(written, entry, where);
  const file = path.replaceAll("\\", "/").replace(/#[\w-]*$/, "");
  if (/^https?:\/\//.test(path) || existsSync(resolve(where.base, file))) return { path, exists: true };
  const folder = [dirname(entry.file), entry.extension?.folder].find(
    (one) => one && existsSync(resolve(one, file)),
  );
  return folder
    ? { path: scopePath(where.scope, resolve(folder, path)), exists: true }
    : { path, exists: false };
}
