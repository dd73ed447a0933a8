// Which of a package's files are rules, judged by their paths alone. Discovery and the reader both ask.

const aboutTheRepository =
  /(^|\/)(readme|license|licence|changelog|contributing|code.of.conduct|security)([._-][\w-]+)?\.md$/i;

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

/** `security.md` is a common name for a rule, so in a folder of rules only a README is passed over. */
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

/** Whether these files are only text for people and agents, with its pictures and the settings of tools. */
export function areOnlyDocuments(paths: readonly string[]): boolean {
  return paths.every(
    (path) =>
      !/(^|\/)SKILL\.md$/.test(path) &&
      /^\.|\.(md|mdc|markdown|txt|png|jpe?g|gif|svg|webp)$|(^|\/)(LICEN[CS]E|COPYING|NOTICE)[^/]*$/.test(
        path,
      ),
  );
}

/** The rules of a package that has nothing else, and no usual folder: the first of these kinds that it has. */
export function looseRules(paths: readonly string[]): string[] {
  const kinds = [
    paths.filter((path) => hasRuleEnding(path) && !path.startsWith(".")),
    paths.filter((path) => isRuleFile(path) && agentFolders.some((one) => path.startsWith(`${one}/`))),
    guides.filter((guide) => paths.includes(guide)).slice(0, 1),
  ];
  return kinds.find((files) => files.length > 0) ?? [];
}

/** Every document of a folder that the user has named as one of rules. */
export function documentsIn(paths: readonly string[]): string[] {
  return paths.filter(
    (path) =>
      isRuleFile(path) && !path.startsWith(".") && (path === "security.md" || !aboutTheRepository.test(path)),
  );
}

/**
 * Whether a folder without a manifest is plainly there for its rules. Beside skills or a program, rules are
 * more likely that repository's own. Only the endings that agents use for nothing else outweigh a program.
 */
export function isRuleCollection(paths: readonly string[], folder: string): boolean {
  if (paths.some((path) => /(^|\/)SKILL\.md$/.test(path))) return false;
  const usual = usualRules(paths);
  if (!areOnlyDocuments(paths)) return usual.some(hasRuleEnding);
  const isNamed = folder.split("/").some((name) => ruleFolders.includes(name) || name === "steering");
  return usual.length > 0 || looseRules(paths).length > 0 || (isNamed && documentsIn(paths).length > 0);
}

/** A rule's name is its path below its folder, without the ending. */
export function ruleNameOf(path: string, folders: readonly string[]): string {
  const folder = [...folders, ...ruleFolders, ...agentFolders].find((one) => path.startsWith(`${one}/`));
  return path
    .slice(folder === undefined ? 0 : folder.length + 1)
    .replace(/(\.instructions)?\.\w+$/, "")
    .split("/")
    .map((part) => part.replace(/[^\w.-]+/g, "-").replace(/^[\W_]+/, "") || "rule")
    .join("/");
}
