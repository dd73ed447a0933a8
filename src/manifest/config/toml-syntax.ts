import { stringify } from "smol-toml";
import { assertDefined } from "../../platform/collections.js";
import { hasCode } from "../../platform/errors.js";
import { invalidFile, isRecord } from "../json.js";
import { appendPart, gapAfter, type Part, partsOf, removePart, type Sequence } from "../sequence.js";
import { parseToml } from "../toml.js";
import type { Batch, ConfigSyntax, Item } from "./entries.js";
import { itemOf } from "./entries.js";

/** A table, from its header to the end of its last line that is more than a comment. */
interface Table extends Part<Table> {
  text: string;
  /** The keys in its header. */
  keys: readonly string[];
}

interface Tables extends Sequence<Table> {
  /** The tables at or below some keys, by the JSON of those keys. */
  below: Map<string, Table[]>;
}

/** Tables of one entry that follow each other. The comments between them belong to the entry. */
type Run = [Table, ...Table[]];

/**
 * An entry is a table with its sub-tables, found by their headers. A new one goes last, after a blank line.
 */
export const tomlSyntax: ConfigSyntax = {
  read(text, file) {
    const document = parseToml(text, file);
    const tables = tablesOf(text, file);
    return ({ keys }) => itemsAt(document, tables, keys);
  },

  edit(old, batch) {
    const { file, blanks, additions, removals } = batch;
    if (old === null && additions.length === 0) return null;
    const tables = tablesOf(old ?? "", file);
    if (additions.length > 0 && isEmpty(tables)) {
      if (old === null) delete blanks[""];
      else blanks[""] = old;
    }
    for (const { keys, item } of additions) put(tables, keys, item);
    const document = parseEdited(print(tables), batch);
    for (const { keys, hash } of removals) {
      if (itemsAt(document, tables, keys)[0]?.hash !== hash) continue;
      for (const run of runsOf(tables, keys).toReversed()) cut(tables, run);
      if (!isEmpty(tables)) continue;
      const blank = blanks[""];
      delete blanks[""];
      return blank ?? null;
    }
    return print(tables);
  },
};

const stringOrComment = /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\r\n]*/g;

function tablesOf(text: string, file: string): Tables {
  // Strings and comments are masked, so that a bracket inside one is not taken for a header.
  const masked = text.replace(stringOrComment, (token) =>
    (token.startsWith("#") ? " " : "x").repeat(token.length),
  );
  const spans: { start: number; end: number; keys: string[] }[] = [];
  let depth = 0;
  for (const { 0: line, index: start } of masked.matchAll(/[^\r\n\ufeff]+/g)) {
    if (line.trim() === "") continue;
    const end = start + line.length;
    if (depth === 0 && /^\s*\[/.test(line))
      spans.push({ start, end, keys: keysIn(parseToml(text.slice(start, end), file)) });
    else if (spans.length > 0) assertDefined(spans.at(-1)).end = end;
    depth += line.replace(/[^[{]/g, "").length - line.replace(/[^\]}]/g, "").length;
  }
  const tables: Tables = { below: new Map(), tail: text.slice(spans.at(-1)?.end) };
  for (const [index, { start, end, keys }] of spans.entries())
    addTable(tables, { gap: text.slice(spans[index - 1]?.end, start), text: text.slice(start, end), keys });
  return tables;
}

/** A header that is parsed alone gives nested tables with one key each. */
function keysIn(header: unknown): string[] {
  return isRecord(header) ? Object.entries(header).flatMap(([key, inner]) => [key, ...keysIn(inner)]) : [];
}

function addTable(tables: Tables, table: Table): void {
  appendPart(tables, table);
  for (const depth of table.keys.keys()) {
    const id = JSON.stringify(table.keys.slice(0, depth + 1));
    const below = tables.below.get(id) ?? [];
    below.push(table);
    tables.below.set(id, below);
  }
}

function print(tables: Tables): string {
  return (
    partsOf(tables)
      .map(({ gap, text }) => gap + text)
      .join("") + tables.tail
  );
}

function isEmpty({ first, tail }: Tables): boolean {
  return !first && tail.trim() === "";
}

function runsOf({ below }: Tables, keys: readonly string[]): Run[] {
  const runs: Run[] = [];
  for (const table of below.get(JSON.stringify(keys)) ?? []) {
    const run = runs.at(-1);
    if (run && run.at(-1) === table.previous) run.push(table);
    else runs.push([table]);
  }
  return runs;
}

function itemsAt(document: unknown, tables: Tables, keys: readonly string[]): Item[] {
  const value = keys.reduce(
    (inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined),
    document,
  );
  if (value === undefined) return [];
  const texts = runsOf(tables, keys).map(
    ([first, ...rest]) => first.text + rest.map(({ gap, text }) => gap + text).join(""),
  );
  const comments = texts.flatMap(
    (text) => text.match(stringOrComment)?.filter((token) => token.startsWith("#")) ?? [],
  );
  return [{ ...itemOf(value, comments), ...(texts.length > 0 ? { text: texts.join("\n\n") } : {}) }];
}

/** An entry that is there already is replaced where its first table stands. */
function put(tables: Tables, keys: readonly string[], item: Item): void {
  const newline = lastNewlineOf(tables);
  const nested = keys.reduceRight((value, key) => ({ [key]: value }), item.value);
  const text = item.text ?? stringify(nested).trim().replaceAll("\n", newline);
  const [run, ...others] = runsOf(tables, keys);
  if (run) {
    for (const other of others.toReversed()) cut(tables, other);
    const [first, ...rest] = run;
    for (const table of rest) removePart(tables, table, gapAfter(tables, table));
    first.text = text;
    tables.below.set(JSON.stringify(keys), [first]);
    return;
  }
  const { tail } = tables;
  // A file that does not end in a line break keeps that, so that a removal gives back the same bytes.
  const [breaks, ending] = isEmpty(tables) ? [0, newline] : tail.endsWith("\n") ? [1, newline] : [2, ""];
  addTable(tables, { gap: tail + newline.repeat(breaks), text, keys });
  tables.tail = ending;
}

function lastNewlineOf({ last, tail }: Tables): string {
  let text = tail;
  for (let table = last; table && !text.includes("\n"); table = table.previous) text = table.gap + table.text;
  return text[text.lastIndexOf("\n") - 1] === "\r" ? "\r\n" : "\n";
}

/** Takes out the tables with the blank line before them or, if there is none, the line breaks after them. */
function cut(tables: Tables, run: Run): void {
  const [before, after] = [run[0].gap, gapAfter(tables, assertDefined(run.at(-1)))];
  const trimmed = before.replace(/\r?\n\r?\n$/, "");
  const gap = trimmed === before ? before + after.replace(/^(\r?\n){1,2}/, "") : trimmed + after;
  for (const table of run) removePart(tables, table, gap);
}

/** TOML allows no header below a table that is written inline, so an addition can make the text invalid. */
function parseEdited(text: string, { file, additions }: Batch): unknown {
  try {
    return parseToml(text, file);
  } catch (error) {
    const key = additions[0]?.keys[0];
    if (key === undefined || !hasCode(error, "invalid-file")) throw error;
    throw invalidFile(
      file,
      `: ${key} is written inline, so skillpm cannot edit it`,
      `Write each server as a [${key}.<name>] table.`,
    );
  }
}
