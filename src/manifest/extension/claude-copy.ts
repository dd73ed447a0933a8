// Claude Code loads a folder among its skills as a plugin. This works out how that folder must differ from the package.

import { posix } from "node:path";
import { isRecord } from "../json.js";
import { skillFileName } from "../names.js";
import { hooksId } from "./choices.js";
import type { Contents } from "./contents.js";
import { findPath } from "./contents.js";
import { claudePlugin, extras, marketplaceFiles } from "./formats.js";
import type { Definition } from "./manifests.js";
import type { Extension } from "./read.js";
import { placedName, publishedServers } from "./servers.js";

export type Plugin = Definition["plugin"];

export type Read = Pick<Extension, "scope" | "skills" | "commands" | "subagents" | "workflows">;

export const hooksFile = "hooks/hooks.json";

const pathFields = ["skills", "commands", "agents", "workflows", "hooks", "mcpServers", "lspServers"];

/** One manifest for Claude Code, which takes in the marketplace's entry, and the files that it must not find. */
export async function claudesCopy(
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

export function filesAt(place: string, { folders, tree }: Contents): string[] {
  const files = folders.get(place)?.map((below) => posix.join(place, below)) ?? [place];
  return files.filter((file) => tree.entries.has(file));
}
