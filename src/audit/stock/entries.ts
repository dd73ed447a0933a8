// What an agent's config file holds besides the entries of packages.

import { dirname, join, resolve } from "node:path";
import { visit } from "jsonc-parser";
import { itemsOf, type Placements } from "../../activation/plan/placement.js";
import { type Setting, settingsIn } from "../../agents/loaded-settings.js";
import { entryPath, parseEntryPath, slotOf } from "../../manifest/config/entries.js";
import { unitsOf } from "../../manifest/config/meaning.js";
import { readText } from "../../manifest/documents.js";
import { claudePlugin, extras, marketplaceFiles, pluginFormats } from "../../manifest/extension/formats.js";
import { usualPlaces } from "../../manifest/extension/kinds.js";
import { canonicalJson, invalidFile, isRecord, mapStrings } from "../../manifest/json.js";
import { parseJsonFile, valueOf } from "../../manifest/json-edit.js";
import { limits } from "../../manifest/limits.js";
import { parseToml } from "../../manifest/toml.js";
import { type Power, unattendedPowers } from "../../manifest/vocabulary.js";
import { groupBy, memoised } from "../../platform/collections.js";
import { explain, messageOf, rethrowUnlessUserError } from "../../platform/errors.js";
import { realPathOf } from "../../platform/files.js";
import { maskCommand } from "../../platform/secrets.js";
import { powersOf } from "../../provenance/powers.js";
import { inlineShellOfCommands, ofHooks, ofPrompt } from "../../provenance/uses.js";
import { marketplace, nouns, type Search, type Unmanaged } from "./item.js";
import { bytesOf, reach } from "./repository.js";

/** `via` is the path by which the agent opens the real file. One that cannot be read is itself the result. */
export function unmanagedEntries(search: Search, real: string, via: string, isHooks: boolean): Unmanaged[] {
  const { repository, placements } = search;
  const file = repository.show(real);
  let read: ReturnType<typeof readConfig>;
  let settings: Setting[];
  try {
    read = readConfig(real, file, via);
    settings = settingsIn(read.document, via, isHooks);
  } catch (thrown) {
    const error = explain(thrown);
    rethrowUnlessUserError(error);
    const what = `a config file that cannot be read (${messageOf(error).replace(/\.$/, "")})`;
    const content = repository.hashOf(real);
    return [{ kind: "settings", path: file, file, what, powers: unattendedPowers, content, uses: new Map() }];
  }
  const pinned = pinnedHooks(placements, file);
  return settings.flatMap((setting) => {
    const { kind, keys, index, value } = setting;
    if (placements.has(entryPath(file, keys))) return [];
    const units =
      kind === "hook" || kind === "mcp"
        ? unitsOf(kind === "hook" ? ["hooks"] : [], value)
        : [{ hash: "", value }];
    return units.flatMap((unit): Unmanaged[] => {
      if (pinned.get(`${keys.join("/")} ${unit.hash}`)?.pop()) return [];
      const texts = textsIn(unit.value);
      const uses = search.scriptsOf(texts, search.base, dirname(real));
      if (kind === "plugin" || kind === "skill" || keys[0]?.startsWith("chat."))
        addFolders(search, uses, [...texts, ...keys.slice(1)], dirname(real));
      return [
        {
          kind,
          // A slash in a name must not make the path look like one that a waiver names.
          path: entryPath(
            file,
            keys.map((key) => key.replaceAll("~", "~0").replaceAll("/", "~1")),
          ),
          file,
          line: read.lineOf(index === undefined ? keys : [...keys, index]),
          what: describe({ ...setting, value: unit.value }),
          powers: powersOfSetting(setting, texts),
          content: [keys, unit.value],
          uses,
        },
      ];
    });
  });
}

function readConfig(real: string, file: string, via: string) {
  const text = readText(real, file, limits.manifestBytes) ?? "";
  if (/\.toml$/i.test(via)) return { document: parseToml(text, file), lineOf: tableLines(text) };
  const { first } = parseJsonFile(text, file);
  const document = first ? valueOf(first) : {};
  if (!isRecord(document)) throw invalidFile(file, ": the top level must be an object");
  // Whatever is nested too deeply to be hashed must fail here, where that counts as unreadable.
  canonicalJson(document);
  return { document, lineOf: memberLines(text) };
}

type LineOf = (keys: readonly (string | number)[]) => number | undefined;

function memberLines(text: string): LineOf {
  const lines = new Map<string, number>();
  const note = (keys: readonly (string | number)[], line: number) => {
    if (keys.length <= 4) lines.set(keys.join("\0"), line + 1);
  };
  visit(text, {
    onObjectProperty: (key, _offset, _length, line, _column, pathOf) => note([...pathOf(), key], line),
    onObjectBegin: (_offset, _length, line, _column, pathOf) => note(pathOf(), line),
  });
  return (keys) => lines.get(keys.join("\0")) ?? lines.get(keys.slice(0, -1).join("\0"));
}

function tableLines(text: string): LineOf {
  const lines = new Map(text.split("\n").map((line, at) => [line.replace(/=.*|[\s"'[\]]/g, ""), at + 1]));
  return (keys) => lines.get(keys.filter((key) => typeof key === "string").join("."));
}

const listsByFile = memoised((placements: Placements) =>
  groupBy(
    [...placements].flatMap(([path, placement]) =>
      placement.content.type === "entry" ? { ...parseEntryPath(path), placement } : [],
    ),
    ({ file }) => file,
  ),
);

/** Each of the packages' hooks accounts for one equal hook of its event, so that a second copy is reported. */
function pinnedHooks(placements: Placements, file: string): Map<string, string[]> {
  const hooks = (listsByFile(placements).get(file) ?? []).flatMap(({ keys: own, placement }) => {
    const { keys, isList } = slotOf(own);
    const units = isList ? itemsOf(placement).flatMap(({ value }) => unitsOf(keys, value)) : [];
    return units.map(({ hash }) => `${keys.join("/")} ${hash}`);
  });
  return groupBy(hooks, (hook) => hook);
}

/** A program and its arguments are also given as one line, since `npm` and `test` mean something only together. */
function textsIn(value: unknown): string[] {
  const texts: string[] = [];
  const withoutLabels = JSON.parse(canonicalJson(value), (key, inner: unknown) =>
    /^(matcher|type|description|statusMessage)$/.test(key) ? undefined : inner,
  );
  mapStrings(withoutLabels, (text) => (texts.push(text), text));
  return texts.length > 1 ? [...texts, texts.join(" ")] : texts;
}

/** A setting can name a folder of the repository that holds skills, a plugin, or a marketplace that names more. */
function addFolders(
  { repository, base }: Search,
  uses: Map<string, string>,
  texts: string[],
  home: string,
): void {
  const foldersAt = (paths: readonly string[], starts: readonly string[]) =>
    paths
      .flatMap((path) => (path === "" ? [] : starts.map((start) => resolve(start, path))))
      .flatMap((path) => (reach(path)?.isDirectory() ? realPathOf(path) : []));
  const folders = new Set(foldersAt(texts, [base, home]).filter((one) => one === base || one !== home));
  for (const folder of folders) {
    if (!repository.has(folder)) continue;
    for (const { path } of marketplaceFiles) {
      const sources =
        bytesOf(join(folder, path))
          ?.toString()
          .match(/(?<=")\.\/[^"]*/g) ?? [];
      for (const source of foldersAt(sources, [folder])) folders.add(source);
    }
    // The whole project changes with every commit, so of that only the places of a plugin count.
    const parts = [base, repository.top].includes(folder) ? placesOfPlugin : ["."];
    for (const part of parts.map((one) => join(folder, one)))
      for (const file of repository.has(part) && reach(part) ? repository.filesAt(part).values() : [])
        uses.set(repository.show(file), repository.hashOf(file));
  }
}

const placesOfPlugin = [
  ...marketplaceFiles.map(({ path }) => path),
  ...pluginFormats.map(({ manifest }) => manifest),
  ...extras.flatMap(({ path, runs }) => (runs && path) || []),
  // The servers there are judged one by one.
  ...usualPlaces.filter((path) => !claudePlugin.serverFiles.includes(path)),
  "skills",
  "hooks",
];

function describe({ kind, keys, value }: Setting): string {
  if (kind === "plugin" && /marketplaces/i.test(keys[0] ?? "")) return marketplace;
  // An event's hooks share a path, and only their commands tell them apart.
  const [use] =
    kind === "hook" && isRecord(value) ? ofHooks([{ agent: "claude-code", event: "", item: value }]) : [];
  if (!use) return nouns[kind];
  const command = Array.from(maskCommand(use.detail.slice(2)));
  return `a hook (${command.slice(0, 80).join("")}${command.length > 80 ? "…" : ""})`;
}

function powersOfSetting({ kind }: Setting, texts: readonly string[]): readonly Power[] {
  if (kind === "mcp") return ["mcp"];
  if (kind === "hook" || kind === "settings") return ["hooks"];
  if (kind === "subagent") return [];
  if (kind === "command") return powersOf(ofPrompt("", {}, texts.join("\n"), inlineShellOfCommands));
  // No pin says what these bring, so they are taken to have every power that they could have.
  return unattendedPowers;
}
