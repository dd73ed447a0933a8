import { messageOf } from "../platform/errors.js";
import { findFrontmatter, frontmatterText } from "./frontmatter.js";
import { isRecord } from "./json.js";
import { plainFields, yamlLibrary } from "./yaml.js";

export interface SkillFile {
  name: string | undefined;
  description: string | undefined;
  version: string | undefined;
  /** All its top-level fields. Every scalar is text. */
  fields: Record<string, unknown>;
  hasByteOrderMark: boolean;
  /** Entries that are not valid YAML, and were read as plain text. */
  repairs: { field: string; line: number }[];
}

export interface Unreadable {
  /** The text that follows the file's name in a message. */
  problem: string;
  /** Set if the file has no frontmatter at all. */
  isAbsent?: true;
}

/** Reads SKILL.md as leniently as agents do. Only the head of the file is needed. */
export function parseSkillFile(bytes: Buffer): SkillFile | Unreadable {
  const fences = findFrontmatter(bytes);
  if ("problem" in fences) return { ...fences, problem: ` ${fences.problem}` };
  const { yaml, firstLine } = frontmatterText(bytes, fences);
  const whole = plainFields(yaml) ?? parseMapping(yaml);
  const read = typeof whole === "string" ? readEntryByEntry(yaml, firstLine) : { values: whole, repairs: [] };
  if ("problem" in read) return read;
  const { name, description, version, metadata } = read.values;
  return {
    name: textOf(name),
    description: textOf(description),
    version: textOf(version) ?? (isRecord(metadata) ? textOf(metadata.version) : undefined),
    fields: read.values,
    hasByteOrderMark: bytes[0] === 0xef,
    repairs: read.repairs,
  };
}

/** Returns the mapping, or the parser's error message. The failsafe schema keeps `1.10` as it was typed. */
function parseMapping(yaml: string): Record<string, unknown> | string {
  try {
    const options = {
      schema: "failsafe",
      uniqueKeys: false,
      prettyErrors: false,
      logLevel: "error",
    } as const;
    const value: unknown = yamlLibrary().parse(yaml, options) ?? {};
    // This throws for an alias that contains itself, which would send later code into an endless loop.
    JSON.stringify(value);
    return isRecord(value) ? value : "expected `field: value`";
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * Reads invalid YAML one top-level entry at a time. People write `description: Use when: x`; such an entry is
 * taken as plain text, and the others as YAML.
 */
function readEntryByEntry(
  yaml: string,
  firstLine: number,
): { values: Record<string, unknown>; repairs: SkillFile["repairs"] } | Unreadable {
  const values: [string, unknown][] = [];
  const repairs: SkillFile["repairs"] = [];
  let line = firstLine;
  for (const entry of yaml.split(/^(?=[^\s#-])/m)) {
    const parsed = parseMapping(entry);
    if (typeof parsed === "string") {
      const [, field, value = ""] = /^([\w-]+):\s(.*)$/s.exec(entry) ?? [];
      // After an unclosed quote or bracket the author's meaning is unclear. The name and the description are
      // too important to guess.
      const ambiguous = (field === "name" || field === "description") && /^["'[{|>]/.test(value.trim());
      if (field === undefined || ambiguous) return { problem: `:${line}: is not valid YAML (${parsed})` };
      values.push([field, value.replace(/\s+/g, " ")]);
      repairs.push({ field, line });
    } else {
      for (const pair of Object.entries(parsed)) values.push(pair);
    }
    line += entry.split("\n").length - 1;
  }
  return { values: Object.fromEntries(values), repairs };
}

export function textOf(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim()) || undefined;
}

/** Whether its author has kept a skill or a command for people to call. */
export function isManual(fields: Record<string, unknown>): boolean {
  return /^(true|yes|on|1)$/i.test(textOf(fields["disable-model-invocation"]) ?? "");
}
