// Finds what Claude Code lists, in the order in which it lists it. That order decides who keeps a description.

import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { claudePlugin } from "../../manifest/extension/formats.js";
import { scopeOf } from "../../manifest/extension/rule-scopes.js";
import { isRecord } from "../../manifest/json.js";
import { skillFileName } from "../../manifest/names.js";
import { isManual, textOf } from "../../manifest/skill-file.js";
import { byBytes } from "../../platform/collections.js";
import { inside, isWithin } from "../../platform/paths.js";
import { realOf } from "../components/rule-places.js";
import { locate } from "../places.js";
import { marketPluginOf } from "../plugin-ids.js";
import {
  type Child,
  childrenOf,
  type Disk,
  type Fields,
  filesBelow,
  firstOfEach,
  foldersUp,
  markdownAt,
  textIn,
} from "./disk.js";
import { type Entry, hidden } from "./entry.js";
import { fieldsAt, fieldsOf } from "./settings.js";

export interface ClaudeEntry extends Entry {
  /** The name in its frontmatter, which is shown after that of its folder if the two differ. */
  alias?: string | undefined;
  inPlugin?: boolean;
  /** Its file, with links resolved. */
  real: string;
}

interface Plugin {
  name: string;
  root: string;
  manifest: Fields;
}

type File = Pick<Child, "name" | "path" | "real">;

export function claudeHome({ scope }: Disk): string {
  return locate("$CLAUDE_CONFIG_DIR|~/.claude", scope) ?? "";
}

/** A later one counts for more. */
export function settingsFiles(disk: Disk): string[] {
  const own = ["./.claude/settings.json", "./.claude/settings.local.json"];
  return [join(claudeHome(disk), "settings.json"), ...own.flatMap((one) => locate(one, disk.scope) ?? [])];
}

/** The marketplaces' plugins that its settings name. Even one that is off keeps a placed plugin of its name from loading. */
export function namedPlugins(disk: Disk): { plugin: string; id: string; file: string }[] {
  return [...new Set(settingsFiles(disk))].flatMap((file) =>
    Object.keys(fieldsOf(fieldsAt(disk, file).enabledPlugins)).flatMap((id) => {
      const plugin = marketPluginOf(id)?.plugin;
      return plugin === undefined ? [] : { plugin, id, file };
    }),
  );
}

/** Returns the entries of its list of skills, with each file and each name once, and a way to get the files of its plugins' subagents. */
export function claudeFiles(
  disk: Disk,
  settings: Fields,
): { entries: ClaudeEntry[]; pluginSubagents: () => (File & { plugin: string })[] } {
  const homes = [claudeHome(disk), ...foldersUp(disk, "below-home").map((one) => join(one, ".claude"))];
  const below = (folder: string, ending: RegExp) =>
    homes.flatMap((home) => filesBelow(disk, join(home, folder), ending));
  const folders = homes.flatMap((home) => inOrder(childrenOf(disk, join(home, "skills"))));
  const plugins = pluginsOf(disk, folders, fieldsOf(settings.enabledPlugins));
  const inPlugins = (read: (plugin: Plugin) => ClaudeEntry[]) =>
    plugins.flatMap((plugin) => read(plugin).map((entry) => scoped(plugin, entry)));
  const own = folders.filter(({ name, isFolder }) => isFolder && name !== "synced").map(skillFileOf);
  const entries = [
    ...prompts(disk, "skill", own),
    ...prompts(disk, "command", inOrder(below("commands", /\.md$/))),
    ...inPlugins((plugin) => workflows(disk, partsOf(disk, plugin, "workflows", /\.js$/))),
    ...workflows(disk, below("workflows", /\.js$/)),
    ...inPlugins((plugin) => prompts(disk, "command", partsOf(disk, plugin, "commands", /\.md$/), true)),
    ...inPlugins((plugin) => prompts(disk, "skill", skillsOf(disk, plugin), true)),
  ];
  return {
    entries: firstOfEach(
      firstOfEach(entries, ({ real }) => real),
      ({ name }) => name,
    ),
    pluginSubagents: () =>
      plugins.flatMap((plugin) =>
        partsOf(disk, plugin, "agents", /\.md$/).map((file) => ({ ...file, plugin: plugin.name })),
      ),
  };
}

function inOrder<T extends File>(files: readonly T[]): T[] {
  return files.toSorted((left, right) => byBytes(left.name.toLowerCase(), right.name.toLowerCase()));
}

function skillFileOf({ name, path, real }: File): File {
  return { name, path: inside(path, skillFileName), real: inside(real, skillFileName) };
}

/** Without a description it takes the body's first line, except in a plugin. */
function prompts(disk: Disk, kind: Entry["kind"], files: readonly File[], inPlugin = false): ClaudeEntry[] {
  return files.flatMap(({ name, path, real }) => {
    const file = markdownAt(disk, path, real);
    if (!file) return [];
    const { fields } = file;
    const [written, when] = [textOf(fields.description), textOf(fields.when_to_use)];
    const line = /^#* *(.*)/.exec(file.opening)?.[1] ?? "";
    const description = written ?? (line.length > 100 ? `${line.slice(0, 97)}...` : line);
    const limited = isManual(fields)
      ? hidden("author")
      : inPlugin && !written && !when
        ? hidden("rejected")
        : kind === "skill" && !inPlugin && "paths" in fields && scopeOf("claude", fields).when === "matching"
          ? hidden("paths")
          : undefined;
    const alias = kind === "skill" ? textOf(fields.name) : undefined;
    return {
      name: name.replaceAll("/", ":"),
      alias,
      path,
      real,
      kind,
      description: withUse(description, when),
      limited,
    };
  });
}

function withUse(description: string, when: string | undefined): string {
  return when ? `${description} - ${when}` : description;
}

/** A workflow is a script that starts with a literal `meta`. It is never run here, so its fields are matched as text. */
function workflows(disk: Disk, files: readonly File[]): ClaudeEntry[] {
  return files.flatMap(({ name, path, real }) => {
    const script = textIn(disk, path) ?? "";
    const start = script.search(/\bexport\s+const\s+meta\b/);
    const meta = start < 0 ? "" : script.slice(start, start + 16 * 1024);
    const field = (key: string) =>
      new RegExp(`\\b${key}["']?\\s*:\\s*(["'\`])(.*?)(?<!\\\\)\\1`, "s").exec(meta)?.[2];
    const description = field("description");
    if (description === undefined) return [];
    return {
      name: field("name") ?? name,
      path,
      real,
      kind: "workflow",
      description: withUse(description, field("whenToUse")),
    };
  });
}

/** Those that Claude Code installed itself come first, and then those that lie among its skills. */
function pluginsOf(disk: Disk, folders: readonly Child[], enabled: Fields): Plugin[] {
  const pluginAt = (root: string, otherwise: string): Plugin => {
    const manifest = fieldsAt(disk, join(root, claudePlugin.manifest));
    return { name: textOf(manifest.name) ?? otherwise, root, manifest };
  };
  const isHere = ({ projectPath }: Fields) =>
    typeof projectPath !== "string" || (!disk.scope.global && isWithin(projectPath, disk.scope.root));
  const records = fieldsOf(fieldsAt(disk, join(claudeHome(disk), "plugins/installed_plugins.json")).plugins);
  const installed = Object.entries(records).flatMap(([id, copies]) => {
    const root = enabled[id] === true && textOf([copies].flat().map(fieldsOf).find(isHere)?.installPath);
    return root ? pluginAt(root, id.replace(/@[^@]*$/, "")) : [];
  });
  const placed = folders
    .filter(({ real }) => existsSync(inside(real, claudePlugin.manifest)))
    .map(({ path, name }) => pluginAt(path, name))
    .filter(({ name }) => enabled[`${name}@skills-dir`] !== false);
  return firstOfEach([...installed, ...placed], ({ name }) => name);
}

function scoped({ name: plugin }: Plugin, entry: ClaudeEntry): ClaudeEntry {
  const alias = entry.alias?.startsWith(`${plugin}:`)
    ? entry.alias
    : entry.alias && `${plugin}:${entry.alias}`;
  return { ...entry, name: `${plugin}:${entry.name}`, alias, inPlugin: true };
}

/** The paths in a field of a plugin's manifest. An agent refuses one that leads out of the plugin. */
export function pathsIn(root: string, field: unknown): string[] {
  return [field]
    .flat()
    .flatMap((path) => (typeof path === "string" ? resolve(root, path) : []))
    .filter((path) => isWithin(root, path));
}

/** The manifest's paths take the place of the usual folder. It may also give commands by name, each with a file. */
function partsOf(disk: Disk, { root, manifest }: Plugin, field: string, ending: RegExp): File[] {
  const given = manifest[field] ?? field;
  if (isRecord(given))
    return Object.entries(given).flatMap(([name, one]) =>
      pathsIn(root, fieldsOf(one).source).map((path) => ({ name, path, real: realOf(path) })),
    );
  return pathsIn(root, given).flatMap((path): File[] =>
    ending.test(path)
      ? [{ name: basename(path).replace(ending, ""), path, real: realOf(path) }]
      : inOrder(filesBelow(disk, path, ending)),
  );
}

/** For skills, the manifest's paths add to the usual folder. */
function skillsOf(disk: Disk, { root, manifest }: Plugin): File[] {
  return [...new Set([join(root, "skills"), ...pathsIn(root, manifest.skills)])]
    .flatMap((path): File[] =>
      existsSync(join(path, skillFileName))
        ? [{ name: basename(path), path, real: realOf(path) }]
        : inOrder(childrenOf(disk, path)).filter(({ isFolder }) => isFolder),
    )
    .map(skillFileOf);
}
