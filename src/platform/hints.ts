import { join } from "node:path";
import { environment, invocation } from "./invocation.js";
import { isWindows, toPosix } from "./paths.js";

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

/** The value of `-C` that leads to a folder below the one that the command works in. */
export function folderFlagFor(path: string, typed = invocation().folderFlag): string | undefined {
  return path === "." ? typed : toPosix(join(typed ?? "", path));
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

/** Quotes any text as one word of a command that the user will paste into this system's shell. */
export function shellWord(word: string): string {
  // Git Bash sets MSYSTEM.
  return isWindows && !environment().MSYSTEM ? windowsWord(word) : posixWord(word);
}

/** Quotes any text as one word for `sh`. What is written to a file takes this, since it is the same on every system. */
export function posixWord(word: string): string {
  return /^[\w@%+=:,./-][\w@%+=:,./#-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/**
 * PowerShell and cmd.exe cannot be told apart from here, and only double quotes work in both. What PowerShell would
 * expand inside them is escaped its way, which in cmd.exe gives a wrong word but runs nothing.
 */
export function windowsWord(word: string): string {
  // PowerShell gives a meaning to a leading @ or #, to a comma, and to a word such as 1.10, which it takes for 1.1.
  if (/^[\w+=:./\\-][\w@+=:./\\#-]*$/.test(word) && !/^(\d*\.\d*0|-\w.*[.:].*)$/.test(word)) return word;
  const escaped = word
    .replace(/[`$\u201c-\u201e]/g, "`$&")
    .replaceAll('"', '""')
    // A program reads a backslash before the closing quote as an escape.
    .replace(/\\$/, "\\\\");
  return `"${escaped}"`;
}

function shellWords(words: readonly string[]): string {
  return words.map(shellWord).join(" ");
}
