import { type Command, CommanderError } from "commander";
import { hasCode, SkillpmError } from "../platform/errors.js";
import { commandFirst } from "./arguments.js";
import { fail } from "./run.js";

/** Runs this process's command line. */
export async function start(program: Command): Promise<void> {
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
    else if (error.exitCode !== 0) fail(usageError(error, program, args), args.includes("--json"));
  }
}

function usageError({ message }: CommanderError, program: Command, args: string[]): SkillpmError {
  const command = program.commands.find((one) => [one.name(), ...one.aliases()].includes(args[0] ?? ""));
  const hint = command
    ? `Usage: skillpm ${command.name()} ${command.usage()}. See \`skillpm ${command.name()} --help\`.`
    : "See `skillpm --help`.";
  return new SkillpmError("usage", message.replace(/^error: /, "").replace("\n", " "), hint);
}
