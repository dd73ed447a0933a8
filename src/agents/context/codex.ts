// What Codex 0.177.3 sends of its skills. Each rule and figure here was checked against its requests.

import { join } from "node:path";
import { textOf } from "../../manifest/skill-file.js";
import { assertDefined } from "../../platform/collections.js";
import { codexInstructionBytes } from "../components/rule-limits.js";
import { codexHome } from "../components/rule-places.js";
import { locate } from "../places.js";
import { type Line, lineTokens, type Share, shrinkEvenly, sum } from "./budgets.js";
import { type CodexEntry, codexEntries } from "./codex-files.js";
import { type Disk, type Fields, foldersUp } from "./disk.js";
import { hidden, isHidden, outcomeOf } from "./entry.js";
import { fieldsAt, fieldsOf, layered, positive } from "./settings.js";
import { subagentsIn, subagentsOf } from "./subagents.js";
import type { ContextSkill, Listing } from "./types.js";

/** The lengths of its built-in skills' descriptions. They come first in the list, and shrink like any other. */
const builtIn = { imagegen: 570, "openai-docs": 624, "skill-creator": 106, "skill-installer": 225 };

const usualWindow = 272_000;
const otherWindows: Record<string, number> = {
  "gpt-6.1-sol": 500_000,
  "gpt-6.1-terra": 500_000,
  "gpt-6.2-sol": 500_000,
  "gpt-daybreak-red-latest": 372_000,
};

const longest = 1024;

export function codexListing(disk: Disk, givenWindow: number | undefined): Listing {
  const { user, config, notes } = configOf(disk);
  const { limit, ...model } = codexBudget(config, givenWindow);
  const settings = fieldsOf(config.skills);
  const omits = fieldsOf(config.features).omit_skill_descriptions !== false;

  const switches = [fieldsOf(user.skills).config].flat().map(fieldsOf);
  const own = codexEntries(disk, fieldsOf(config.plugins), switches);
  const system = fieldsOf(settings.bundled).enabled === false ? [] : systemEntries(disk, switches);
  const entries = [...system, ...own].map((entry) =>
    settings.include_instructions === false
      ? { ...entry, limited: hidden("setting") }
      : shownOf(entry, omits),
  );
  const listed = entries.filter((entry) => !isHidden(entry));
  const roots = [...new Set(listed.map(({ root }) => root))];
  const lines = listed.map((entry) => lineOf(entry, roots.indexOf(entry.root)));
  const table = tableTokens(roots);
  const shares = shrinkEvenly(lines, limit - table);
  const results = new Map(
    listed.map((entry, at) => [entry, resultOf(entry, assertDefined(lines[at]), assertDefined(shares[at]))]),
  );
  const all = entries.map((entry) => results.get(entry) ?? outcomeOf(entry));
  const costOf = (some: ContextSkill[]) => sum(some.map(({ fullTokens }) => fullTokens));
  const skills = all.slice(system.length);

  if (omits && skills.some(({ seen }) => seen === "name-only"))
    notes.push(
      "Codex lists no descriptions by default. To have them, set `omit_skill_descriptions = false` under [features] in its config.toml.",
    );
  if (limit < 10_000 && skills.some(({ reason }) => reason === "budget"))
    notes.push("For more room, set `max_context_tokens = 10000` under [skills] in its config.toml.");
  return {
    basis: "measured",
    ...model,
    tokenLength: 4,
    budget: { limit, needed: table + costOf(all), builtIn: costOf(all.slice(0, system.length)) },
    skills,
    notes,
    subagents: () => subagentsIn(disk, subagentsOf(disk, "codex"), 4),
    instructionBytes: positive(config.project_doc_max_bytes) ?? codexInstructionBytes,
  };
}

/** Codex reads a project's config.toml only once the user's says that the project is trusted. */
function configOf(disk: Disk): { user: Fields; config: Fields; notes: string[] } {
  const user = fieldsAt(disk, locate(codexHome("config.toml"), disk.scope));
  const folders = foldersUp(disk, "root-only");
  const trust = folders.map((folder) => fieldsOf(fieldsOf(user.projects)[folder]).trust_level).find(Boolean);
  const layers = folders.toReversed().map((folder) => fieldsAt(disk, join(folder, ".codex/config.toml")));
  if (trust === "trusted") return { user, config: layered([user, ...layers]), notes: [] };
  const matters = layers.some((layer) =>
    Object.keys(layer).some((key) => /^(features|skills|model)/.test(key)),
  );
  const notes = matters ? ["Codex ignores .codex/config.toml until you tell it to trust this project."] : [];
  return { user, config: user, notes };
}

/** The budget in tokens. It is 2% of the window, unless a setting fixes it. */
export function codexBudget(
  config: Fields,
  givenWindow: number | undefined,
): Pick<Listing, "model" | "window"> & { limit: number } {
  const model = textOf(config.model) ?? null;
  const fixed = positive(fieldsOf(config.skills).max_context_tokens);
  if (fixed) return { model, window: null, limit: Math.min(fixed, 10_000) };
  const known = Object.entries(otherWindows).find(([name]) => model?.startsWith(name))?.[1];
  const window = givenWindow ?? positive(config.model_context_window) ?? known ?? usualWindow;
  return { model, window, limit: Math.max(1, Math.floor(window / 50)) };
}

function systemEntries(disk: Disk, switches: readonly Fields[]): CodexEntry[] {
  const root = locate(codexHome("skills/.system"), disk.scope) ?? "";
  return Object.entries(builtIn).flatMap(([name, length]): CodexEntry[] => {
    const path = join(root, name, "SKILL.md");
    const isOff = switches.findLast((one) => one.name === name || one.path === path)?.enabled === false;
    return isOff ? [] : [{ name, path, root, kind: "skill", description: "x".repeat(length) }];
  });
}

/** The entry with as much of its description as Codex would show if it had room. */
function shownOf(entry: CodexEntry, omits: boolean): CodexEntry {
  if (isHidden(entry)) return entry;
  if (omits) return { ...entry, description: "", limited: { seen: "name-only", reason: "setting" } };
  const characters = Array.from(entry.description);
  if (characters.length <= longest) return entry;
  const description = `${characters.slice(0, longest - 3).join("")}...`;
  return { ...entry, description, limited: { seen: "cut", reason: "length" } };
}

function lineOf({ name, path, root, description }: CodexEntry, rootNumber: number): Line {
  return {
    bareBytes: Buffer.byteLength(`- ${name}: (file: r${rootNumber}${path.slice(root.length)})\n`),
    description,
  };
}

/** The table of roots counts, less the 141 bytes by which the introduction is shorter when it has one. */
function tableTokens(roots: readonly string[]): number {
  const bytes = sum(roots.map((root, at) => Buffer.byteLength(`- \`r${at}\` = \`${root}\`\n`)));
  return Math.max(0, Math.ceil((bytes - 141) / 4));
}

function resultOf(
  entry: CodexEntry,
  { bareBytes, description }: Line,
  { kept, tokens }: Share,
): ContextSkill {
  const full = lineTokens(bareBytes, Buffer.byteLength(description));
  const seen = kept === undefined ? "hidden" : kept === 0 ? "name-only" : "cut";
  return outcomeOf(entry, full, tokens === full ? undefined : { seen, tokens });
}
