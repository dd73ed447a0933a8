import { CommanderError } from "commander";
import { explain, hasCode, SkillpmError } from "../platform/errors.js";
import { skillpmVersion } from "../platform/version.js";
import { commandFirst } from "./arguments.js";
import { createProgram } from "./program.js";
import { fail } from "./run.js";

const program = createProgram(skillpmVersion);
const args = commandFirst(process.argv.slice(2));

// A reader that has gone away, such as `head`, must not stop a change halfway.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (hasCode(error, "EPIPE", "EIO")) return;
    if (stream === process.stdout) fail(explain(error), false);
    process.exitCode ||= 1;
  });
}

// Left alone, V8 lets a long command's heap grow to several times what it holds, and is no faster for it.
// Changing a flag makes V8 refuse precompiled code, so this waits until the parts have loaded.
setTimeout(() => {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  for (const flag of ["--semi-space-growth-factor=1", "--heap-growing-percent=30"]) setFlagsFromString(flag);
}, 250).unref();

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
