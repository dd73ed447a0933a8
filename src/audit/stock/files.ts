// What a file or a folder that an agent loads can do, found as it is for a package.

import { join } from "node:path";
import type { PlaceKind } from "../../agents/loaded-places.js";
import { claudePlugin, marketplaceFiles, pluginFormats } from "../../manifest/extension/formats.js";
import { parseMarkdown } from "../../manifest/extension/prompts.js";
import { mapStrings } from "../../manifest/json.js";
import { skillFileName } from "../../manifest/names.js";
import type { PowerUse } from "../../manifest/public-types.js";
import { parseToml } from "../../manifest/toml.js";
import { isUnattended, type Power, unattendedPowers } from "../../manifest/vocabulary.js";
import { hasCode } from "../../platform/errors.js";
import { realPathOf } from "../../platform/files.js";
import { folderTree, isExecutable } from "../../platform/folder-tree.js";
import { ofEmbeddedPlugin, ofScripts, powersOf } from "../../provenance/powers.js";
import { inlineShellOfCommands, ofPrompt, ofSubagent, ofText } from "../../provenance/uses.js";
import { marketplace, nouns, type Search, type Unmanaged } from "./item.js";
import { bytesOf, listable, reach } from "./repository.js";

const having = (...powers: readonly Power[]): PowerUse[] => powers.map((power) => ({ power, detail: "" }));
const unknown = having(...unattendedPowers);

/** The file that makes a folder a skill or a plugin. Most teammates' disks ignore letter case, so this does too. */
export function markOf(folder: string): { kind: "skill" | "plugin"; file: string } | undefined {
  const skill = spellingsOf(folder, skillFileName).find((path) => reach(path)?.isFile());
  if (skill) return { kind: "skill", file: skill };
  const plugin = spellingsOf(folder, claudePlugin.manifest).find((path) => reach(path)?.isFile());
  return plugin === undefined ? undefined : { kind: "plugin", file: plugin };
}

/** The paths below a folder that are `path` in any letter case. */
export function spellingsOf(folder: string, path: string, namesOf = namesBelow): string[] {
  return path
    .toLowerCase()
    .split("/")
    .reduce(
      (folders, wanted) =>
        folders.flatMap((one) =>
          namesOf(one).flatMap((name) => (name.toLowerCase() === wanted ? join(one, name) : [])),
        ),
      [folder],
    );
}

export function namesBelow(folder: string): string[] {
  return (reach(folder)?.isDirectory() && listable(folder)) || [];
}

/** Describes what lies at a path. `via` is the place through which the agent finds it. */
export async function unmanagedAt(
  search: Search,
  kind: PlaceKind,
  full: string,
  via: string,
): Promise<Unmanaged> {
  const { repository, base, scriptsOf } = search;
  const path = repository.show(full);
  const isFolder = reach(full)?.isDirectory() === true;
  // What a folder outside holds differs from machine to machine, and may be a whole disk.
  const leaves = isFolder && repository.isOutside(realPathOf(full)) && !repository.isOutside(full);
  const files = leaves ? new Map([["", full]]) : repository.filesAt(full);
  const uses = leaves
    ? unknown
    : isFolder && !files.has("")
      ? await ofFolder(kind, full, files)
      : ofFile(kind, full, via);
  const commands = uses.flatMap(({ power, detail }) => (isUnattended(power) ? detail : []));
  const isCode = !isFolder && /^(plugin|hook|workflow|mcp)$/.test(kind);
  const scripts = scriptsOf(isCode ? [...commands, JSON.stringify(path)] : commands, base);
  for (const file of files.values()) scripts.delete(repository.show(file));
  const noun = marketplaceFiles.some((one) => `/${path}`.endsWith(`/${one.path}`))
    ? marketplace
    : nouns[kind];
  const first = [...files.keys()].find((name) => name !== "");
  return {
    kind,
    path,
    file: isFolder ? repository.show(markOf(full)?.file ?? join(full, first ?? "")) : path,
    what: leaves ? `${noun} from outside the repository` : noun,
    powers: powersOf(uses),
    content: Object.fromEntries([...files].map(([name, file]) => [name, repository.hashOf(file)])),
    uses: scripts,
  };
}

function ofFile(kind: PlaceKind, file: string, via: string): PowerUse[] {
  if (kind === "mcp") return having("mcp");
  if (kind === "hook" || kind === "plugin") return having("hooks");
  if (kind === "workflow") return ofScripts([{ path: file, mode: "644" }]);
  const bytes = bytesOf(file);
  if (!bytes) return unknown;
  const text = bytes.toString();
  let prompt = parseMarkdown(bytes);
  if (/\.toml$/i.test(file)) {
    try {
      // An escape in TOML can spell what a search of the file's own text would miss.
      const [fields, texts] = [parseToml(text, file), [] as string[]];
      mapStrings(fields, (one) => (texts.push(one), one));
      prompt = { fields, body: texts.join("\n"), text: "" };
    } catch (error) {
      if (hasCode(error, "invalid-file")) return unknown;
      throw error;
    }
  }
  const { fields = {}, body = "" } = "fields" in prompt ? prompt : {};
  if (kind === "subagent") {
    const isMarkdown = /\.(md|markdown)$/i.test(file);
    return ofSubagent("", { fields, body: isMarkdown ? body : "", text });
  }
  const isClaudes = kind === "skill" || via.startsWith(".claude/");
  return [
    ...ofText("", bytes),
    ...(isClaudes ? [] : ofPrompt("", {}, `${text}\n${body}`, inlineShellOfCommands)),
  ];
}

async function ofFolder(
  kind: PlaceKind,
  folder: string,
  files: ReadonlyMap<string, string>,
): Promise<PowerUse[]> {
  const regular = [...files].flatMap(([path, file]) => {
    const stats = reach(file);
    return stats?.isFile()
      ? { path, file, mode: isExecutable(stats.mode) ? ("755" as const) : ("644" as const) }
      : [];
  });
  const skills = regular.filter(({ path }) => /(^|\/)skill\.md$/i.test(path));
  const manifest = regular.find(({ path }) => path.toLowerCase() === claudePlugin.manifest)?.path;
  const tree = folderTree(folder, new Map(regular.map(({ path }) => [path, "file"])));
  // Only Claude Code's plugins are read here. Any other is taken to have every power that it could have.
  const hasOther = pluginFormats.some((format) => format !== claudePlugin && files.has(format.manifest));
  return [
    ...skills.flatMap(({ file }) => ofFile("skill", file, "")),
    ...(manifest === undefined ? [] : await ofEmbeddedPlugin(tree, "", manifest)),
    ...(kind === "plugin" && (manifest === undefined || (hasOther && !/skills?$/i.test(join(folder, ".."))))
      ? unknown
      : []),
    ...(kind === "hook" ? having("hooks") : []),
    ...ofScripts(regular),
  ];
}
