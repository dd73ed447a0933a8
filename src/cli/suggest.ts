import type { Command, Option } from "commander";
import { unattendedPowers } from "../manifest/vocabulary.js";
import { agentIds } from "../operations/agents.js";
import { generations } from "../operations/generations.js";
import { list } from "../operations/list.js";
import { withHome } from "../platform/paths.js";
import type { ScopeOptions } from "../types.js";
import { commandFirst, findCommand } from "./arguments.js";

/** What may stand in place of the last word, which is typed only in part. */
export async function suggest(program: Command, words: readonly string[]): Promise<string[]> {
  // Bash makes the = of `--flag=value` a word of its own.
  const typed = words.at(-1)?.replace(/^=$/, "") ?? "";
  const all = await candidates(
    program,
    commandFirst(words.slice(0, -1).filter((word) => word !== "=")),
    typed,
  );
  // A package's name comes from a repository, and a shell would put it on the command line unquoted.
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
  const [argument] = command.registeredArguments;
  if (["rollback", "generations"].includes(command.name()))
    return (await generations(scopeOf(before))).generations.map(({ number }) => String(number));
  return argument?.argChoices ?? (takesPackages(command) ? packageNames(before) : []);
}

function valuesOf(flag: Option, command: Command, before: string[]): string[] | Promise<string[]> {
  if (flag.long === "--agent") return agentIds;
  if (flag.long === "--allow") return [...unattendedPowers, "all", "signer-change"];
  if (flag.long === "--exclude" && takesPackages(command)) return packageNames(before);
  return flag.argChoices ?? [];
}

function takesPackages({ registeredArguments: [first] }: Command): boolean {
  return /(installed|pinned) package/.test(first?.description ?? "");
}

async function packageNames(before: string[]): Promise<string[]> {
  return (await list(scopeOf(before))).packages.map(({ name }) => name);
}

/** The shell gives the words as they were typed, with their quotes. */
function scopeOf(before: string[]): ScopeOptions {
  const typed = before.includes("-C") ? before[before.indexOf("-C") + 1] : undefined;
  return {
    cwd: typed && withHome(typed).replace(/\\(.)|["']/g, "$1"),
    global: before.includes("-g") || before.includes("--global"),
  };
}
