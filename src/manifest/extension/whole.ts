// An agent that loads a plugin whole reads it by its own rules, and so may run more than skillpm would place.
// This finds which agents can, what Claude Code's copy must leave out, and all that those agents would run.

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode } from "../../platform/errors.js";
import { isRecord } from "../json.js";
import { skillFileName } from "../names.js";
import type { HookAgent } from "../vocabulary.js";
import { hooksId } from "./choices.js";
import type { Contents } from "./contents.js";
import { findPath, readData } from "./contents.js";
import type { Extra } from "./formats.js";
import { agentPlugin, claudePlugin, extras, marketplaceFiles } from "./formats.js";
import type { Hook } from "./hooks.js";
import { readHooks } from "./hooks.js";
import type { Definition } from "./manifests.js";
import type { Extension } from "./read.js";
import type { PublishedServer } from "./servers.js";
import { placedName, publishedServers } from "./servers.js";

type Plugin = Definition["plugin"];

export interface Whole {
  agents: HookAgent[];
  /** How Claude Code's copy differs from the package: files that it lacks, and its manifest. Unset if it does not. */
  rewritten: { dropped: Set<string>; manifest: Plugin } | undefined;
  /** The files that those agents may load as skills or commands. */
  promptFiles: string[];
  /** The commands that a manifest holds itself, and the subagents of agents that run what those declare. */
  inlineCommands: Record<string, unknown>[];
  subagentFiles: string[];
  hooks: Hook[];
  servers: PublishedServer[];
  /** What else runs, by the id or the file that it comes from. Without a value, it could not be read. */
  others: { id: string; what?: string; power: NonNullable<Extra["runs"]>; value?: unknown }[];
}

type Read = Pick<Extension, "scope" | "skills" | "commands" | "subagents" | "workflows">;

const hooksFile = "hooks/hooks.json";
const pathFields = ["skills", "commands", "agents", "workflows", "hooks", "mcpServers", "lspServers"];

/** `read` has all of the extension's components, including those in `exclude`. */
export async function readWholePlugin(
  definitions: readonly Definition[],
  read: Read,
  exclude: ReadonlySet<string>,
  given: Contents,
): Promise<Whole> {
  // What is read here has been noted already, or is no concern of a flat placement.
  const contents: Contents = { ...given, notes: [], read: new Set() };
  const whole: Whole = {
    agents: [],
    rewritten: undefined,
    promptFiles: [],
    inlineCommands: [],
    subagentFiles: [],
    hooks: [],
    servers: [],
    others: [],
  };
  const own = definitions.filter(({ format }) => format.agent === "claude-code");
  if (own.length > 0) {
    const { dropped, manifest } = await claudesCopy(own, read, exclude, contents);
    const published = own.find(({ file }) => file === claudePlugin.manifest)?.plugin;
    if (dropped.size > 0 || !isDeepStrictEqual(manifest, published)) whole.rewritten = { dropped, manifest };
    const entries = new Map([...contents.tree.entries].filter(([path]) => !dropped.has(path)));
    const copy = { ...contents, tree: { ...contents.tree, entries } };
    await addLoaded(
      whole,
      "claude-code",
      { format: claudePlugin, plugin: manifest, file: "its manifest" },
      copy,
    );
  }
  // The other agents are given the tree as it is, so only if nothing is left out and no entry adds to it.
  for (const definition of exclude.size === 0 ? definitions : []) {
    const { format, file } = definition;
    const agent = format === agentPlugin ? "qwen-code" : format.agent;
    const isAlone = definitions.every(
      (one) => one.format.agent !== agent || one.file === one.format.manifest,
    );
    if (
      file === format.manifest &&
      isAlone &&
      (agent === "codex" || agent === "gemini-cli" || agent === "qwen-code")
    )
      await addLoaded(whole, agent, definition, contents);
  }
  for (const extra of extras.filter(({ loadedBy }) => loadedBy === "opencode")) {
    if (!exclude.has(extra.id ?? "")) whole.others.push(...(await runsOf(extra, {}, contents)));
  }
  return whole;
}

/** One manifest for Claude Code, which takes in the marketplace's entry, and the files that it must not find. */
async function claudesCopy(
  definitions: readonly Definition[],
  read: Read,
  exclude: ReadonlySet<string>,
  contents: Contents,
): Promise<{ dropped: Set<string>; manifest: Plugin }> {
  const manifest: Record<string, unknown> = { name: read.scope };
  for (const { plugin } of definitions) {
    for (const [field, value] of Object.entries(plugin)) {
      const adds = pathFields.includes(field) && manifest[field] !== undefined;
      if (value !== null && field !== "name")
        manifest[field] = adds ? [manifest[field], value].flat() : value;
    }
  }
  // Claude Code would keep the plugin switched off for these two. Installing it is the user's yes, and skillpm
  // installs its dependencies under names that Claude Code does not look for.
  for (const field of ["dependencies", "strict", ...(manifest.defaultEnabled ? [] : ["defaultEnabled"])])
    delete manifest[field];
  // Claude Code refuses a whole plugin for these slips, which other tools forgive.
  if (typeof manifest.version === "number") manifest.version = String(manifest.version);
  if (typeof manifest.author === "string") manifest.author = { name: manifest.author };

  const dropped = new Set<string>();
  const drop = (place: string, isMeant = (_file: string) => true) => {
    for (const file of filesAt(place, contents)) if (isMeant(file)) dropped.add(file);
  };
  // Only SKILL.md goes, since other skills may use the files beside it.
  const dropSkills = (place: string) => drop(place, (file) => posix.basename(file) === skillFileName);
  for (const { name, path, twins } of read.skills.filter((one) => exclude.has(`skill:${one.name}`))) {
    for (const place of [path === "." ? skillFileName : path, ...twins, `skills/${name}`]) {
      if (!read.skills.some((one) => one.path === place && one.name !== name)) dropSkills(place);
    }
  }
  // In a skills folder, a SKILL.md at the root would be loaded as one more skill.
  if (!read.skills.some(({ path }) => path === ".")) dropSkills(skillFileName);
  // An entry for a marketplace's own root picks some of the skills that lie there.
  const picks = definitions.some(({ file, plugin }) => file !== claudePlugin.manifest && plugin.skills);
  if (picks && marketplaceFiles.some(({ path }) => contents.tree.entries.has(path))) {
    const picked = new Set(read.skills.map(({ path }) => `${path}/${skillFileName}`));
    drop("skills", (file) => /^skills\/[^/]+\/SKILL\.md$/.test(file) && !picked.has(file));
  }
  const prompts: Record<string, { name: string; path: string; twins?: string[] }[]> = {
    command: read.commands,
    subagent: read.subagents,
    workflow: read.workflows,
  };
  for (const [kind, all] of Object.entries(prompts)) {
    for (const { path, twins = [] } of all.filter(({ name }) => exclude.has(`${kind}:${name}`))) {
      // A command that the manifest holds itself has the manifest for its path.
      for (const place of [path, ...twins]) drop(place, (file) => !file.endsWith(".json"));
    }
  }
  // A SKILL.md at the root is loaded as a plain skill, and has its scoped name only if it is listed as well.
  const root = read.skills.find(({ path }) => path === ".");
  if (root && !dropped.has(skillFileName)) {
    const listed = manifest.commands ?? (contents.folders.has("commands") ? "./commands" : []);
    manifest.commands = isRecord(listed)
      ? { ...listed, [root.name]: { source: `./${skillFileName}` } }
      : [listed, `./${skillFileName}`].flat();
  }
  if (isRecord(manifest.commands)) {
    const kept = Object.entries(manifest.commands).filter(([name]) => !exclude.has(`command:${name}`));
    manifest.commands = Object.fromEntries(kept);
  }
  const whole = [{ id: hooksId, field: "hooks", path: hooksFile }, ...extras];
  for (const { id = "", field = "", path = "" } of whole.filter((one) => exclude.has(one.id ?? ""))) {
    delete manifest[field];
    if (isRecord(manifest.experimental))
      manifest.experimental = { ...manifest.experimental, [id]: undefined };
    drop(path);
  }
  const servers = await publishedServers(definitions, contents);
  const kept = servers.filter((one) => !exclude.has(`mcp:${placedName(one)}`));
  if (kept.length < servers.length) {
    drop(".mcp.json");
    const declared = kept
      .toReversed()
      .flatMap(({ name, fields }) => (isRecord(fields) ? [[name, fields]] : []));
    const bundles = kept.flatMap(({ fields }) => (typeof fields === "string" ? fields : []));
    manifest.mcpServers =
      bundles.length > 0 ? [Object.fromEntries(declared), ...bundles] : Object.fromEntries(declared);
    if (Array.isArray(manifest.channels))
      manifest.channels = manifest.channels.filter((one) =>
        kept.some(({ name }) => name === Object(one).server),
      );
  }
  for (const field of pathFields.filter((one) => manifest[one] !== undefined))
    manifest[field] = asClaudeTakes(field, manifest[field], dropped, contents);
  return { dropped, manifest: JSON.parse(JSON.stringify(manifest)) };
}

/** Claude Code wants `./` before each path, and subagents as files. A file that the copy lacks is not listed. */
function asClaudeTakes(
  field: string,
  value: unknown,
  dropped: ReadonlySet<string>,
  contents: Contents,
): unknown {
  const items = [value].flat().flatMap((item) => {
    const path = typeof item === "string" ? findPath(contents, item) : undefined;
    if (path === undefined) return [item];
    const isFolder = field === "agents" && contents.folders.has(path);
    const paths = isFolder ? filesAt(path, contents).filter((file) => file.endsWith(".md")) : [path];
    const isWellWritten = !isFolder && /^\.(\/|$)/.test(String(item));
    return paths.filter((one) => !dropped.has(one)).map((one) => (isWellWritten ? item : `./${one}`));
  });
  return Array.isArray(value) || items.length !== 1 ? items : items[0];
}

function filesAt(place: string, { folders, tree }: Contents): string[] {
  const files = folders.get(place)?.map((below) => posix.join(place, below)) ?? [place];
  return files.filter((file) => tree.entries.has(file));
}

/** Looks in the usual places and in the listed ones alike, since agents differ in which replaces which. */
async function addLoaded(
  whole: Whole,
  agent: HookAgent,
  definition: Definition,
  contents: Contents,
): Promise<void> {
  const { plugin } = definition;
  const { entries } = contents.tree;
  const listed = (value: unknown): string[] =>
    typeof value === "string"
      ? [findPath(contents, value) ?? []].flat()
      : Object.values(Object(value)).flatMap(listed);
  const filesOf = (field: string) =>
    [field, ...listed(plugin[field])].flatMap((place) => filesAt(place, contents));
  whole.agents.push(agent);
  whole.promptFiles.push(
    ...[...filesAt(skillFileName, contents), ...filesOf("skills")].filter((file) =>
      /(^|\/)skill\.md$/i.test(file),
    ),
    ...filesOf("commands").filter((file) => /\.(md|toml)$/i.test(file) && agent !== "codex"),
  );
  const named = Object.values(isRecord(plugin.commands) ? plugin.commands : {}).filter(isRecord);
  whole.inlineCommands.push(...named);
  whole.promptFiles.push(
    ...named.flatMap(({ source }) => listed(source)).flatMap((place) => filesAt(place, contents)),
  );
  if (agent === "gemini-cli" || agent === "qwen-code")
    whole.subagentFiles.push(...filesOf("agents").filter((file) => /\.md$/i.test(file)));
  whole.servers.push(...(await publishedServers([definition], contents)));

  const usual = filesAt(hooksFile, contents);
  const declared = [plugin.hooks ?? []]
    .flat()
    .flatMap((one): (typeof one)[] => (typeof one === "string" ? listed(one) : [one]));
  for (const source of new Set([...usual, ...declared])) {
    const id = typeof source === "string" ? source : definition.file;
    try {
      whole.hooks.push(...(await readHooks({ [agent]: [source] }, contents)));
      const { modules } = Object(typeof source === "string" ? await readData(contents, source) : source);
      if (modules !== undefined) whole.others.push({ id, power: "hooks", value: { modules } });
    } catch (error) {
      if (!hasCode(error, "invalid-file", "invalid-extension")) throw error;
      whole.others.push({ id, power: "hooks" });
    }
  }
  for (const extra of extras.filter(({ loadedBy }) => loadedBy === agent))
    whole.others.push(...(await runsOf(extra, plugin, contents)));
  // A file system that ignores case would give the agent `.MCP.json` for `.mcp.json`, which skillpm misses.
  const running = [
    hooksFile,
    ".mcp.json",
    claudePlugin.manifest,
    "skills",
    "commands",
    ...extras.flatMap(({ path, runs }) => (runs && path) || []),
  ];
  for (const path of entries.keys()) {
    const place = running.find(
      (one) => `${path}/`.toLowerCase().startsWith(`${one}/`) && !path.startsWith(one),
    );
    if (place) whole.others.push({ id: place, power: "hooks" }, { id: place, power: "mcp" });
  }
}

async function runsOf(
  { id = "", field = "", path = "", runs: power, what }: Extra,
  plugin: Plugin,
  contents: Contents,
): Promise<Whole["others"]> {
  if (!power) return [];
  const found: Whole["others"] = [];
  const files = filesAt(path, contents).filter((file) => id !== "bin" || posix.dirname(file) === path);
  for (const source of [plugin[field] ?? [], Object(plugin.experimental)[field] ?? [], files].flat()) {
    const file = typeof source === "string" ? findPath(contents, source) : undefined;
    const isData = file?.endsWith(".json") && !contents.folders.has(path);
    const value = isData ? await readData(contents, String(file)).catch(unreadable) : source;
    // Of a plugin's settings, only a status line runs anything.
    if (what !== "settings" || value === undefined || /statusline/i.test(JSON.stringify(value)))
      found.push({ id: id === hooksId ? path : id, what, power, value });
  }
  return found;
}

function unreadable(error: unknown): undefined {
  if (!hasCode(error, "invalid-file")) throw error;
}
