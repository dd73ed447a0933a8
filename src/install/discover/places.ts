// What a folder's place in its source says about it. Paths here are relative to the folder that is searched.

import { posix } from "node:path";
import { agents, developersFolders } from "../../agents/table.js";
import { pluginFormats } from "../../manifest/extension/formats.js";

export function pathFrom(base: string, path: string): string {
  return path === base ? "." : base === "." ? path : path.slice(base.length + 1);
}

/** A path and each folder above it, nearest first. */
export function foldersAbove(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === path ? [path] : [path, ...foldersAbove(parent)];
}

const testFolder = /^[._]*(tests?|(test[-_]?)?fixtures?|test[-_]?data)_*$/i;

/** A skill, a group of skills or a plugin may itself be about testing, so those names do not count. */
export function isFixture(path: string): boolean {
  const above = path.split("/").slice(0, -1);
  return above.some((name, at) => testFolder.test(name) && !/^(skills|plugins)$/.test(above[at - 1] ?? ""));
}

export function isDevelopers(path: string): boolean {
  return developersFolders.some((folder) => path.startsWith(`${folder}/`));
}

/** Where the main copy of a skill is looked for, best first. A plugin's folder comes next, and then any other. */
const mainPlaces = [
  /^skills\/[^/]+$/,
  /^(?!\.$)[^/]+$/,
  /^skills\/\.curated\/[^/]+$/,
  /^skills\//,
  /^\.$/,
  /^\.agents\/skills\//,
  /^\.claude\/skills\//,
  /^\.[^/]+\/([^/]+\/)?skills\//,
];

const agentNames = new Set(
  [...agents.map(({ id }) => id), ...developersFolders.map((folder) => folder.split("/")[0] ?? "")].map(
    withoutDot,
  ),
);

/**
 * Ranks a skill's folder among others that hold a skill of the same name. The rank that sorts first is the best.
 * Folders that are for different agents never tie, since what they hold is a copy for each.
 */
export function rankOf(path: string, exists: (path: string) => boolean): string {
  const above = path.split("/").slice(0, -1);
  const plugin = above.slice(0, Math.max(above.lastIndexOf("skills"), 0)).join("/");
  const place = [
    ...mainPlaces.map((pattern) => pattern.test(path)),
    ...pluginFormats.map(({ manifest }) => plugin !== "" && exists(posix.join(plugin, manifest))),
    plugin !== "",
    true,
  ].indexOf(true);
  const agent = above.find((name) => name.startsWith(".") || agentNames.has(name)) ?? "";
  return `${String(place).padStart(2, "0")} ${withoutDot(agent)}`;
}

function withoutDot(name: string): string {
  return name.replace(/^\./, "");
}
