#!/usr/bin/env node
import { CommanderError } from "commander";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { skillpmVersion } from "../platform/version.js";
import { createProgram } from "./program.js";
import { fail } from "./run.js";

const program = createProgram(skillpmVersion);
const args = commandFirst(process.argv.slice(2));

// A reader that has gone away, such as `head`, must not stop a change halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (!hasCode(error, "EPIPE", "EIO")) process.exitCode ||= 1;
  });
}

try {
  await program.parseAsync(args.length === 0 ? ["--help"] : args, { from: "user" });
} catch (error) {
  if (!(error instanceof CommanderError)) fail(error, args.includes("--json"));
  else if (error.exitCode !== 0) fail(usageError(error), args.includes("--json"));
}

/** Allows the flags that every command has before the command, and a whole pasted `npx skills` line. */
function commandFirst(given: string[]): string[] {
  const words = given[0] === "npx" && /^skills(@|$)/.test(given[1] ?? "") ? given.slice(2) : given;
  let at = 0;
  while (["-g", "--global", "--json", "-C"].includes(words[at] ?? "")) at += words[at] === "-C" ? 2 : 1;
  return [...words.slice(at, at + 1), ...words.slice(0, at), ...words.slice(at + 1)];
}

function usageError({ message }: CommanderError): SkillpmError {
  const command = program.commands.find((one) => [one.name(), ...one.aliases()].includes(args[0] ?? ""));
  const hint = command
    ? `Usage: skillpm ${command.name()} ${command.usage()}. See \`skillpm ${command.name()} --help\`.`
    : "See `skillpm --help`.";
  return new SkillpmError("usage", message.replace(/^error: /, "").replace("\n", " "), hint);
}
