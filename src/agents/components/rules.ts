import { basename, join } from "node:path";
import { asBlockText } from "../../manifest/config/markdown-syntax.js";
import type { Rule } from "../../manifest/extension/rules.js";
import { withFoldersInProse } from "../../manifest/extension/variables.js";
import { type Scope, scopePath } from "../../manifest/scope.js";
import { memoised } from "../../platform/collections.js";
import type { Warning } from "../../platform/context.js";
import { firstFew, SkillpmError } from "../../platform/errors.js";
import type { Agent } from "../table.js";
import { configuredFolders } from "./folders.js";
import { canScope, inWords, pointerTo, ruleFileName, ruleText } from "./rule-formats.js";
import { at, loadedFiles, mayHoldBlocks, openCodeFallback, type RuleTaker, realOf } from "./rule-places.js";

type RuleOutput = { path: string; from: string } & (
  | { type: "file"; text: string }
  | { type: "entry"; keys: string[]; values: unknown[] }
);

/** A package's share of one file of instructions. */
interface Block {
  path: string;
  /** Whether it only points to the rules that are for some files, and does not hold their text. */
  onlyPoints: boolean;
  rules: Set<Rule>;
}

/** One package's rules on their way to the chosen agents. */
interface Delivery {
  name: string;
  scope: Scope;
  /** The package's folder, as the model is told it. */
  root: string;
  /** By the real path of their file, so that agents which share a file get one block. */
  blocks: Map<string, Block>;
  warn: (code: string, message: string) => void;
}

/** A block is sent with every request, so it holds at most this much text that applies only to some files. */
const mostScopedText = 8 * 1024;

/** Windsurf cuts a rule's file after this many characters. */
const windsurfLimit = 12_000;

/** A project's packages share its list of agents, so the files of instructions are read once for them all. */
const takersOf = memoised((chosen: readonly Agent[]) =>
  memoised((scope: Scope) =>
    loadedFiles(
      scope,
      chosen.map(({ id }) => id),
    ),
  ),
);

/** A package's rules for each chosen agent. An agent that loads a block is not given again what it finds there. */
export function ruleOutputs(
  name: string,
  rules: readonly Rule[],
  chosen: readonly Agent[],
  scope: Scope,
): { outputs: RuleOutput[]; warnings: Warning[] } {
  if (rules.length === 0) return { outputs: [], warnings: [] };
  const warnings: Warning[] = [];
  const folders = configuredFolders(name, scope);
  const delivery: Delivery = {
    name,
    scope,
    root: folders.PLUGIN_ROOT,
    blocks: new Map(),
    warn: (code, message) => warnings.push({ code, message: `${name}: ${message}` }),
  };
  const takers = takersOf(chosen)(scope);
  // An agent with a folder gets scoped rules there, so a block that it may load must not repeat them. AGENTS.md
  // always counts, since whether Claude Code loads it can differ between two clones, and the block must not.
  const shared = takers
    .flatMap(([{ folder }, loads]) => (folder ? [...loads, ...at(["./AGENTS.md", undefined], scope)] : []))
    .map(realOf);
  const scopedText = rules.reduce((sum, { when, body }) => sum + (when === "matching" ? body.length : 0), 0);
  const onlyPointsIn = (real: string) => scopedText > mostScopedText || shared.includes(real);
  const outputs: RuleOutput[] = [];
  for (const [taker, loads] of takers) {
    const own = rules.filter(({ isFor }) => isFor?.(taker.id) ?? true);
    if (taker.folder) outputs.push(...folderFiles(taker.id, taker.folder, own, loads, delivery));
    else addToBlocks(taker.id, own, loads, onlyPointsIn, delivery);
  }
  const others = chosen.map(({ id }) => id).filter((id) => !takers.some(([taker]) => taker.id === id));
  if (others.length > 0 && rules.some(({ isFor }) => others.some((id) => isFor?.(id) ?? true)))
    delivery.warn("not-placed", `skillpm knows no place for the rules of ${others.join(", ")}.`);
  for (const { path, onlyPoints, rules: held } of delivery.blocks.values()) {
    const texts = rules
      .filter((rule) => held.has(rule))
      .map((rule) => (isWrittenOut(rule, onlyPoints) ? inWords(rule) : pointerTo(rule, delivery.root)));
    const value = asBlockText(withFoldersInProse(texts.join("\n\n"), folders));
    // A key that starts with `@` would stand for items in a list.
    const keys = [name.replace(/^@/, "%40")];
    outputs.push({ type: "entry", path, from: basename(path), keys, values: [value] });
  }
  return {
    outputs: outputs.map((one) =>
      one.type === "file" ? { ...one, text: withFoldersInProse(one.text, folders) } : one,
    ),
    warnings,
  };
}

function isWrittenOut({ when }: Rule, onlyPoints: boolean): boolean {
  return when === "always" || (when === "matching" && !onlyPoints);
}

function namesOf(rules: readonly Rule[]): string {
  const names = rules.map(({ name }) => name);
  return `the rule${names.length === 1 ? "" : "s"} ${firstFew(names, 5).join(", ")}`;
}

/** Says which rules an agent does not get, and which it gets with their scope put in words. */
function warnOfScopes(id: string, rules: readonly Rule[], onlyPoints: boolean, { warn }: Delivery): void {
  const named = rules.filter(({ when }) => when === "named");
  const scoped = rules.filter(({ when }) => when === "matching" || when === "relevant");
  const [written, pointed] = [true, false].map((is) =>
    scoped.filter((one) => isWrittenOut(one, onlyPoints) === is),
  );
  if (named.length > 0)
    warn("not-placed", `${id} does not get ${namesOf(named)}: it cannot hold a rule back until you name it.`);
  if (written?.length)
    warn(
      "fields-dropped",
      `${id} cannot scope ${namesOf(written)}, so it always loads the text, with the patterns in words.`,
    );
  if (pointed?.length)
    warn(
      "fields-dropped",
      `${id} cannot scope ${namesOf(pointed)}, so the model is only told when to read the file.`,
    );
}

function addToBlocks(
  id: string,
  rules: readonly Rule[],
  loads: readonly string[],
  onlyPointsIn: (real: string) => boolean,
  delivery: Delivery,
): void {
  const { scope, blocks, warn } = delivery;
  const loaded = loads.flatMap((path) => blocks.get(realOf(path)) ?? []);
  const wanted = rules.filter(({ when }) => when !== "named");
  const missing = wanted.filter((rule) => !loaded.some((block) => block.rules.has(rule)));
  // Codex loads AGENTS.override.md in place of AGENTS.md. That file is often personal, so both get the block.
  for (const path of missing.length === 0 ? [] : id === "codex" ? loads : loads.slice(0, 1)) {
    const real = realOf(path);
    if (!mayHoldBlocks(real, scope)) {
      throw new SkillpmError(
        "unsafe-path",
        `${scopePath(scope, path)} leads to ${scopePath(scope, real)}, where skillpm may not write rules.`,
        "Delete the link, or point it at a Markdown file in the project.",
      );
    }
    const block = blocks.get(real) ?? { path, onlyPoints: onlyPointsIn(real), rules: new Set() };
    for (const rule of missing) block.rules.add(rule);
    blocks.set(real, block);
  }
  const [first] = loads.flatMap((path) => blocks.get(realOf(path)) ?? []);
  warnOfScopes(id, rules, first?.onlyPoints ?? false, delivery);
  const hidden = id === "opencode" && first ? openCodeFallback(scope) : undefined;
  if (hidden !== undefined && !blocks.has(realOf(hidden))) {
    warn(
      "not-placed",
      "codex needs an AGENTS.md, and opencode then loads that in place of your CLAUDE.md; move your text to AGENTS.md, and leave the line @AGENTS.md in CLAUDE.md.",
    );
  }
}

function folderFiles(
  id: string,
  { place, format }: NonNullable<RuleTaker["folder"]>,
  rules: readonly Rule[],
  loads: readonly string[],
  delivery: Delivery,
): RuleOutput[] {
  const { name, scope, root, blocks, warn } = delivery;
  const [folder] = at(place, scope);
  if (folder === undefined) {
    if (rules.length > 0)
      warn("not-placed", `${id} does not get ${namesOf(rules)}: it has no place for them for the user.`);
    return [];
  }
  const fits = (rule: Rule) => canScope(format, rule) || rule.originals[format] !== undefined;
  const loaded = loads.flatMap((path) => blocks.get(realOf(path)) ?? []);
  const isLoaded = (rule: Rule) =>
    (rule.when === "always" || !fits(rule)) && loaded.some((block) => block.rules.has(rule));
  warnOfScopes(
    id,
    rules.filter((rule) => !fits(rule)),
    true,
    delivery,
  );
  return rules
    .filter((rule) => !isLoaded(rule) && (fits(rule) || rule.when !== "named"))
    .map((rule) => {
      const text = fits(rule) ? ruleText(rule, format) : `${pointerTo(rule, root)}\n`;
      if (format === "windsurf" && text.length > windsurfLimit)
        warn(
          "rules-too-long",
          `${id} reads only the first ${windsurfLimit} characters of the rule ${rule.name}.`,
        );
      return { type: "file", path: join(folder, ruleFileName(name, rule, format)), from: rule.path, text };
    });
}
