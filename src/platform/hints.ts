import { invocation } from "./invocation.js";

type Word = string | number | readonly string[];

/**
 * A skillpm command for a hint, which works when it is pasted: it repeats the `-g` or `-C` of the line that
 * caused it. It is a template tag. The written text stays as it is, and each value is quoted for the shell, as
 * one word or, for a list, as several.
 */
export function commandLine(written: TemplateStringsArray, ...values: Word[]): string {
  const line = String.raw({ raw: written }, ...values.map((value) => shellWords([value].flat().map(String))));
  const [name, ...rest] = line.trimEnd().split(" ");
  const { global, folderFlag } = invocation();
  const scopeFlags = [...(global ? ["-g"] : []), ...(folderFlag === undefined ? [] : ["-C", folderFlag])];
  return ["skillpm", name, ...scopeFlags.map(shellWord), ...rest].join(" ");
}

/** The same as `commandLine`, in backticks, for use inside a sentence. */
export function quotedCommand(written: TemplateStringsArray, ...values: Word[]): string {
  return `\`${commandLine(written, ...values)}\``;
}

/** The command that leaves these components out: the one that was typed, if it can, and otherwise `disable`. */
export function lineWithout(components: readonly string[]): string {
  const { args = [] } = invocation();
  const takesExclude =
    /^(install|add|i|update)$/.test(args[0] ?? "") && !args.includes("--frozen") && !args.includes("--");
  return takesExclude
    ? `skillpm ${shellWords([...args, "--exclude", ...components])}`
    : commandLine`disable ${components}`;
}

/** Quotes any text as one word of a shell command. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-][\w@%+=:,./#-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function shellWords(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}
