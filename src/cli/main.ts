import { type Command, CommanderError } from "commander";
import { SkillpmError } from "../platform/errors.js";
import { withInvocation } from "../platform/invocation.js";
import { skillpmVersion } from "../platform/version.js";
import { commandFirst, findCommand } from "./define.js";
import { supervise } from "./process.js";
import { createProgram } from "./program.js";
import { isSuggesting } from "./route/plain-call.js";
import { fail } from "./run.js";
import { type Streams, terminal, withTerminal } from "./terminal.js";

export interface Surroundings extends Streams {
  env: NodeJS.ProcessEnv;
  /** The folder to start in. The default is the process's own. */
  cwd?: string;
}

/** Runs one command line and returns its exit code. It leaves the process alone, so runs can overlap. */
export function main(args: readonly string[], { env, cwd, ...streams }: Surroundings): Promise<number> {
  const words = commandFirst(args);
  return withInvocation({ env, cwd, args: words }, () =>
    withTerminal(streams, async () => {
      await parseAndRun(words);
      return terminal().exitCode;
    }),
  );
}

async function parseAndRun(args: string[]): Promise<void> {
  const program = createProgram(skillpmVersion);
  try {
    await program.parseAsync(args.length === 0 ? ["--help"] : args, { from: "user" });
  } catch (error) {
    if (isSuggesting(args)) return;
    if (!(error instanceof CommanderError)) fail(error, args.includes("--json"));
    else if (error.exitCode !== 0)
      fail(usageError(error, findCommand(program, args[0])), args.includes("--json"));
  }
}

function usageError({ message }: CommanderError, command: Command | undefined): SkillpmError {
  const hint = command
    ? `Usage: skillpm ${command.name()} ${command.usage()}. See \`skillpm ${command.name()} --help\`.`
    : "See `skillpm --help`.";
  return new SkillpmError("usage", message.replace(/^error: /, "").replace("\n", " "), hint);
}

/** Runs `main` with this process's arguments, streams and signals, and sets its exit code. */
export function runProcess(): Promise<void> {
  const args = process.argv.slice(2);
  return supervise((streams) => main(args, { env: process.env, ...streams }), {
    json: args.includes("--json"),
    onlyReports: () => onlyReports(commandFirst(args)),
    isSilent: isSuggesting(commandFirst(args)),
  });
}

const reportingCommands =
  "audit capabilities completions context diff generations info list outdated route sbom search status validate";

function onlyReports(words: readonly string[]): boolean {
  const name = findCommand(createProgram(skillpmVersion), words[0])?.name();
  return (
    name === undefined ||
    reportingCommands.split(" ").includes(name) ||
    words.some((word) => ["--dry-run", "--list", "-l", "--help", "-h"].includes(word))
  );
}
