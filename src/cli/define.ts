import { Command, InvalidArgumentError } from "commander";

/** A command with the flags that all have. Examples are `[command line, what it does]`. */
export function defineCommand(
  name: string,
  summary: string,
  examples: readonly (readonly [string, string])[],
): Command {
  const width = Math.max(...examples.map(([line]) => line.length));
  const lines = examples.map(([line, purpose]) => `  skillpm ${line.padEnd(width)}  # ${purpose}`);
  return new Command(name).description(summary).addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}

export function withScopeFlags(command: Command): Command {
  return command
    .option("-g, --global", "work on your own skills instead of the project's")
    .option("-C <dir>", "run as if started in this folder")
    .option("--json", "print one JSON object");
}

export function withTrustFlags(command: Command): Command {
  return command
    .option("--trust", "let skillpm run the project's commands and follow its outside links, this once")
    .option("-y, --yes", "never prompt; grants no trust or approval, and makes no choice");
}

export function withPolicyFlag(command: Command): Command {
  return command.option("--policy <file>", "a policy that must hold besides the project's own");
}

export function withCommitFlags(command: Command): Command {
  return withTrustFlags(
    withPolicyFlag(command)
      .option("--offline", "use only what is on this machine")
      .option("--files-only", "check no requirements, and run no consumers or servers"),
  );
}

export function withChangeFlags(command: Command): Command {
  return withCommitFlags(
    command
      .option("--dry-run", "show the plan and change nothing")
      .option("--prepare", "stage and validate, then wait for `commit` or `abort`")
      .option("--force", "move your own files that are in the way to .skillpm/saved/")
      .option(
        "--allow <power...>",
        "approve hooks, mcp, inline-shell or all, for exactly these bytes; or a signer-change",
        commaList,
      ),
  );
}

/** Lists are separated by spaces or commas, and a flag may be repeated. */
export function commaList(value: string, previous: readonly string[] = []): string[] {
  const items = value
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
  if (items.length === 0) throw new InvalidArgumentError("It is empty.");
  return [...previous, ...items];
}

export function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(value);
}
