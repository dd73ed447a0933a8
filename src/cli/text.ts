import { withoutTokens } from "../platform/secrets.js";
import { widthOf } from "../platform/text-width.js";

/** Control and reordering characters, and the `::name` and `##[name]` that CI runners obey. */
const active = /[^\P{Cc}\n\t]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]|:(?=:)(?<=^\s*:)|#(?=#\w*\[)/gmu;

/**
 * Escapes whatever a terminal or a CI runner would act on, since names and messages can come from a package.
 * The escapes are those of JSON, so JSON stays valid and keeps its meaning. All foreign text passes here, so this is
 * also the last place to hide a token.
 */
export function plain(text: string): string {
  return withoutTokens(text).replace(
    active,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** `JSON.stringify` leaves some control characters as they are, so its result is escaped too. */
export function jsonText(value: object): string {
  return plain(JSON.stringify(value, undefined, 2));
}

/**
 * skillpm indents every line of a message but the first. Any other line break came from a package, and is
 * escaped so that the package cannot forge a line such as `hint:`.
 */
export function paragraph(text: string): string {
  return plain(text.replace(/\n(?! {2})/g, "\\n"));
}

export function oneLine(text: string): string {
  return plain(text.replace(/\s+/g, " "));
}

/** A command on one line. A line break ends a command where a space does not, so it is shown and not dropped. */
export function commandText(text: string): string {
  return plain(text.replaceAll("\n", "\\n"));
}

/** Someone else's text on one line, in at most this many columns. */
export function shortened(text: string, width: number): string {
  const line = oneLine(text);
  if (widthOf(line) <= width) return line;
  const characters = Array.from(line).slice(0, Math.max(width - 1, 0));
  let used = 0;
  return `${characters.filter((character) => (used += widthOf(character)) < width).join("")}…`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Aligns cells in columns. They must hold no colour codes, which would count towards their width. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of cells)
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  return cells.map((row) =>
    row
      .map((cell, index) => (widths[index] === 0 ? "" : cell.padEnd((widths[index] ?? 0) + 2)))
      .join("")
      .trimEnd(),
  );
}

/** A label and its values, which are shown one to a line. A null value is left out. */
export type Field = [string, ...(string | null)[]];

export function fieldTable(fields: readonly Field[]): string[] {
  return table(
    fields.flatMap(([label, ...values]) =>
      values.flatMap((value, index) => (value === null ? [] : [[index === 0 ? label : "", value]])),
    ),
  );
}
