import { type Command, CommanderError } from "commander";
import { explain, hasCode, SkillpmError } from "../platform/errors.js";
import { withInvocation } from "../platform/invocation.js";
import { skillpmVersion } from "../platform/version.js";
import { commandFirst, findCommand } from "./define.js";
import { createProgram } from "./program.js";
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
export async function runProcess(): Promise<void> {
  const { env, stdin, stdout, stderr } = process;
  const streams = { stdin, stdout, stderr, listenForCancel: cancelOnSignals };
  for (const stream of [stdout, stderr]) {
    stream.on("error", (error) => {
      // A reader that has gone away, such as `head`, must not stop a change halfway.
      if (hasCode(error, "EPIPE", "EIO")) return;
      if (stream === stdout) withTerminal(streams, () => fail(explain(error), false));
      process.exitCode ||= 1;
    });
  }
  const exitCode = await main(process.argv.slice(2), { env, ...streams });
  if (exitCode !== 0) process.exitCode = exitCode;
}

/** The first Ctrl-C undoes the change. A second one ends the process, and leaves the journal to recovery. */
function cancelOnSignals(): AbortSignal {
  const controller = new AbortController();
  let cancelledAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      cancelledAt ??= Date.now();
      // Wrappers such as npm pass on a signal that the terminal has already sent, so a quick repeat is ignored.
      if (Date.now() - cancelledAt > 500) process.exit(3);
      controller.abort();
    });
  }
  return controller.signal;
}
