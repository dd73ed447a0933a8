import type { Command } from "commander";

/** Allows the flags that every command has before the command, and a whole pasted `npx skills` line. */
export function commandFirst(given: readonly string[]): string[] {
  const words = given[0] === "npx" && /^skills(@|$)/.test(given[1] ?? "") ? given.slice(2) : given;
  let at = 0;
  while (["-g", "--global", "--json", "-C"].includes(words[at] ?? "")) at += words[at] === "-C" ? 2 : 1;
  return [...words.slice(at, at + 1), ...words.slice(0, at), ...words.slice(at + 1)];
}

export function findCommand(program: Command, word = ""): Command | undefined {
  return program.commands.find((command) => [command.name(), ...command.aliases()].includes(word));
}
