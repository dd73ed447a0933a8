import { sha256 } from "../../platform/hash.js";
import { canonicalJson } from "../json.js";
import type { ConfigChange } from "../schemas/journal.js";

// An entry is skillpm's share of an agent's config file: the value at some keys, or, where the last key is
// `@<package>`, that package's items in the list at the keys before it.

export type ConfigFormat = ConfigChange["format"];

/** The text of each container that was empty before it was filled, by its keys. */
export type Blanks = Record<string, string>;

export interface Item {
  /** Of its value, and of any comments inside it. */
  hash: string;
  value: unknown;
  /** As a file has it, if it came from one. */
  text?: string;
}

/** Edits that touch only the bytes of one entry. Each gives the new text. */
export interface ConfigSyntax {
  /** Gives a way to look up the value at some keys, or the items of the list there. */
  read(text: string, file: string): (keys: readonly string[], isList: boolean) => Item[];
  /** Sets the value, or appends to the list. */
  put(edit: Edit, item: Item, isList: boolean): string;
  /** Null if nothing is left of a file that skillpm made. */
  drop(edit: Edit, index: number | undefined): string | null;
}

export interface Edit {
  /** Null for no file. */
  text: string | null;
  file: string;
  keys: readonly string[];
  seed: string;
  blanks: Blanks;
}

export function itemOf(value: unknown, comments: readonly string[] = []): Item {
  return { hash: sha256(canonicalJson([value, ...comments.map((comment) => comment.trim())])), value };
}

export function entryPath(file: string, keys: readonly string[]): string {
  return `${file}#/${keys.join("/")}`;
}

export function parseEntryPath(path: string): { file: string; keys: string[]; format: ConfigFormat } {
  const at = path.lastIndexOf("#/");
  const keys = path.slice(at + 2).split("/");
  // A link can give the file any name, but only Codex has this key.
  return { file: path.slice(0, at), keys, format: keys[0] === "mcp_servers" ? "toml" : "json" };
}

export function listOwnerOf(keys: readonly string[]): string | undefined {
  return /^@(.*)/.exec(keys.at(-1) ?? "")?.[1];
}

/** `all` without one occurrence of each of `taken`. */
export function without(all: readonly string[], taken: readonly string[]): string[] {
  const rest = [...all];
  for (const one of taken) if (rest.includes(one)) rest.splice(rest.lastIndexOf(one), 1);
  return rest;
}
