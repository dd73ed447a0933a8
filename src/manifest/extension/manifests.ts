import { posix } from "node:path";
import { assertDefined } from "../../platform/collections.js";
import { checkDocument, checkForeign } from "../documents.js";
import { asText, isRecord } from "../json.js";
import { manifestFileName } from "../names.js";
import type { Components } from "../schemas/components.js";
import type { ForeignDocument } from "../schemas/index.js";
import type { Pin } from "../schemas/lockfile.js";
import type { Manifest } from "../schemas/manifest.js";
import type { HookAgent } from "../vocabulary.js";
import type { Contents } from "./contents.js";
import { listedPath, readData } from "./contents.js";
import type { PluginFormat } from "./formats.js";
import {
  agentPlugin,
  agentPluginsSchema,
  claudePlugin,
  codexTreeFile,
  marketplaceFiles,
  pluginFormats,
} from "./formats.js";
import type { ListedKind } from "./kinds.js";
import { byListedField } from "./kinds.js";

type Plugin = ForeignDocument<"plugin">;

/** One manifest, or a marketplace entry, that describes the package. */
export interface Definition {
  format: PluginFormat;
  plugin: Plugin;
  /** How messages name it. */
  file: string;
}

const sharedHooksFile = "hooks/hooks.json";

/**
 * Merges the manifests that a package has, and its marketplace entry, into one manifest in skillpm's format.
 */
export async function readManifests(
  contents: Contents,
  entry: Pin["entry"],
): Promise<{ manifest: Manifest; definitions: Definition[] }> {
  const own = await readOwnManifest(contents);
  // If skillpm's own manifest lists components or servers, the other tools' manifests are not read.
  const definitions = own?.components || own?.runtimes ? [] : await readDefinitions(contents, entry);
  if (
    !own &&
    definitions.length === 0 &&
    [...contents.tree.entries.keys()].some(
      (path) => codexTreeFile.exec(path)?.[0] && !codexTreeFile.exec(path)?.[1],
    )
  ) {
    definitions.push(codexTreeOf(contents));
  }
  const first = (field: "name" | "version" | "description") =>
    own?.[field] ?? definitions.flatMap(({ plugin }) => String(plugin[field] ?? "").trim() || [])[0];
  const manifest: Manifest = {
    ...own,
    schemaVersion: 1,
    name: first("name"),
    version: first("version"),
    description: first("description"),
    components: own?.components ?? {
      ...byListedField(({ field }) => placesOf(field, definitions, contents)),
      hooks: definitions.length > 0 ? await hooksOf(definitions, contents) : undefined,
    },
  };
  return { manifest, definitions };
}

/** Stands in for the manifest of a package that has none. */
export const bare: Definition = {
  format: { ...claudePlugin, serverFiles: [".mcp.json", "mcp.json"] },
  plugin: {},
  file: "the package",
};

/** A `.codex` tree has no manifest, but its parts are where Codex looks for them. */
function codexTreeOf({ folders }: Contents): Definition {
  const plugin = folders.has("prompts") ? { commands: ["prompts", "commands"] } : {};
  return {
    format: { manifest: "", agent: "codex", serverFiles: ["config.toml", ".mcp.json"] },
    plugin,
    file: "the tree",
  };
}

export async function readOwnManifest(
  contents: Pick<Contents, "tree" | "label">,
): Promise<Manifest | undefined> {
  if (!contents.tree.entries.has(manifestFileName)) return undefined;
  return checkDocument(
    "manifest",
    await readData(contents, manifestFileName),
    `${contents.label}/${manifestFileName}`,
  );
}

/** An entry that is not strict takes the place of the package's manifests, unless it lists no components. */
export function definesAlone(entry: Pin["entry"]): boolean {
  const { strict, ...others } = entry?.fields ?? {};
  return strict === false && Object.keys(others).length > 0;
}

async function readDefinitions(contents: Contents, entry: Pin["entry"]): Promise<Definition[]> {
  const listed: Definition[] = [];
  if (entry) {
    const file = "its marketplace entry";
    const format = assertDefined(pluginFormats.find(({ agent }) => agent === entry.format));
    listed.push({ format, file, plugin: checkForeign("plugin", entry.fields, `${contents.label}: ${file}`) });
    if (definesAlone(entry)) return listed;
  }
  const found: Definition[] = [];
  for (const format of pluginFormats.filter(({ manifest }) => contents.tree.entries.has(manifest))) {
    const file = format.manifest;
    const plugin = checkForeign("plugin", await readData(contents, file), `${contents.label}/${file}`);
    const isNeutral = file === agentPlugin.manifest && asText(plugin.$schema).startsWith(agentPluginsSchema);
    const { name, version, description } = plugin;
    // The Agent Plugins format fixes where components are, so any fields that list them are ignored.
    found.push(
      isNeutral
        ? { format: agentPlugin, file, plugin: { name, version, description } }
        : { format, file, plugin },
    );
  }
  return [...found, ...listed];
}

/**
 * The places that the manifests list for one kind of component, or undefined if they list none. Listed skills
 * add to those in the default folder, unless a marketplace picks a few out of that folder.
 */
function placesOf(
  kind: ListedKind["field"],
  definitions: readonly Definition[],
  contents: Contents,
): string[] | undefined {
  // Generated manifests name the default place whether or not it exists.
  const isEmptyDefault = (path: string) =>
    posix.join(path, ".").replace(/\/$/, "") === kind && !contents.folders.has(kind);
  const listed = definitions.flatMap(({ plugin, file }) =>
    [plugin[kind] ?? []]
      .flat()
      .filter((path) => typeof path === "string")
      .filter((path) => !isEmptyDefault(path))
      .flatMap((path) => listedPath(contents, path, `"${kind}" in ${file}`) ?? []),
  );
  // Commands that are given by name take the place of the usual folder, as listed ones do.
  if (listed.length === 0) return definitions.some(({ plugin }) => isRecord(plugin[kind])) ? [] : undefined;
  const isPicked =
    definitions.some(({ plugin }) => plugin.strict === false && plugin.skills) ||
    marketplaceFiles.some(({ path }) => contents.tree.entries.has(path));
  return kind === "skills" && !isPicked && contents.folders.has(kind) ? [kind, ...listed] : listed;
}

async function hooksOf(definitions: readonly Definition[], contents: Contents): Promise<Components["hooks"]> {
  const agents = new Set(definitions.flatMap(({ format }) => format.agent ?? []));
  const hooks: NonNullable<Components["hooks"]> = {};
  for (const agent of agents) {
    const declared = definitions.flatMap(({ format, plugin }) =>
      format.agent === agent ? [plugin.hooks ?? []].flat() : [],
    );
    const usual =
      agent === "codex" || agent === "github-copilot" ? [sharedHooksFile, "hooks.json"] : [sharedHooksFile];
    const sources = declared.flatMap((source): (typeof source)[] =>
      typeof source === "string" ? [listedPath(contents, source, '"hooks"') ?? []].flat() : [source],
    );
    // Only Claude Code reads the usual file as well as the listed ones.
    for (const path of sources.length === 0 || agent === "claude-code" ? usual : []) {
      if (contents.tree.entries.has(path) && isWrittenFor(agent, await readData(contents, path), agents))
        sources.push(path);
    }
    hooks[agent] = [...new Set(sources)];
  }
  return hooks;
}

/** Several agents look for hooks in the same file, but their formats differ. Its shape tells whose it is. */
function isWrittenFor(agent: HookAgent, hooks: unknown, agents: ReadonlySet<HookAgent>): boolean {
  if (agents.size === 1) return true;
  const text = JSON.stringify(hooks);
  if (!/"hooks":\[/.test(text))
    return agent === "cursor"
      ? text.includes('"command":')
      : agent === "github-copilot" && /"(bash|powershell)":/.test(text);
  const isGeminis = /\$\{extensionPath\}|"(Before|After)(Tool|Agent|Model)":/.test(text);
  if (agent === "gemini-cli") return isGeminis || !(agents.has("claude-code") || agents.has("codex"));
  return agent === "qwen-code" || (!isGeminis && (agent === "claude-code" || agent === "codex"));
}
