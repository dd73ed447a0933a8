import { CommanderError } from "commander";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { skillpmVersion } from "../platform/version.js";
import { commandFirst } from "./arguments.js";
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

program.parseAsync(args.length === 0 ? ["--help"] : args, { from: "user" }).catch((error: unknown) => {
  if (!(error instanceof CommanderError)) fail(error, args.includes("--json"));
  else if (error.exitCode !== 0) fail(usageError(error), args.includes("--json"));
});

function usageError({ message }: CommanderError): SkillpmError {
  const command = program.commands.find((one) => [one.name(), ...one.aliases()].includes(args[0] ?? ""));
  const hint = command
    ? `Usage: skillpm ${command.name()} ${command.usage()}. See \`skillpm ${command.name()} --help\`.`
    : "See `skillpm --help`.";
  return new SkillpmError("usage", message.replace(/^error: /, "").replace("\n", " "), hint);
}
