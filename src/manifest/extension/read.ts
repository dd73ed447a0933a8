import { posix } from "node:path";
import { assertDefined } from "../../platform/collections.js";
import type { Tree } from "../../platform/tree.js";
import { readHeads, subtree } from "../../platform/tree.js";
import { limits, overLimit } from "../limits.js";
import { nameProblem, normaliseName, skillFileName } from "../names.js";
import type { Components, Runtime } from "../schemas/components.js";
import type { Pin } from "../schemas/lockfile.js";
import type { Manifest } from "../schemas/manifest.js";
import type { SkillFile } from "../skill-file.js";
import { parseSkillFile } from "../skill-file.js";
import type { Contents, Note } from "./contents.js";
import { contentsOf, note, readWhole, requirePath } from "./contents.js";
import { pluginFormats, unplaceable } from "./formats.js";
import type { Hook } from "./hooks.js";
import { readHooks } from "./hooks.js";
import type { ComponentKind, ListedKind } from "./kinds.js";
import { listedKinds } from "./kinds.js";
import { readManifests, readOwnManifest } from "./manifests.js";
import type { Prompt } from "./prompts.js";
import { readPrompts } from "./prompts.js";
import { type Rule, readRules } from "./rules.js";
import { exportedVariable } from "./variables.js";

export interface BundledSkill {
  name: string;
  /** Its folder in the package. */
  path: string;
  /** The paths of its files, relative to that folder. */
  files: readonly string[];
  skill: SkillFile;
  manifest: Manifest | undefined;
  /** The text of its SKILL.md. */
  text: string;
}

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
    kind: ComponentKind,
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
  /** The variables for its own folders that its scripts read from their environment. */
  exported: string[];
  /** Its parts that no agent can be given. */
  leftOut: typeof unplaceable;
  notes: Note[];
}

export async function readExtension(tree: Tree, label: string, entry: Pin["entry"]): Promise<Extension> {
  const contents = contentsOf(tree, label);
  const { manifest, leftOut, definitions } = await readManifests(contents, entry);
  const { components = {}, runtimes: servers = {} } = manifest;
  const hooks = await readHooks(components.hooks, contents);
  const entries = hooks.length + Object.keys(servers).length;
  if (entries > limits.extensionEntries)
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
  return {
    manifest,
    ...(await readListed(components, contents)),
    hooks,
    servers,
    rules: await readRules(components.rules, definitions, contents),
    exported: entries === 0 ? [] : await findExported(tree),
    leftOut,
    notes: contents.notes,
  };
}

async function readListed(components: Components, contents: Contents): Promise<ListedComponents> {
  const read = [];
  for (const { key, kind, field, form } of listedKinds) {
    const listed = components[field]?.map((path) => requirePath(contents, path, `"${field}"`));
    const places = new Set(listed ?? (contents.folders.has(field) ? [field] : []));
    read.push([key, await readers[form]([...places], contents, kind)]);
  }
  return Object.fromEntries(read) as ListedComponents;
}

/** A package that has no folder of skills may be a single skill itself. */
async function readSkills(given: readonly string[], contents: Contents): Promise<BundledSkill[]> {
  const { folders, tree } = contents;
  const places = given.length === 0 && tree.entries.has(skillFileName) ? ["."] : given;
  const isSkill = (folder: string) => tree.entries.has(posix.join(folder, skillFileName));
  const below = (place: string) =>
    (folders.get(place) ?? [])
      .filter((file) => file.endsWith(`/${skillFileName}`))
      .map((file) => posix.join(place, posix.dirname(file)));
  const isNested = (folder: string): boolean =>
    folder.includes("/") && (isSkill(posix.dirname(folder)) || isNested(posix.dirname(folder)));
  const paths = places
    .map((place) => (posix.basename(place) === skillFileName ? posix.dirname(place) : place))
    .flatMap((place) => (isSkill(place) ? place : below(place).filter((folder) => !isNested(folder))));
  const skills = new Map<string, BundledSkill>();
  for (const path of new Set(paths)) {
    const file = posix.join(path, skillFileName);
    const bytes = await readWhole(contents, file);
    const skill = parseSkillFile(bytes);
    if ("problem" in skill) {
      note(contents, "left-out", `${file}${skill.problem}; that skill is left out`);
      continue;
    }
    const name = normaliseName(skill.name ?? posix.basename(path));
    const twin = skills.get(name);
    const problem = twin ? `is also that of ${twin.path}` : nameProblem(name);
    if (problem) {
      note(contents, "left-out", `${file}: the name "${name}" ${problem}; that skill is left out`);
      continue;
    }
    const files = assertDefined(folders.get(path));
    const manifest =
      path === "."
        ? undefined
        : await readOwnManifest({ tree: subtree(tree, path, files), label: `${contents.label}/${path}` });
    if (manifest?.dependencies)
      note(contents, "remark", `The dependencies of its skill ${name} are not installed with it`);
    skills.set(name, { name, path, files, skill, manifest, text: bytes.toString() });
  }
  return [...skills.values()];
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

async function findExported(tree: Tree): Promise<string[]> {
  const scripts = [...tree.entries.keys()].filter(
    (path) => !/\.(md|json|toml|png|jpe?g|gif|svg)$|^tests?\//.test(path),
  );
  const names = new Set<string>();
  await readHeads(tree, scripts, limits.manifestBytes, (_index, head) => {
    if (head.includes("PLUGIN_"))
      for (const [name] of head.toString("latin1").matchAll(exportedVariable)) names.add(name);
  });
  return [...names].toSorted();
}
