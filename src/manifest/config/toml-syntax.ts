import { stringify } from "smol-toml";
import { assertDefined } from "../../platform/collections.js";
import { invalidFile, isRecord } from "../json.js";
import { parseToml } from "../toml.js";
import type { ConfigSyntax } from "./entries.js";
import { itemOf } from "./entries.js";

/** An entry is a table with its sub-tables, found by their headers. A new one goes last, after a blank line. */
export const tomlSyntax: ConfigSyntax = {
  read(text, file) {
    const document = parseToml(text, file);
    const tables = tablesOf(text, file);
    return (keys) => {
      const value = keys.reduce<unknown>(
        (inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined),
        document,
      );
      if (value === undefined) return [];
      const own = runsOf(tables, keys).map(({ start, end }) => text.slice(start, end));
      const comments = own.flatMap(
        (run) => run.match(stringOrComment)?.filter((token) => token.startsWith("#")) ?? [],
      );
      return [{ ...itemOf(value, comments), ...(own.length > 0 ? { text: own.join("\n\n") } : {}) }];
    };
  },

  put({ text: old, file, keys, blanks }, item) {
    const text = old ?? "";
    const newline = text[text.lastIndexOf("\n") - 1] === "\r" ? "\r\n" : "\n";
    const nested = keys.reduceRight((value, key) => ({ [key]: value }), item.value);
    const block = item.text ?? stringify(nested).trim().replaceAll("\n", newline);
    if (isEmpty(text)) {
      if (old === null) delete blanks[""];
      else blanks[""] = old;
      return text + block + newline;
    }
    const [first, ...others] = runsOf(tablesOf(text, file), keys);
    const rest = others.reduceRight(cut, text);
    const edited = first
      ? rest.slice(0, first.start) + block + rest.slice(first.end)
      : text + (text.endsWith("\n") ? newline + block + newline : newline + newline + block);
    try {
      parseToml(edited, file);
      return edited;
    } catch {
      throw invalidFile(
        file,
        `: ${keys[0]} is written inline, so skillpm cannot edit it`,
        `Write each server as a [${keys[0]}.<name>] table.`,
      );
    }
  },

  drop({ text: old, file, keys, blanks }) {
    const text = runsOf(tablesOf(assertDefined(old), file), keys).reduceRight(cut, assertDefined(old));
    if (!isEmpty(text)) return text;
    const blank = blanks[""];
    delete blanks[""];
    return blank ?? null;
  },
};

interface Span {
  start: number;
  end: number;
}

const stringOrComment = /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\r\n]*/g;

function isEmpty(text: string): boolean {
  return text.trim() === "";
}

/** Each table, from its header to the end of its last line that is more than a comment. */
function tablesOf(text: string, file: string): (Span & { value: unknown })[] {
  const masked = text.replace(stringOrComment, (token) =>
    (token.startsWith("#") ? " " : "x").repeat(token.length),
  );
  const tables: (Span & { value: unknown })[] = [];
  let depth = 0;
  for (const { 0: line, index } of masked.matchAll(/[^\r\n\ufeff]+/g)) {
    if (isEmpty(line)) continue;
    const end = index + line.length;
    if (depth === 0 && /^\s*\[/.test(line))
      tables.push({ start: index, end, value: parseToml(text.slice(index, end), file) });
    else if (tables.length > 0) assertDefined(tables.at(-1)).end = end;
    depth += line.replace(/[^[{]/g, "").length - line.replace(/[^\]}]/g, "").length;
  }
  return tables;
}

/** The stretches of neighbouring tables at or below these keys. */
function runsOf(tables: readonly (Span & { value: unknown })[], keys: readonly string[]): Span[] {
  const isOwn = (index: number) =>
    keys.reduce(
      (inner, key) => (isRecord(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined),
      tables[index]?.value,
    ) !== undefined;
  const runs: Span[] = [];
  for (const [index, { start, end }] of tables.entries()) {
    if (isOwn(index) && isOwn(index - 1)) assertDefined(runs.at(-1)).end = end;
    else if (isOwn(index)) runs.push({ start, end });
  }
  return runs;
}

function cut(text: string, { start, end }: Span): string {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const blankLine = /\r?\n\r?\n$/.exec(before)?.[0];
  return blankLine ? before.slice(0, -blankLine.length) + after : before + after.replace(/^(\r?\n){1,2}/, "");
}
