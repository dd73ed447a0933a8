// What Claude Code 2.1.358 sends of its skills. Each rule and figure here was measured from its requests.

import { textOf } from "../../manifest/skill-file.js";
import { environment } from "../../platform/invocation.js";
import { isWithin } from "../../platform/paths.js";
import { widthOf } from "../../platform/text-width.js";
import { locate } from "../places.js";
import { firstFit, sum } from "./budgets.js";
import { type ClaudeEntry, claudeFiles, claudeHome, settingsFiles } from "./claude-files.js";
import { type Disk, type Fields } from "./disk.js";
import { type Entry, hidden, isHidden, outcomeOf } from "./entry.js";
import { fieldsAt, fieldsOf, isOn, layered, positive } from "./settings.js";
import { subagentsIn, subagentsOf } from "./subagents.js";
import type { Listing } from "./types.js";

/** The widths of its bundled skills' descriptions. These are never dropped. */
const bundled = {
  dataviz: 1436,
  "update-config": 690,
  "keybindings-help": 228,
  "code-review": 1060,
  simplify: 176,
  "fewer-permission-prompts": 163,
  loop: 336,
  "claude-api": 1170,
  "workflow-authoring": 230,
  run: 361,
  "plugin-authoring": 255,
};
/** These two come last in the list, and compete for room like any other skill. */
const builtInCommands = { init: 59, "security-review": 71 };
/** A skill takes the place of a built-in one of its name, but a project's cannot take that of these. */
const reserved = ["claude-api", "workflow-authoring"];

/** A line of the list, in columns. `extra` is what its description adds. */
interface Line {
  name: string;
  bare: number;
  extra: number;
  keepsDescription?: boolean;
}

export function claudeListing(disk: Disk, givenWindow: number | undefined): Listing {
  const settings = layered(settingsFiles(disk).map((one) => fieldsAt(disk, one)));
  const variables = { ...environment(), ...fieldsOf(settings.env) };
  const { limit, fraction, ...model } = claudeBudget(settings, variables, givenWindow);
  const longest = positive(settings.skillListingMaxDescChars) ?? 1536;
  const overrides = fieldsOf(settings.skillOverrides);

  const { entries, pluginSubagents } = claudeFiles(disk, settings);
  const isBare = isOn(settings.disableBundledSkills) || isOn(variables.CLAUDE_CODE_DISABLE_BUNDLED_SKILLS);
  const isOverruled = ({ name, path }: Entry) =>
    !isBare && reserved.includes(name) && !isWithin(claudeHome(disk), path);
  const own = entries
    .filter((entry) => !isOverruled(entry))
    .map((entry) => lineOf(entry, entry.inPlugin ? undefined : overrides[entry.name], longest));
  const builtIn = Object.entries({ ...bundled, ...builtInCommands }).flatMap(([name, width]): Line[] => {
    const limited = limitOf(overrides[name]);
    const isGone = (isBare && name !== "plugin-authoring") || own.some((entry) => entry.name === name);
    if (isGone || isHidden({ limited })) return [];
    const extra = limited ? 0 : Math.min(width, longest) + 2;
    return [{ name, bare: name.length + 3, extra, keepsDescription: name in bundled }];
  });
  const lines = [...own.filter((line) => !isHidden(line)), ...builtIn];
  const needed = costOf(lines);
  const dropped = needed > limit ? droppedOf(lines, limit, usageOf(disk)) : new Set();

  const tokens = (width: number) => Math.round(width / model.tokenLength);
  const resultOf = (line: Entry & Line) => {
    const short = dropped.has(line) ? ({ seen: "name-only", tokens: tokens(line.bare) } as const) : undefined;
    return outcomeOf(line, isHidden(line) ? 0 : tokens(line.bare + line.extra), short);
  };
  const overruled = entries.filter(isOverruled).map((entry) =>
    outcomeOf({
      ...entry,
      limited: limitOf(overrides[entry.name]) ?? { seen: "described", reason: "built-in" },
    }),
  );
  return {
    basis: "measured",
    ...model,
    budget: { limit: tokens(limit), needed: tokens(needed), builtIn: tokens(costOf(builtIn)) },
    skills: [...own.map(resultOf), ...overruled],
    notes: [
      ...overruled.flatMap(({ name, reason }) =>
        reason === "built-in" ? `Its built-in ${name} is listed in place of the project's.` : [],
      ),
      ...(own.some((line) => dropped.has(line)) ? [roomFor(needed, limit, fraction)] : []),
    ],
    subagents: () =>
      subagentsIn(disk, [...subagentsOf(disk, "claude-code"), ...pluginSubagents()], model.tokenLength),
  };
}

/** The budget in columns. It is a fraction of the window, unless a variable fixes it. */
export function claudeBudget(
  settings: Fields,
  variables: Fields,
  givenWindow: number | undefined,
): Pick<Listing, "model" | "window" | "tokenLength"> & { limit: number; fraction: number | undefined } {
  const named = textOf(variables.ANTHROPIC_MODEL) ?? textOf(settings.model);
  const family = /^(default|best)$/.test(named ?? "default")
    ? "opus"
    : /^(opus|sonnet|haiku|fable)\b/.exec(named ?? "")?.[1];
  const model = textOf(family && variables[`ANTHROPIC_DEFAULT_${family.toUpperCase()}_MODEL`]) ?? named;
  // Models before Opus 4.7 have a smaller window, and longer tokens. Such a window, given alone, stands for one of them.
  const isEarlier =
    model === undefined
      ? givenWindow !== undefined && givenWindow <= 200_000
      : /claude-(3|[a-z]+-4(?!-([7-9]|\d\d)\b))/.test(model);
  const isLong =
    !isOn(variables.CLAUDE_CODE_DISABLE_1M_CONTEXT) && (!isEarlier || /\[1m\]/i.test(`${named}${model}`));
  const isForeign = !family && !model?.includes("claude-");
  const window =
    givenWindow ??
    (isForeign ? positive(variables.CLAUDE_CODE_MAX_CONTEXT_TOKENS) : undefined) ??
    (isLong ? 1_000_000 : 200_000);
  const common = { model: model ?? null, tokenLength: isEarlier ? 4 : 3 };
  const fixed = positive(variables.SLASH_COMMAND_TOOL_CHAR_BUDGET);
  if (fixed) return { ...common, window: null, limit: fixed, fraction: undefined };
  const given = positive(settings.skillListingBudgetFraction);
  const fraction = given && given <= 1 ? given : 0.01;
  return {
    ...common,
    window,
    limit: Math.max(1, Math.floor(window * common.tokenLength * fraction)),
    fraction,
  };
}

function roomFor(needed: number, limit: number, fraction: number | undefined): string {
  const enough = fraction && Math.min(Math.ceil((needed / limit) * fraction * 100) / 100, 1);
  return enough
    ? `To make room for every description, set \`"skillListingBudgetFraction": ${enough}\` in its settings.json.`
    : `To make room for every description, set SLASH_COMMAND_TOOL_CHAR_BUDGET to ${needed}.`;
}

function limitOf(override: unknown): Entry["limited"] {
  if (override === "name-only") return { seen: "name-only", reason: "setting" };
  return override === "off" || override === "user-invocable-only" ? hidden("setting") : undefined;
}

/** A line is `- name (alias): description`, and ends in a line break. */
function lineOf(entry: ClaudeEntry, override: unknown, longest: number): ClaudeEntry & Line {
  const { name, alias = name } = entry;
  // Angle brackets are sent escaped, and either then takes four characters.
  const description = entry.description.replace(/[<>]/g, "&lt;");
  const isLong = description.length > longest;
  const limited =
    entry.limited ?? limitOf(override) ?? (isLong ? { seen: "cut", reason: "length" } : undefined);
  const shown = isLong ? `${description.slice(0, longest - 1)}…` : description;
  return {
    ...entry,
    limited,
    bare: widthOf(alias === name ? name : `${name} (${alias})`) + 3,
    extra: limited?.seen === "name-only" ? 0 : widthOf(shown.replaceAll("\n", " ")) + 2,
  };
}

/** The last line has no line break. */
function costOf(lines: readonly Line[]): number {
  return Math.max(0, sum(lines.map(({ bare, extra }) => bare + extra)) - 1);
}

/** Every name stays. The room that is left goes to the descriptions of the most used skills, and then down the list. */
export function droppedOf(lines: readonly Line[], limit: number, usage: (name: string) => number): Set<Line> {
  const rivals = lines
    .filter(({ keepsDescription, extra }) => !keepsDescription && extra > 0)
    .toSorted((left, right) => usage(right.name) - usage(left.name));
  const extras = rivals.map(({ extra }) => extra);
  const fits = firstFit(extras, limit - costOf(lines) + sum(extras));
  return new Set(rivals.filter((_, index) => !fits[index]));
}

/** Claude Code counts each skill's uses. They lose half their weight in a week, down to a tenth. */
function usageOf(disk: Disk): (name: string) => number {
  const file = locate("$CLAUDE_CONFIG_DIR/.claude.json|~/.claude.json", disk.scope);
  const [uses, now] = [fieldsOf(fieldsAt(disk, file).skillUsage), Date.now()];
  return (name) => {
    const { usageCount, lastUsedAt } = fieldsOf(uses[name]);
    const weeks = (now - (positive(lastUsedAt) ?? 0)) / (7 * 24 * 60 * 60 * 1000);
    return (positive(usageCount) ?? 0) * Math.max(0.5 ** weeks, 0.1);
  };
}
