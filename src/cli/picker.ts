// The list from which packages are picked. The library's own cannot rank its rows, and confirms only their number.

import { AsyncResource } from "node:async_hooks";
import { AutocompletePrompt } from "@clack/core";
import {
  type CommonOptions,
  limitOptions,
  S_BAR,
  S_BAR_END,
  S_CHECKBOX_INACTIVE,
  S_CHECKBOX_SELECTED,
  symbol,
} from "@clack/prompts";
import { normaliseName } from "../manifest/names.js";
import { nameFit, nameFits, nearest } from "../platform/spelling.js";
import { paint, terminal } from "./terminal.js";
import { oneLine, shortened } from "./text.js";

export interface Row<T> {
  value: T;
  name: string;
  /** Shown in brackets after the name. */
  notes: readonly string[];
  description: string | null;
}

export interface Picker<T> {
  message: string;
  rows: readonly Row<T>[];
  /** Why these cannot be taken together, if they cannot. */
  problemWith: (picked: readonly T[]) => string | undefined;
}

const mostRows = 12;

export function showPicker<T>(
  { message, rows, problemWith }: Picker<T>,
  streams: CommonOptions,
): ReturnType<AutocompletePrompt<Row<T>>["prompt"]> {
  let shown = { typed: "", ...matching(rows, "") };
  const picker: AutocompletePrompt<Row<T>> = new AutocompletePrompt<Row<T>>({
    ...streams,
    multiple: true,
    options() {
      if (this.userInput !== shown.typed) {
        shown = { typed: this.userInput, ...matching(rows, this.userInput) };
        // The cursor would otherwise stay on its row, and not go to the best one.
        this.focusedValue = undefined;
      }
      return shown.rows;
    },
    validate: () => problemWith(picker.selectedValues),
    // A key arrives outside the run of the command, where its terminal would not be known.
    render: AsyncResource.bind(() => frameOf(picker, message, rows, shown.remark)),
  });
  return picker.prompt();
}

function frameOf<T>(
  picker: AutocompletePrompt<Row<T>>,
  message: string,
  rows: readonly Row<T>[],
  note: string | undefined,
): string {
  const bar = paint("gray", S_BAR);
  const title = [bar, `${symbol(picker.state)}  ${oneLine(message)}`];
  const names = rows.filter(({ value }) => picker.selectedValues.includes(value)).map(({ name }) => name);
  if (picker.state === "cancel") return title.join("\n");
  if (picker.state === "submit")
    return [...title, `${bar}  ${oneLine(names.join(", ")) || "Nothing"}`].join("\n");
  const remark = picker.state === "error" ? picker.error : note;
  const above = [
    `${paint("dim", "Search:")} ${oneLine(picker.userInput)}${picker.isNavigating ? "" : "\u2588"}`,
    ...(remark ? [paint("yellow", oneLine(remark))] : []),
  ];
  const below = [
    ...(names.length > 0 ? [shortened(`Selected: ${names.join(", ")}`, width())] : []),
    paint(
      "dim",
      `\u2191/\u2193 move, ${picker.isNavigating ? "Space" : "Tab"} selects, Enter confirms, typing searches`,
    ),
  ];
  const list = limitOptions({
    cursor: picker.cursor,
    options: picker.filteredOptions,
    style: (row, isActive) => lineOf(row, isActive, picker.selectedValues.includes(row.value)),
    maxItems: mostRows,
    output: terminal().stdout,
    columnPadding: 3,
    rowPadding: title.length + above.length + below.length + 1,
  });
  const lines = [...above, ...list, ...below].map((line) => `${bar}  ${line}`);
  return [...title, ...lines, paint("gray", S_BAR_END)].join("\n");
}

/** The rows whose names hold what was typed, then those with all its words, or else the one with the nearest name. */
function matching<T>(rows: readonly Row<T>[], typed: string): { rows: Row<T>[]; remark?: string } {
  const name = normaliseName(typed);
  if (name === "") return { rows: [...rows] };
  const phrase = typed.toLowerCase();
  const found = rows
    .flatMap((row) => {
      const text = [row.name, ...row.notes, row.description].join(" ").toLowerCase();
      const fit = nameFit(name, row.name);
      const matches = fit < nameFits.none || phrase.split(/\s+/).every((word) => text.includes(word));
      return matches ? { row, fit, isScattered: !text.includes(phrase) } : [];
    })
    .toSorted((left, right) => left.fit - right.fit || Number(left.isScattered) - Number(right.isScattered));
  if (found.length > 0) return { rows: found.map(({ row }) => row) };
  const meant = nearest(
    name,
    rows.map((row) => row.name),
  );
  return {
    rows: rows.filter((row) => row.name === meant),
    remark: `Nothing matches.${meant === undefined ? "" : ` Did you mean ${meant}?`}`,
  };
}

function width(): number {
  return (terminal().stdout.columns || 80) - 4;
}

function lineOf({ name, notes, description }: Row<unknown>, isActive: boolean, isSelected: boolean): string {
  const label = oneLine(notes.length === 0 ? name : `${name} (${notes.join(", ")})`);
  const box = isSelected ? paint("green", S_CHECKBOX_SELECTED) : paint("dim", S_CHECKBOX_INACTIVE);
  if (!isActive) return `  ${box} ${paint("dim", label)}`;
  const room = width() - label.length - 6;
  return `> ${box} ${label}${description && room > 1 ? `  ${paint("dim", shortened(description, room))}` : ""}`;
}
