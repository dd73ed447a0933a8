import { Argument, Command, InvalidArgumentError } from "commander";

/** Starts a command whose help ends in examples. Each example is `[command line, what it does]`. */
export function defineCommand(
  name: string,
  summary: string,
  examples: readonly (readonly [string, string])[],
): Command {
  const width = Math.max(...examples.map(([line]) => line.length));
  const lines = examples.map(([line, purpose]) => `  skillpm ${line.padEnd(width)}  # ${purpose}`);
  return new Command(name).description(summary).addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}

/** An argument that names something in the project. Shell completion offers the values that exist. */
export class ProjectArgument extends Argument {
  readonly names: "package" | "generation";

  constructor(names: ProjectArgument["names"], usage: string, description: string) {
    super(usage, description);
    this.names = names;
  }
}

export function packagesArgument(usage: string, description: string): Argument {
  return new ProjectArgument("package", usage, description).argParser(commaList);
}

export function generationArgument(usage: string, description: string): Argument {
  return new ProjectArgument("generation", usage, description).argParser(wholeNumber);
}

export function withScopeFlags(command: Command): Command {
  return command
    .option("-g, --global", "work on your own skills instead of the project's")
    .option("-C <dir>", "run as if started in this folder")
    .option("--json", "print one JSON object");
}

export function withRecursiveFlag(command: Command): Command {
  return command.option("-r, --recursive", "work on every project in and below this folder");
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

/** For a change that can be made to either layer. */
export function withLayerFlags(command: Command): Command {
  return withChangeFlags(
    command.option("--personal", "work on your own layer of the project, and not on the team's files"),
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

/** Moves the command's name in front of any `-g`, `-C` or `--json`, and drops the `npx skills` of a pasted line. */
export function commandFirst(given: readonly string[]): string[] {
  const words = given[0] === "npx" && /^skills(@|$)/.test(given[1] ?? "") ? given.slice(2) : given;
  let at = 0;
  while (["-g", "--global", "--json", "-C"].includes(words[at] ?? "")) at += words[at] === "-C" ? 2 : 1;
  return [...words.slice(at, at + 1), ...words.slice(0, at), ...words.slice(at + 1)];
}

export function findCommand(program: Command, word = ""): Command | undefined {
  return program.commands.find((command) => [command.name(), ...command.aliases()].includes(word));
}
