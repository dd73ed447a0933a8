// Which of a package's files are rules, judged by their paths alone. Discovery and the reader both ask.

import { posix } from "node:path";
import { manifestFileName, skillFileName } from "../names.js";
import { usualPlaces } from "./kinds.js";

const aboutTheRepository = /^(LICEN[CS]E|CHANGELOG|CONTRIBUTING|CODE.OF.CONDUCT|SECURITY)\.md$/;

/** In these folders a package ships rules for its users. */
const ruleFolders = ["rules", "instructions"];

/** In these a repository has rules for its own contributors, unless it holds nothing else. */
const agentFolders = [
  ".claude/rules",
  ".cursor/rules",
  ".github/instructions",
  ".kiro/steering",
  ".qwen/rules",
  ".windsurf/rules",
];
const guides = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", ".github/copilot-instructions.md"];

export function isRuleFile(path: string): boolean {
  return /\.(md|mdc|markdown)$/.test(path) && !/(^|\/)readme[^/]*$/i.test(path);
}

function hasRuleEnding(path: string): boolean {
  return /\.(mdc|instructions\.md)$/.test(path);
}

/** The rules in the usual folders. Other programs have `instructions` too, so there the ending must tell. */
export function usualRules(paths: readonly string[]): string[] {
  return paths.filter(
    (path) =>
      isRuleFile(path) &&
      (path.startsWith("rules/") || (path.startsWith("instructions/") && hasRuleEnding(path))),
  );
}

/** Whether these files are only text for people and agents, with what any repository has beside that. */
function areOnlyDocuments(paths: readonly string[]): boolean {
  const usual = /^(\.|(LICEN[CS]E|COPYING|NOTICE)[^/]*$|install[^/]*\.sh$|package(-lock)?\.json$)/;
  return paths.every(
    (path) => usual.test(path) || /\.(md|mdc|markdown|txt|png|jpe?g|gif|svg|webp)$/.test(path),
  );
}

function hasOtherParts(paths: readonly string[]): boolean {
  const places = new Set([...usualPlaces, manifestFileName]);
  return paths.some(
    (path) =>
      `/${path}`.endsWith(`/${skillFileName}`) || places.has(path) || places.has(path.split("/", 1)[0] ?? ""),
  );
}

/** Rules outside the usual folders. Beside a program, only an ending that is used for nothing else shows one. */
function looseRules(paths: readonly string[]): string[] {
  const byEnding = paths.filter((path) => hasRuleEnding(path) && !path.startsWith("."));
  if (byEnding.length > 0 || !areOnlyDocuments(paths)) return byEnding;
  const inFolders = paths.filter(
    (path) => isRuleFile(path) && agentFolders.some((one) => path.startsWith(`${one}/`)),
  );
  // A repository with folders of pages is about those pages, and its guide tells how to write them.
  if (inFolders.length > 0 || paths.some((path) => /^[^.][^/]*\/.*\.md$/.test(path))) return inFolders;
  return guides.filter((guide) => paths.includes(guide)).slice(0, 1);
}

/** Every document, for a package that is itself a folder of rules. */
function documentsIn(paths: readonly string[]): string[] {
  const isRule = (path: string) =>
    isRuleFile(path) && !path.startsWith(".") && !aboutTheRepository.test(path);
  return areOnlyDocuments(paths) ? paths.filter(isRule) : [];
}

/** The rules of a package that has no manifest. Those outside the usual folders count only if it has nothing else. */
export function rulesWithoutManifest(paths: readonly string[]): string[] {
  const finders = hasOtherParts(paths) ? [usualRules] : [usualRules, looseRules, documentsIn];
  return finders.map((find) => find(paths)).find((files) => files.length > 0) ?? [];
}

export function isRuleFolderName(name: string): boolean {
  return [...ruleFolders, ...agentFolders].some((folder) => posix.basename(folder) === name);
}

/** Whether a folder without a manifest is plainly there for its rules, and is no program that merely has some. */
export function isRuleCollection(paths: readonly string[], folder: string): boolean {
  if (hasOtherParts(paths)) return false;
  return (
    looseRules(paths).length > 0 ||
    (usualRules(paths).length > 0 && areOnlyDocuments(paths)) ||
    (folder.split("/").slice(-2).some(isRuleFolderName) && documentsIn(paths).length > 0)
  );
}

/** A rule's name is its path below its folder, without the ending. */
export function ruleNameOf(path: string, listedIn?: string): string {
  const folder = [listedIn ?? ".", ...ruleFolders, ...agentFolders].find((one) => path.startsWith(`${one}/`));
  return path
    .slice(folder === undefined ? 0 : folder.length + 1)
    .replace(/(\.instructions)?\.\w+$/, "")
    .split("/")
    .map((part) => part.replace(/[^\w.-]+/g, "-").replace(/^[\W_]+/, "") || "rule")
    .join("/");
}
