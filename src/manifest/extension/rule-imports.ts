import { posix } from "node:path";
import type { Contents } from "./contents.js";

/** Code, in which nothing is imported, or else `@` and a path. An unclosed fence runs to the end. */
const codeOrImport = /```[^]*?(?:```|$)|`[^`\n]*`|(?<=^|\s)@([\w./~-][^\s`]*)/g;

/** Gemini CLI follows imports this far, and Claude Code less far. */
const deepest = 5;

/** The paths that a file of instructions imports, as they are written. */
export function importsIn(text: string): string[] {
  return [...text.matchAll(codeOrImport)].flatMap((match) => match[1] ?? []);
}

/**
 * Replaces each import of one of the package's files with that file's text. A rule is placed away from those
 * files, and most agents follow no imports at all. `read` gives a file's text without its frontmatter.
 */
export async function withImports(
  text: string,
  path: string,
  { tree }: Pick<Contents, "tree">,
  read: (path: string) => Promise<string>,
): Promise<string> {
  const seen = new Set([path]);
  async function expand(whole: string, from: string, depth: number): Promise<string> {
    const parts: string[] = [];
    let done = 0;
    for (const { 0: token, 1: written, index } of whole.matchAll(codeOrImport)) {
      if (written === undefined) continue;
      const file = posix.join(posix.dirname(from), written);
      const isOwn = !written.startsWith("/") && tree.entries.has(file);
      if (!isOwn && !/^[./~]|\/\.\.\//.test(written)) continue;
      parts.push(whole.slice(done, index));
      done = index + token.length;
      // From the rule's new place this path would import one of the user's files, so it becomes plain code.
      if (!isOwn || seen.has(file) || depth === deepest) parts.push(`\`${token}\``);
      else {
        seen.add(file);
        parts.push((await expand(await read(file), file, depth + 1)).trim());
      }
    }
    return parts.join("") + whole.slice(done);
  }
  return expand(text, path, 0);
}
