import { posix } from "node:path";
import type { Tree } from "../../platform/tree.js";
import { limits, overLimit } from "../limits.js";
import { manifestFileName } from "../names.js";
import type { Components, Runtime } from "../schemas/components.js";
import type { Manifest } from "../schemas/manifest.js";
import { type HookAgent, plainName } from "../vocabulary.js";
import { type Choices, hooksId, idsOf, withoutExcluded } from "./choices.js";
import type { Contents, Note } from "./contents.js";
import { contentsOf, findPath, note, readWhole, requirePath } from "./contents.js";
import { type Extra, extras, pluginFormats } from "./formats.js";
import { type Hook, readHooks } from "./hooks.js";
import { type ListedKind, listedKinds } from "./kinds.js";
import { bare, type Definition, readManifests } from "./manifests.js";
import { findMentions, type Mentions } from "./mentions.js";
import { type NpmDependencies, readNpmDependencies } from "./npm-dependencies.js";
import { type Options, readOptions } from "./options.js";
import { type Listing, type Prompt, readPrompts } from "./prompts.js";
import { type Rule, readRules } from "./rules.js";
import { ownRuntimes } from "./runtimes.js";
import { publishedServers, readServers, type Servers } from "./servers.js";
import { type BundledSkill, readSkills } from "./skills.js";
import { asFirstPlaced, entryAsFirstRead } from "./unrepaired.js";
import { readWholePlugin, type Whole } from "./whole.js";

export interface Workflow {
  name: string;
  path: string;
  /** A script for Claude Code has its text; a folder for Codex has none. */
  text: string | undefined;
}

/** What the reader of each form gives. */
interface Forms {
  skill: BundledSkill;
  prompt: Prompt;
  workflow: Workflow;
}

type ListedComponents = { [Kind in ListedKind as Kind["key"]]: Forms[Kind["form"]][] };

const readers: {
  [Form in keyof Forms]: (
    places: readonly string[],
    contents: Contents,
    listing: Listing,
  ) => Promise<Forms[Form][]>;
} = { skill: readSkills, prompt: readPrompts, workflow: readWorkflows };

/**
 * An extension, whichever tool it was written for. It has the components of each kind under that kind's key.
 */
export interface Extension extends ListedComponents {
  manifest: Manifest;
  hooks: Hook[];
  servers: Record<string, Runtime>;
  rules: Rule[];
  /** The name that its own agent puts before those of its components, as in `scope:skill`. */
  scope: string;
  /** The agents that it has a manifest for. One without any counts as Claude Code's. */
  writtenFor: HookAgent[];
  /** The ids of all its components, including those that are left out. */
  ids: string[];
  /** Where each MCP server of another tool's plugin comes from, including those that could not be read. */
  published: Servers["published"];
  options: Options;
  mentions: Mentions;
  npmDependencies: NpmDependencies | undefined;
  /** Its parts that an agent gets only from a whole plugin. */
  extras: Extra[];
  /** Set if its placement is native. */
  whole: Whole | undefined;
  /** Whether it has no placement. It is then translated as it is, without being adapted to each agent. */
  isUnrepaired: boolean;
  notes: Note[];
}

export async function readExtension(tree: Tree, label: string, choices: Choices): Promise<Extension> {
  const contents = contentsOf(tree, label);
  const { manifest, definitions } = await readManifests(
    contents,
    choices.placement ? choices.entry : entryAsFirstRead(choices.entry),
  );
  const { components = {}, runtimes } = manifest;
  const hasOwnManifest = tree.entries.has(manifestFileName);
  const assumed = definitions.length > 0 ? definitions : [bare];
  const options = readOptions(definitions);
  const { servers, published } = runtimes
    ? { servers: ownRuntimes(runtimes, contents), published: new Map() }
    : readServers(await publishedServers(assumed, contents), options, contents);
  const written = await readHooks(components.hooks, contents);
  const hooks = written.filter((hook) => !isPassedOver(hook, definitions));
  if (hooks.length < written.length && choices.placement)
    note(
      contents,
      "remark",
      "hooks.json is not given to codex, which reads it only if the manifest names it",
      hooksId,
    );
  if (written.length + Object.keys(servers).length > limits.extensionEntries)
    throw overLimit(label, `${limits.extensionEntries} hooks and MCP servers`);
  for (const path of [
    "hooks.json",
    ".mcp.json",
    "mcp.json",
    ...pluginFormats.map((format) => format.manifest),
  ]) {
    if (tree.entries.has(path) && !contents.read.has(path))
      note(
        contents,
        "remark",
        `${path} is not read, since no manifest or marketplace entry in use calls for it`,
      );
  }
  const foreign = hasOwnManifest ? definitions : assumed;
  const scope =
    definitions.map(({ plugin }) => plugin.name ?? "").find((name) => plainName.test(name)) ?? choices.name;
  const notes: Note[] = [];
  const all = {
    scope,
    ...(await readListed(components, foreign, contents)),
    hooks,
    servers,
    rules: await readRules(components.rules, definitions, { ...contents, notes }),
  };
  const found = extras.filter(({ field = "", path = "" }) => {
    const values = definitions.flatMap(({ plugin }) => [plugin[field], Object(plugin.experimental)[field]]);
    // Gemini CLI's `settings` are a list of options, and those are read.
    const isGiven = (value: unknown) =>
      Object.keys(Object(value ?? {})).length > 0 && !(field === "settings" && Array.isArray(value));
    return values.some(isGiven) || (path !== "" && findPath(contents, path) !== undefined);
  });
  const exclude = new Set(choices.exclude);
  const isWhole =
    choices.placement === "native" &&
    (definitions.length > 0 || (isClaudes(all) && !tree.entries.has("mcp.json")));
  const whole = isWhole ? await readWholePlugin(foreign, all, exclude, contents) : undefined;
  const unread = [...published.keys()].map((name) => `mcp:${name}`);
  const noted = contents.notes.flatMap(({ component }) => component ?? []);
  const extension: Extension = {
    ...withoutExcluded(all, exclude),
    manifest,
    writtenFor: foreign.flatMap(({ format }) => format.agent ?? []),
    ids: [...new Set([...idsOf(all), ...unread, ...noted, ...found.flatMap(({ id }) => id ?? [])])],
    published,
    options,
    mentions: await findMentions(tree, scope),
    npmDependencies: await readNpmDependencies(contents),
    extras: found.filter(({ id = "" }) => !exclude.has(id)),
    whole,
    isUnrepaired: false,
    notes,
  };
  const read =
    choices.placement === undefined
      ? asFirstPlaced(extension, exclude.has(hooksId) ? [] : written, contents)
      : extension;
  return {
    ...read,
    notes: [...contents.notes, ...read.notes].filter(({ component = "" }) => !exclude.has(component)),
  };
}

/** Codex reads a `hooks.json` at the root of a `.codex` tree, but not at that of a plugin. */
function isPassedOver({ agent, file }: Hook, definitions: readonly Definition[]): boolean {
  const own = definitions.filter(({ format }) => format.agent === "codex" && format.manifest !== "");
  return (
    agent === "codex" && file === "hooks.json" && own.length > 0 && own.every(({ plugin }) => !plugin.hooks)
  );
}

/** Whether a package without a manifest has something that Claude Code loads, and all of it in its formats. */
function isClaudes(all: Pick<Extension, "skills" | "commands" | "subagents" | "hooks" | "servers">): boolean {
  const prompts = [...all.commands, ...all.subagents];
  const count = all.skills.length + prompts.length + all.hooks.length + Object.keys(all.servers).length;
  return count > 0 && prompts.every(({ agent }) => agent === "claude-code");
}

async function readListed(
  components: Components,
  definitions: readonly Definition[],
  contents: Contents,
): Promise<ListedComponents> {
  const read = [];
  for (const { key, kind, field, form } of listedKinds) {
    const listed = components[field]?.map((path) => requirePath(contents, path, `"${field}"`));
    const places = new Set(listed ?? (contents.folders.has(field) ? [field] : []));
    read.push([key, await readers[form]([...places], contents, { kind, definitions })]);
  }
  return Object.fromEntries(read) as ListedComponents;
}

async function readWorkflows(places: readonly string[], contents: Contents): Promise<Workflow[]> {
  const workflows: Workflow[] = [];
  for (const path of places.flatMap(
    (place) => contents.folders.get(place)?.map((below) => posix.join(place, below)) ?? place,
  )) {
    const [, folder, script] = /(?:([^/]+)\/workflow\.json|([^/]+)\.js)$/.exec(path) ?? [];
    if (folder) workflows.push({ name: folder, path: posix.dirname(path), text: undefined });
    else if (script && (places.includes(path) || places.includes(posix.dirname(path)))) {
      workflows.push({ name: script, path, text: (await readWhole(contents, path)).toString() });
    }
  }
  return workflows;
}
