// The files of instructions and the rules that an agent loads into every conversation.

import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseMarkdown } from "../../manifest/extension/prompts.js";
import { importsIn } from "../../manifest/extension/rule-imports.js";
import { type RuleFormat, scopeOf } from "../../manifest/extension/rule-scopes.js";
import { bodyOf } from "../../manifest/frontmatter.js";
import { type Scope, scopePath } from "../../manifest/scope.js";
import { textOf } from "../../manifest/skill-file.js";
import { homeFolder } from "../../platform/invocation.js";
import { isWithin, toPosix, withHome } from "../../platform/paths.js";
import { at, type RuleTaker, realOf, ruleTakers } from "../components/rule-places.js";
import { locate } from "../places.js";
import { attempt, type Disk, filesBelow, firstOfEach, foldersUp, textIn } from "./disk.js";
import type { ContextItem, Listing } from "./types.js";

/** `loads` leaves out the files that skillpm never writes to, and those of Claude Code's that cannot be read. */
const alsoLoads: Record<string, readonly string[]> = {
  "claude-code": ["./CLAUDE.md", "./.claude/CLAUDE.md", "./CLAUDE.local.md"],
  "github-copilot": ["./.github/copilot-instructions.md", "~/.copilot/copilot-instructions.md"],
  "qwen-code": ["./QWEN.md", "~/.qwen/QWEN.md"],
};

/** How many levels of `@file` imports an agent follows. */
const importDepths: Record<string, number> = { "claude-code": 4, "gemini-cli": 5, "qwen-code": 5 };

interface Loaded {
  path: string;
  text: string;
}

export function rulesOf(disk: Disk, id: string, { tokenLength, instructionBytes }: Listing): ContextItem[] {
  const taker = ruleTakers.find((one) => one.id === id);
  if (!taker) return [];
  const { folder } = taker;
  const scopes = disk.scope.global ? [disk.user] : [disk.user, disk.scope];
  const more = (alsoLoads[id] ?? []).flatMap((place) => locate(place, disk.scope) ?? []);
  const loaded = [
    ...(id === "codex"
      ? codexInstructions(disk, taker, instructionBytes ?? 0)
      : [...scopes.flatMap((scope) => taker.loads(scope, [])), ...more].flatMap((path) =>
          fileAt(disk, path),
        )),
    ...scopes
      .flatMap((scope) => (folder ? at(folder.place, scope) : []))
      .flatMap((path) => filesBelow(disk, path, /\.mdc?$/))
      .flatMap(({ path }) => (folder ? ruleAt(disk, path, folder.format) : [])),
  ];
  return withImports(disk, loaded, importDepths[id] ?? 0).map(({ path, text }) => ({
    name: shownPath(disk.scope, path),
    path,
    tokens: Math.ceil(text.length / tokenLength),
  }));
}

/** Any word after an `@` may be an import, so a path that is no file is not a fault. */
function fileAt(disk: Disk, path: string): Loaded[] {
  const text = attempt(disk, path, () => statSync(path))?.isFile() ? textIn(disk, path) : undefined;
  return text?.trim() ? [{ path, text }] : [];
}

/** A rule for some tasks costs its description, and a rule for some files costs nothing until one is opened. */
function ruleAt(disk: Disk, path: string, format: RuleFormat): Loaded[] {
  return fileAt(disk, path).flatMap(({ text }) => {
    const bytes = Buffer.from(text);
    const rule = parseMarkdown(bytes);
    if ("problem" in rule) disk.report(scopePath(disk.scope, path) + rule.problem);
    const fields = "problem" in rule ? {} : rule.fields;
    const { when } = scopeOf(format, fields);
    if (when === "always") return { path, text: bodyOf(bytes) };
    return when === "relevant" ? { path, text: textOf(fields.description) ?? "" } : [];
  });
}

/** Codex takes one file from each folder, from the repository's root down, until its limit is reached. */
function codexInstructions(disk: Disk, taker: RuleTaker, limit: number): Loaded[] {
  const first = (paths: string[]) => paths.flatMap((path) => fileAt(disk, path)).slice(0, 1);
  let left = limit;
  const inProject = foldersUp(disk, "root-only")
    .toReversed()
    .flatMap((folder) => first(["AGENTS.override.md", "AGENTS.md"].map((name) => join(folder, name))))
    .map(({ path, text }) => {
      const kept = Buffer.from(text).subarray(0, left);
      left -= kept.length;
      return { path, text: kept.toString() };
    });
  return [...first(taker.loads(disk.user, [])), ...inProject];
}

function withImports(disk: Disk, files: readonly Loaded[], depth: number): Loaded[] {
  const once = (some: readonly Loaded[]) => firstOfEach(some, ({ path }) => realOf(path));
  let all = once(files);
  for (let level = 0, from = 0; level < depth; level++) {
    const paths = all
      .slice(from)
      .flatMap(({ path, text }) =>
        importsIn(text).map((written) => resolve(dirname(path), withHome(written))),
      );
    from = all.length;
    all = once([...all, ...[...new Set(paths)].flatMap((path) => fileAt(disk, path))]);
  }
  return all;
}

function shownPath(scope: Scope, path: string): string {
  const isOwn = (scope.global || !isWithin(scope.root, path)) && isWithin(homeFolder(), path);
  return isOwn ? `~${toPosix(path.slice(homeFolder().length))}` : scopePath(scope, path);
}
