// How a rule is written for an agent that its author did not write it for.

import type { RuleFormat } from "../../manifest/extension/rule-scopes.js";
import type { Rule } from "../../manifest/extension/rules.js";
import { withFrontmatter } from "./translation.js";

const endings: Record<RuleFormat, string> = {
  claude: ".md",
  cursor: ".mdc",
  copilot: ".instructions.md",
  windsurf: ".md",
  kiro: ".md",
};

/** A folder for each package keeps links between its rules working. Two agents may not look into folders. */
export function ruleFileName(owner: string, { name }: Rule, format: RuleFormat): string {
  const path = `${owner}/${name}${endings[format]}`;
  return format === "windsurf" || format === "kiro" ? path.replaceAll("/", "-") : path;
}

/** Whether the format can say when this rule applies. */
export function canScope(format: RuleFormat, { when }: Rule): boolean {
  return format !== "claude" || when === "always" || when === "matching";
}

/** The rule's file in a format that can scope it. */
export function ruleText(rule: Rule, format: RuleFormat): string {
  const { when, description, globs, body, originals } = rule;
  const original = originals[format];
  if (original !== undefined) return original;
  const matching = <T>(value: T) => (when === "matching" ? value : undefined);
  const list = globs.flatMap(withoutBraces).join(",");
  switch (format) {
    case "claude":
      return withFrontmatter({ paths: matching(globs) }, body);
    case "copilot":
      return withFrontmatter({ description, applyTo: when === "always" ? "**" : matching(list) }, body);
    case "cursor": {
      // Cursor does not read this as YAML, and would take quotes for a part of the pattern.
      const line = withFrontmatter({ description }, "").slice("---\n".length, -"---\n".length);
      return `---\n${line}${matching(`globs: ${list}\n`) ?? ""}alwaysApply: ${when === "always"}\n---\n${body}`;
    }
    case "windsurf": {
      const trigger = { always: "always_on", matching: "glob", relevant: "model_decision", named: "manual" };
      return withFrontmatter({ trigger: trigger[when], description, globs: matching(list) }, body);
    }
    case "kiro": {
      const inclusion = { always: "always", matching: "fileMatch", relevant: "auto", named: "manual" }[when];
      const name = when === "relevant" ? rule.name.replaceAll("/", "-") : undefined;
      return withFrontmatter({ inclusion, name, description, fileMatchPattern: matching(globs) }, body);
    }
  }
}

/** A list with commas cannot hold `{a,b}`. A pattern with very many choices is left as it is. */
function withoutBraces(glob: string): string[] {
  let patterns = [""];
  for (const [at, part] of glob.split(/\{([^{},]*,[^{}]*)\}/).entries()) {
    const choices = at % 2 === 0 ? [part] : part.split(",");
    if (patterns.length * choices.length > 64 || glob.length > 1024) return [glob];
    patterns = patterns.flatMap((start) => choices.map((choice) => start + choice.trim()));
  }
  return patterns;
}

function filesOf({ globs }: Rule): string {
  return `files that match ${globs.map((glob) => `\`${glob}\``).join(" or ")}`;
}

/** Tells the model when to read a rule that the agent cannot load at the right time. */
export function pointerTo(rule: Rule, root: string): string {
  const occasion =
    rule.when === "matching"
      ? `before you work on ${filesOf(rule)}.`
      : `if the task concerns: ${rule.description}`;
  return `Read \`${root}/${rule.path}\` ${occasion}`;
}

/** A rule's text for a file that is always loaded, with its scope put in words. */
export function inWords(rule: Rule): string {
  const body = rule.body.trim();
  return rule.when === "matching"
    ? `This rule applies only to ${filesOf(rule)}:\n\n${body}\n\n(End of the rule for those files.)`
    : body;
}
