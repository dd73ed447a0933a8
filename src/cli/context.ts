import type { ContextResult } from "../operations/context.js";
import { groupBy } from "../platform/collections.js";
import { widthOf } from "../platform/text-width.js";
import { paint, terminal } from "./terminal.js";
import { commandText, counted, shortened } from "./text.js";

type Agent = ContextResult["agents"][number];
type Skill = Agent["skills"][number];

interface Row extends Pick<Skill, "name" | "tokens" | "fullTokens"> {
  marks: string[];
}

const rowsShown = 10;
const seenWords = {
  described: "described",
  cut: "cut short",
  "name-only": "by name alone",
  hidden: "hidden",
};

const number = (value: number) => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

export function renderContext({ agents, remedy }: ContextResult): string[] {
  const width = Math.min(Math.max(terminal().stdout.columns || 80, 30), 100);
  // Many agents read the same folders, and those with the same figures share a section.
  const sections = groupBy(agents, (agent) => [agent.tokens, ...details(agent, width)].join("\n"));
  const lines = [...sections.values()].flatMap((same) => {
    const title = `${same.map(({ id }) => id).join(", ")}: about ${number(same[0].tokens)} tokens in every conversation`;
    return ["", ...wrapped(title, width, "").map((line) => paint("bold", line)), ...details(same[0], width)];
  });
  if (remedy.length > 0) {
    lines.push("", ...wrapped("To show the model only the skills that a prompt needs:", width, ""));
    lines.push(...remedy.map((line) => `  ${commandText(line)}`));
  }
  return lines.slice(1);
}

function details(agent: Agent, width: number): string[] {
  const rows = rowLines(agent, width);
  return [
    ...budgetLines(agent, width),
    ...wrapped(contentsOf(agent), width),
    ...(rows.length > 0 ? ["", ...rows, ""] : []),
    ...[basisOf(agent), ...agent.notes].flatMap((note) => wrapped(note, width)),
  ];
}

/** The brackets are the budget, and what does not fit runs on past them. */
function budgetLines({ budget, overBudget }: Agent, width: number): string[] {
  if (!budget) return [];
  const limit = Math.max(budget.limit, 1);
  const cells = width < 60 ? 10 : 20;
  const cellsOf = (tokens: number) => Math.min(Math.ceil((tokens / limit) * cells), cells * 1.5);
  const used = Math.min(cellsOf(budget.needed), cells);
  const hasOwn = budget.needed > budget.builtIn;
  const builtIn = hasOwn ? Math.min(Math.floor((budget.builtIn / limit) * cells), used) : used;
  const past = cellsOf(budget.needed) - used;
  const inside = "▒".repeat(builtIn) + "█".repeat(used - builtIn) + "·".repeat(cells - used);
  const bar = `  [${paint(overBudget ? "red" : "green", inside)}]${paint("red", "░".repeat(past))}`;
  const share = `${number(Math.ceil((budget.needed / limit) * 100))}%`;
  const text = overBudget ? `${share}, over the budget for skills` : `${share} of the budget for skills`;
  const own = budget.builtIn > 0 ? `, ${number(budget.builtIn)} of them for built-in skills` : "";
  return [
    ...(cells + past + text.length + 5 <= width ? [`${bar} ${text}`] : [bar, ...wrapped(text, width)]),
    ...wrapped(`The list needs ${number(budget.needed)} of ${number(budget.limit)} tokens${own}.`, width),
  ];
}

function contentsOf({ skills, rules, subagents }: Agent): string {
  const bySeen = groupBy(skills, ({ seen, reason }) => (reason === "on-demand" ? reason : seen));
  const seen = Object.entries({ ...seenWords, "on-demand": "on demand" }).flatMap(([key, words]) => {
    const count = bySeen.get(key)?.length;
    return count ? `${number(count)} ${words}` : [];
  });
  const others = Object.entries({ rule: rules, subagent: subagents })
    .filter(([, items]) => items.length > 0)
    .map(([noun, items]) => ` ${counted(items.length, noun)}: ${number(totalOf(items))} tokens.`);
  return `${skills.length > 0 ? `${counted(skills.length, "skill")}: ${seen.join(", ")}` : "No skills"}.${others.join("")}`;
}

function totalOf(items: readonly { tokens: number }[]): number {
  return items.reduce((total, { tokens }) => total + tokens, 0);
}

function basisOf({ basis, budget, model, window }: Agent): string {
  if (basis === "unknown") return "Its budget is unknown, so this takes every description to be sent.";
  if (basis === "documented")
    return `This is from its docs${budget ? "" : ", which give no budget"}, and not measured.`;
  if (window === null) return "Its settings fix the budget, whatever the window.";
  const whose = model === null ? "" : ` for ${shortened(model, 40)}`;
  return `This assumes a window of ${number(window)} tokens${whose}; --window sets another.`;
}

/** A row's bar is solid for what is sent, and light for what the budget drops. */
function rowLines({ skills, rules, subagents }: Agent, width: number): string[] {
  const whole = (mark: string) => (item: Agent["rules"][number]) => ({
    ...item,
    fullTokens: item.tokens,
    marks: [mark],
  });
  const marksOf = ({ kind, seen }: Skill) => [
    ...(kind === "skill" ? [] : [kind]),
    ...(seen === "described" ? [] : [seenWords[seen]]),
  ];
  const all: Row[] = [
    ...skills.map((skill) => ({ ...skill, marks: marksOf(skill) })),
    ...rules.map(whole("rule")),
    ...subagents.map(whole("subagent")),
  ]
    .filter(({ fullTokens }) => fullTokens > 0)
    .toSorted((left, right) => right.fullTokens - left.fullTokens);
  const [rows, rest] = [all.slice(0, rowsShown), all.slice(rowsShown)];
  const figureOf = ({ tokens, fullTokens }: Row) =>
    tokens === fullTokens ? number(tokens) : `${number(tokens)} of ${number(fullTokens)}`;
  const figureWidth = Math.max(0, ...rows.map((row) => figureOf(row).length));
  const cells = width < 60 ? 4 : 12;
  const cellsOf = (tokens: number) => (tokens / (rows[0]?.fullTokens ?? 1)) * cells;
  const lines = rows.map((row) => {
    const length = Math.ceil(cellsOf(row.fullTokens));
    const solid =
      row.tokens === row.fullTokens ? length : Math.min(Math.round(cellsOf(row.tokens)), length - 1);
    const start = `  ${figureOf(row).padStart(figureWidth)}  ${"█".repeat(solid).padEnd(length, "░").padEnd(cells)}  `;
    const marks = row.marks.length > 0 ? ` (${row.marks.join(", ")})` : "";
    const room = width - start.length;
    return (
      start +
      (room - marks.length < 12
        ? shortened(row.name, room)
        : shortened(row.name, room - marks.length) + marks)
    );
  });
  const more = `and ${number(rest.length)} more, for ${number(totalOf(rest))} tokens; --json lists them all`;
  return [...lines, ...(rest.length > 0 ? wrapped(more, width) : [])];
}

/** Breaks a sentence between words. A setting in backticks stays whole. */
function wrapped(text: string, width: number, indent = "  "): string[] {
  const lines: string[] = [];
  for (const word of text.match(/(?:`[^`]*`|\S)+/g) ?? []) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && widthOf(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(indent + word);
  }
  return lines.map(commandText);
}
