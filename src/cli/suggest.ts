import type { Command, Option } from "commander";
import { unattendedPowers } from "../manifest/vocabulary.js";
import { agentIds } from "../operations/agents.js";
import { generations } from "../operations/generations.js";
import { list } from "../operations/list.js";
import { withHome } from "../platform/paths.js";
import type { ScopeOptions } from "../types.js";
import { commandFirst, findCommand, ProjectArgument } from "./define.js";

/** Returns the completions of the last word, which the user has typed only in part. */
export async function suggest(program: Command, words: readonly string[]): Promise<string[]> {
  // Bash makes the = of `--flag=value` a word of its own.
  const typed = words.at(-1)?.replace(/^=$/, "") ?? "";
  const all = await candidates(
    program,
    commandFirst(words.slice(0, -1).filter((word) => word !== "=")),
    typed,
  );
  // A shell inserts a completion without quotes, so a package's name with special characters could run a command.
  return all.filter((word) => word.startsWith(typed) && /^[\p{L}\p{N}_.-]+$/u.test(word));
}

async function candidates(program: Command, [name, ...before]: string[], typed: string): Promise<string[]> {
  const command = findCommand(program, name);
  const flags = (command ?? program).createHelp().visibleOptions(command ?? program);
  if (typed.startsWith("-")) return flags.map(({ long, short }) => long ?? String(short));
  if (!command) return before.length === 0 && name === "-C" ? [] : program.commands.map((one) => one.name());
  const at = before.findLastIndex((word) => word.startsWith("-"));
  const flag = flags.find(({ long, short }) => at >= 0 && [long, short].includes(before[at]));
  if (flag?.required && (flag.variadic || at === before.length - 1)) return valuesOf(flag, command, before);
  if (namedBy(command) === "package") return packageNames(before);
  if (namedBy(command) === "generation")
    return (await generations(scopeOf(before))).generations.map(({ number }) => String(number));
  return command.registeredArguments[0]?.argChoices ?? [];
}

function valuesOf(flag: Option, command: Command, before: string[]): string[] | Promise<string[]> {
  if (flag.long === "--agent") return agentIds;
  if (flag.long === "--allow") return [...unattendedPowers, "all", "signer-change"];
  if (flag.long === "--exclude" && namedBy(command) === "package") return packageNames(before);
  return flag.argChoices ?? [];
}

function namedBy({ registeredArguments: [first] }: Command): ProjectArgument["names"] | undefined {
  return first instanceof ProjectArgument ? first.names : undefined;
}

async function packageNames(before: string[]): Promise<string[]> {
  return (await list(scopeOf(before))).packages.map(({ name }) => name);
}

/** Finds `-g` and `-C` among the words. The shell passes them as typed, so quotes and `~` are still there. */
function scopeOf(before: string[]): ScopeOptions {
  const typed = before.includes("-C") ? before[before.indexOf("-C") + 1] : undefined;
  return {
    cwd: typed && withHome(typed).replace(/\\(.)|["']/g, "$1"),
    global: before.includes("-g") || before.includes("--global"),
  };
}
