// Finds what Codex lists, in the order in which it lists it. That order decides who is dropped.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pluginFormats } from "../../manifest/extension/formats.js";
import { codexSettingsFile, skillFileName } from "../../manifest/names.js";
import { textOf } from "../../manifest/skill-file.js";
import { byBytes } from "../../platform/collections.js";
import { realPathOf } from "../../platform/files.js";
import { inside } from "../../platform/paths.js";
import { codexHome } from "../components/rule-places.js";
import { locate } from "../places.js";
import { sharedFolder, sharedUserFolder } from "../table.js";
import { pathsIn } from "./claude-files.js";
import { attempt, childrenOf, type Disk, type Fields, firstOfEach, foldersUp, markdownAt } from "./disk.js";
import { type Entry, hidden } from "./entry.js";
import { type Found, skillsBelow } from "./nested-skills.js";
import { fieldsAt, fieldsOf } from "./settings.js";

export interface CodexEntry extends Entry {
  /** The folder that it was found in. The list gives that once, and each skill's path from there. */
  root: string;
}

const manifests = ["codex", "claude-code", "cursor"].flatMap(
  (id) => pluginFormats.find(({ agent }) => agent === id)?.manifest ?? [],
);

/** `switches` are the user's `[[skills.config]]`. Codex ignores those of a project. */
export function codexEntries(disk: Disk, plugins: Fields, switches: readonly Fields[]): CodexEntry[] {
  const inProject = foldersUp(disk, "root-only").flatMap((one) => [
    join(one, ".codex/skills"),
    join(one, sharedFolder),
  ]);
  const forUser = [codexHome("skills"), sharedUserFolder].flatMap((place) => locate(place, disk.scope) ?? []);
  const pluginOf = pluginFinder(disk);
  const isOff = switchesOf(disk, switches);
  const entries = [inProject, [...forUser, ...pluginFolders(disk, plugins)]].flatMap((roots) =>
    roots
      .flatMap((root) => skillsBelow(disk, root).flatMap((found) => entryOf(disk, root, found, pluginOf)))
      .toSorted((left, right) => byBytes(left.name, right.name) || byBytes(left.real, right.real)),
  );
  return firstOfEach(entries, ({ real }) => real).map((entry) =>
    isOff(entry) ? { ...entry, limited: hidden("setting") } : entry,
  );
}

function entryOf(
  disk: Disk,
  root: string,
  { folder, real, names }: Found,
  pluginOf: (folder: string) => string | undefined,
): (CodexEntry & { real: string })[] {
  const path = inside(folder, skillFileName);
  const file = markdownAt(disk, path, inside(real, skillFileName));
  if (!file) return [];
  const own = textOf(file.fields.name) ?? basename(folder);
  const description = textOf(file.fields.description)?.replace(/\s+/g, " ") ?? "";
  // Most skills have no hidden folder, and so cannot have a manifest of their own.
  const plugin = pluginOf(names.some((name) => name.startsWith(".")) ? real : dirname(real));
  const { policy } = names.includes("agents") ? fieldsAt(disk, join(folder, codexSettingsFile)) : {};
  const { allow_implicit_invocation: isImplicit, products } = fieldsOf(policy);
  const isForOthers =
    Array.isArray(products) && products.length > 0 && !products.some((one) => /^codex$/i.test(one));
  const limited =
    description === "" || file.hasByteOrderMark || own.length > 64
      ? hidden("rejected")
      : isImplicit === false || isForOthers
        ? hidden("author")
        : undefined;
  return [{ name: plugin ? `${plugin}:${own}` : own, path, real, root, kind: "skill", description, limited }];
}

function manifestIn(disk: Disk, folder: string): Fields | undefined {
  const path = manifests.map((one) => join(folder, one)).find(existsSync);
  return path === undefined ? undefined : fieldsAt(disk, path);
}

/** A skill is named after the nearest plugin that its real folder is in. */
function pluginFinder(disk: Disk): (folder: string) => string | undefined {
  const known = new Map<string, string | undefined>();
  return function pluginOf(folder): string | undefined {
    if (!known.has(folder)) {
      const manifest = manifestIn(disk, folder);
      const above = () => (dirname(folder) === folder ? undefined : pluginOf(dirname(folder)));
      known.set(folder, manifest ? (textOf(manifest.name) ?? basename(folder)) : above());
    }
    return known.get(folder);
  };
}

/** The skills folders of the enabled plugins in its cache. Codex makes skills of a plugin's commands there. */
function pluginFolders(disk: Disk, plugins: Fields): string[] {
  const cache = locate(codexHome("plugins/cache"), disk.scope) ?? "";
  return Object.entries(plugins).flatMap(([id, plugin]) => {
    const [, name, market] = /^([^/\\]+)@([^/\\]+)$/.exec(id) ?? [];
    if (!name || !market || fieldsOf(plugin).enabled === false) return [];
    const versions = childrenOf(disk, join(cache, market, name)).filter(({ isFolder }) => isFolder);
    const root = (versions.find((one) => one.name === "local") ?? versions.at(-1))?.path;
    if (root === undefined) return [];
    const skills = pathsIn(root, manifestIn(disk, root)?.skills ?? "skills");
    return [...skills, join(root, ".codex-plugin/migrated-command-skills")];
  });
}

/** A switch names a skill, or its SKILL.md. The last one that does decides. */
function switchesOf(
  disk: Disk,
  switches: readonly Fields[],
): (skill: { name: string; real: string }) => boolean {
  const resolved = switches.map(({ name, path, enabled }) => ({
    name,
    enabled,
    file: typeof path === "string" ? attempt(disk, path, () => realPathOf(path)) : undefined,
  }));
  return ({ name, real }) =>
    resolved.findLast((one) => one.name === name || one.file === inside(real, skillFileName))?.enabled ===
    false;
}
