/** Control and reordering characters, and the `::name` and `##[name]` that CI runners obey. */
const active = /[^\P{Cc}\n\t]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]|:(?=:)(?<=^\s*:)|#(?=#\w*\[)/gmu;

/** Others' text stays text. The escapes are JSON's, so JSON stays valid and means the same. */
export function plain(text: string): string {
  return text.replace(active, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** JSON leaves some control characters as they are, and the same escapes are valid there. */
export function jsonText(value: object): string {
  return plain(JSON.stringify(value, undefined, 2));
}

/** A message's further lines are all indented, so a line break in others' text cannot pass for our own. */
export function paragraph(text: string): string {
  return plain(text.replace(/\n(?! {2})/g, "\\n"));
}

export function oneLine(text: string): string {
  return plain(text.replace(/\s+/g, " "));
}

export function shortened(text: string, width: number): string {
  const characters = Array.from(oneLine(text));
  return characters.length <= width
    ? characters.join("")
    : `${characters.slice(0, Math.max(width - 1, 0)).join("")}…`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Aligns cells that hold no colour. */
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

/** A label and its values, one to a line. Null is no value. */
export type Field = [string, ...(string | null)[]];

export function fieldTable(fields: readonly Field[]): string[] {
  return table(
    fields.flatMap(([label, ...values]) =>
      values.flatMap((value, index) => (value === null ? [] : [[index === 0 ? label : "", value]])),
    ),
  );
}
