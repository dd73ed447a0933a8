import type { Prompt } from "../../manifest/extension/prompts.js";
import { asText } from "../../manifest/json.js";
import { yamlLibrary } from "../../manifest/yaml.js";

/** A component in one agent's format and what it lost on the way, or why that agent cannot take it. */
export type Translation<T> = { result: T; dropped: string[] } | { refusal: string };

export interface PromptFile {
  /** Its path below the agent's folder for that kind of component. */
  file: string;
  text: string;
}

/** Codex scopes a skill by the nearest manifest at or above its real folder, so a copy brings one along. */
export function codexScopeFile(scope: string): [path: string, text: string] {
  return [".codex-plugin/plugin.json", `${JSON.stringify({ name: scope })}\n`];
}

export function withFrontmatter(fields: Record<string, unknown>, body: string): string {
  // Frontmatter is read with every scalar as text; this gives flags and numbers their types back.
  const typed = (key: unknown, value: unknown) =>
    typeof value === "string" &&
    key !== "name" &&
    key !== "description" &&
    /^(true|false|[1-9]\d{0,8})$/.test(value)
      ? JSON.parse(value)
      : value;
  const given = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  // A bare body that starts with a fence would be read as frontmatter that nobody has checked.
  if (/^\s*---/.test(body)) given.description ??= "";
  return Object.keys(given).length === 0
    ? body
    : `---\n${yamlLibrary().stringify(given, typed, { lineWidth: 0, version: "1.1" })}---\n${body}`;
}

/**
 * Splits a prompt's fields into those that an agent knows, which `names` lists, and the names of the rest.
 */
export function pick(
  { fields }: Prompt,
  names: string,
): { kept: Record<string, unknown>; dropped: string[] } {
  const known = new Set(names.split(/\s+/));
  const isClaudes = (value: unknown) =>
    /^(?!gpt|gemini|qwen|fast$|auto$)([a-z]+(\[1m\])?|claude-.*)$/.test(asText(value));
  // Only Claude Code is given a model, and only one of its own: an alias of one word, or a full name.
  const keeps = ([key, value]: [string, unknown]) => known.has(key) && (key !== "model" || isClaudes(value));
  const entries = Object.entries(fields);
  return {
    kept: Object.fromEntries(entries.filter(keeps)),
    dropped: entries.filter((entry) => !keeps(entry) && entry[1] !== "inherit").map(([key]) => key),
  };
}
