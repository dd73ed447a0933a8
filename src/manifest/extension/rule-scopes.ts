// Each agent has its own frontmatter to say when a rule applies. This reads them all into one form.

import { textOf } from "../skill-file.js";

/** Qwen Code shares Claude Code's format. */
export type RuleFormat = "claude" | "cursor" | "copilot" | "windsurf" | "kiro";

export interface RuleScope {
  /** A rule is `relevant` when the model judges so from its description, and `named` when the user asks. */
  when: "always" | "matching" | "relevant" | "named";
  /** The files that a `matching` rule is for, from the project's root. */
  globs: string[];
}

type Fields = Record<string, unknown>;

export function formatOf(path: string, fields: Fields): RuleFormat {
  if (path.endsWith(".instructions.md") || "applyTo" in fields) return "copilot";
  if (path.endsWith(".mdc")) return "cursor";
  if ("paths" in fields) return "claude";
  if ("trigger" in fields) return "windsurf";
  if ("inclusion" in fields) return "kiro";
  return "globs" in fields || "alwaysApply" in fields ? "cursor" : "claude";
}

export function scopeOf(format: RuleFormat, fields: Fields): RuleScope {
  const unless = (isAlways: boolean, written: unknown, otherwise: RuleScope["when"]): RuleScope => {
    const globs = isAlways ? ["**"] : globsIn(written);
    if (globs.some((glob) => glob === "**" || glob === "**/*")) return { when: "always", globs: [] };
    return { when: globs.length > 0 ? "matching" : otherwise, globs };
  };
  const onRequest = textOf(fields.description) ? "relevant" : "named";
  const mode = textOf(fields.trigger ?? fields.inclusion);
  const byMode = mode === "manual" ? "named" : onRequest;
  switch (format) {
    case "claude":
      return unless(false, fields.paths, "always");
    case "cursor":
      return unless(textOf(fields.alwaysApply) === "true", fields.globs, onRequest);
    case "copilot":
      return unless(false, fields.applyTo, onRequest);
    case "windsurf":
      return unless(mode === "always_on", mode === "glob" ? fields.globs : [], byMode);
    case "kiro":
      return unless(mode === "always", mode === "fileMatch" ? fields.fileMatchPattern : [], byMode);
  }
}

/**
 * Takes a list, or text with commas. Cursor's frontmatter is often not YAML, and then the text still has its
 * quotes and brackets. A bare `*.ts` means any folder to some agents and the root to others, so it is spelt out.
 */
function globsIn(written: unknown): string[] {
  const globs = [written]
    .flat()
    .flatMap(
      (one) =>
        textOf(one)
          ?.replace(/^\[(.*)\]$/s, "$1")
          .match(/(?:\{[^{}]*\}|[^,])+/g) ?? [],
    )
    .map((glob) => glob.replace(/\s+/g, " ").replace(/^ ?["']?|["']? ?$/g, ""))
    .filter((glob) => glob !== "")
    .map((glob) => (/^\*(?!\*$)[^/]*$/.test(glob) ? `**/${glob}` : glob));
  return [...new Set(globs)];
}
