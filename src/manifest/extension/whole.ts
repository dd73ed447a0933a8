// An agent that loads a plugin whole reads it by its own rules, and so may run more than skillpm would place.
// This finds which agents can, and all that they would run.

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { hasCode } from "../../platform/errors.js";
import { isRecord } from "../json.js";
import { skillFileName } from "../names.js";
import type { HookAgent } from "../vocabulary.js";
import { hooksId } from "./choices.js";
import { claudesCopy, filesAt, hooksFile, type Plugin, type Read } from "./claude-copy.js";
import type { Contents } from "./contents.js";
import { findPath, readData } from "./contents.js";
import type { Extra } from "./formats.js";
import { agentPlugin, claudePlugin, extras } from "./formats.js";
import type { Hook } from "./hooks.js";
import { readHooks } from "./hooks.js";
import type { Definition } from "./manifests.js";
import type { PublishedServer } from "./servers.js";
import { publishedServers } from "./servers.js";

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
