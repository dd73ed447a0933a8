// Where each agent reads rules: a folder with a file for each, or a file of instructions that it shares with
// the user. Which files of instructions an agent loads depends on which ones exist.

import { readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { hasOnlyBlocks } from "../../manifest/config/markdown-syntax.js";
import { importsIn } from "../../manifest/extension/rule-imports.js";
import type { RuleFormat } from "../../manifest/extension/rule-scopes.js";
import { limits } from "../../manifest/limits.js";
import type { Scope } from "../../manifest/scope.js";
import { linkedFileInCheckout } from "../../platform/disk-traits.js";
import { isSystemError, SkillpmError } from "../../platform/errors.js";
import { realPathOf } from "../../platform/files.js";
import { homeFolder } from "../../platform/invocation.js";
import { isWithin } from "../../platform/paths.js";
import { locate } from "../places.js";

/** A path in a project and a path for the user, written as in the table of agents. Either may be missing. */
type Place = readonly [project: string | undefined, user: string | undefined];

export interface RuleTaker {
  id: string;
  /** Its folder of rules. An agent without one gets a block in a file of instructions. */
  folder?: { place: Place; format: RuleFormat };
  /** The files of instructions that it loads. For an agent without a folder, the block goes in the first. */
  loads(scope: Scope, chosen: readonly string[]): string[];
}

const claudeHome = (name: string) => `$CLAUDE_CONFIG_DIR/${name}|~/.claude/${name}`;
const geminiHome = (name: string) => `$GEMINI_CLI_HOME/.gemini/${name}|~/.gemini/${name}`;
export const codexHome = (name: string) => `$CODEX_HOME/${name}|~/.codex/${name}`;

/** Every file that can get a block. */
const files = {
  shared: ["./AGENTS.md", undefined],
  codex: ["./AGENTS.md", codexHome("AGENTS.md")],
  override: ["./AGENTS.override.md", codexHome("AGENTS.override.md")],
  opencode: ["./AGENTS.md", "$CONFIG/opencode/AGENTS.md"],
  claude: ["./CLAUDE.md", claudeHome("CLAUDE.md")],
  gemini: ["./GEMINI.md", geminiHome("GEMINI.md")],
} as const satisfies Record<string, Place>;

const withFolder = (id: string, format: RuleFormat, ...place: Place): RuleTaker => ({
  id,
  folder: { place, format },
  loads: (scope) => at(files.shared, scope),
});

/** Those that get a block come first, since the others are not given again what they find in one. */
export const ruleTakers: readonly RuleTaker[] = [
  { id: "codex", loads: codexFiles },
  { id: "opencode", loads: openCodeFiles },
  { id: "gemini-cli", loads: geminiFiles },
  { ...withFolder("claude-code", "claude", "./.claude/rules", claudeHome("rules")), loads: claudeFiles },
  withFolder("cursor", "cursor", "./.cursor/rules", undefined),
  withFolder("github-copilot", "copilot", "./.github/instructions", "~/.copilot/instructions"),
  withFolder("qwen-code", "claude", "./.qwen/rules", "~/.qwen/rules"),
  withFolder("windsurf", "windsurf", "./.windsurf/rules", undefined),
  withFolder("kiro-cli", "kiro", "./.kiro/steering", "~/.kiro/steering"),
];

/** The absolute path of a place, if it has one in this scope. */
export function at(place: Place, scope: Scope): string[] {
  const written = place[scope.global ? 1 : 0];
  return [(written && locate(written, scope)) || []].flat();
}

/** A file that cannot be read is of no use to an agent either, and must not stop a command that has no rules. */
function leniently<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof SkillpmError || isSystemError(error)) return undefined;
    throw error;
  }
}

export function textAt(path: string): string | undefined {
  return leniently(() => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= limits.manifestBytes ? readFileSync(path, "utf8") : undefined;
  });
}

/** Where a path leads. A loop of links leads nowhere, and is reported only if something is to be written there. */
export function realOf(path: string): string {
  return leniently(() => realPathOf(linkedFileInCheckout(path))) ?? path;
}

/** Whether the file would be there without skillpm's blocks. */
function isUsers(path: string): boolean {
  const text = textAt(path);
  return text !== undefined && !leniently(() => hasOnlyBlocks(text, path));
}

function withImported(paths: readonly string[]): string[] {
  return paths.flatMap((path) => [
    path,
    ...importsIn(textAt(path) ?? "").map((file) =>
      file.startsWith("~/") ? join(homeFolder(), file.slice(2)) : resolve(dirname(path), file),
    ),
  ]);
}

/** Codex passes over an empty override in the user's folder. A block there would hide the user's AGENTS.md. */
function codexFiles(scope: Scope): string[] {
  const overrides = (path: string) => isUsers(path) && (!scope.global || textAt(path)?.trim() !== "");
  return [...at(files.override, scope).filter(overrides), ...at(files.codex, scope)];
}

/** The user's CLAUDE.md, if OpenCode loads that for want of an AGENTS.md. */
export function openCodeFallback(scope: Scope): string | undefined {
  return at(files.opencode, scope).some(isUsers) ? undefined : at(files.claude, scope).find(isUsers);
}

/** A new AGENTS.md would hide the fallback, so OpenCode gets one only if Codex needs that file anyway. */
function openCodeFiles(scope: Scope, chosen: readonly string[]): string[] {
  const fallback = !scope.global && chosen.includes("codex") ? undefined : openCodeFallback(scope);
  return fallback === undefined ? at(files.opencode, scope) : [fallback];
}

function geminiFiles(scope: Scope): string[] {
  const [settings = ""] = at(["./.gemini/settings.json", geminiHome("settings.json")], scope);
  const names: unknown[] = [parse(textAt(settings) ?? "")?.context?.fileName].flat();
  return withImported([
    ...at(files.gemini, scope),
    ...(names.includes("AGENTS.md") ? at(files.shared, scope) : []),
  ]);
}

/** Claude Code loads AGENTS.md only if it finds no file of its own, in the project or above it. */
function claudeFiles(scope: Scope): string[] {
  if (scope.global) return withImported(at(files.claude, scope));
  const folders = [scope.root];
  for (let folder = scope.root; dirname(folder) !== folder; folder = dirname(folder))
    folders.push(dirname(folder));
  const own = folders
    .flatMap((folder) =>
      ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"].map((one) => join(folder, one)),
    )
    .filter((path) => path !== locate(claudeHome("CLAUDE.md"), scope) && textAt(path) !== undefined);
  return own.length > 0 ? withImported(own) : at(files.shared, scope);
}

/**
 * Whether a block may be written at the end of a link. A project's links come with the repository, and a rule's
 * text must not reach a script, a config file or anything outside the project.
 */
export function mayHoldBlocks(real: string, scope: Scope): boolean {
  return scope.global || (isWithin(scope.root, real) && /\.(md|mdc|markdown)$/i.test(real));
}

/** Every real folder and file that any agent, chosen or not, can be given rules in. */
export function rulePlaces(scope: Scope): { folders: string[]; files: string[] } {
  return {
    folders: ruleTakers.flatMap(({ folder }) => (folder ? at(folder.place, scope).map(realOf) : [])),
    files: instructionFiles(scope)
      .map(realOf)
      .filter((real) => mayHoldBlocks(real, scope)),
  };
}

/** Every file of instructions, by the path at which an agent opens it. */
export function instructionFiles(scope: Scope): string[] {
  return Object.values(files).flatMap((place) => at(place, scope));
}

/** The files of instructions that each chosen agent loads. Besides the packages, this decides where rules go. */
export function loadedFiles(scope: Scope, chosen: readonly string[]): [RuleTaker, string[]][] {
  return ruleTakers.filter(({ id }) => chosen.includes(id)).map((one) => [one, one.loads(scope, chosen)]);
}
