import { commaList, defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";
import { oneLine } from "../text.js";

export const init = () =>
  defineCommand("init", "make the current folder a project", [
    ["init", "for the agents that are detected"],
    ["init -a claude-code codex --vendor", "for these, with skill folders committed"],
  ])
    .option("-a, --agent <id...>", "the project's agents", commaList)
    .option("--copy", "give each agent a copy instead of a link")
    .option("--vendor", "the skill folders will be committed")
    .option("--no-vendor", "have git ignore the skill folders")
    .option("-y, --yes", "accepted; init never prompts")
    .action((flags: Flags & { agent?: string[]; copy?: boolean; vendor?: boolean }) =>
      run(
        flags,
        async (call) =>
          (await import("../../operations/init.js")).init({
            ...call,
            agents: flags.agent,
            copy: flags.copy,
            vendor: flags.vendor,
          }),
        ({ path, created, agents }) => [
          oneLine(`${created ? "Created" : "Found"} ${path} for ${agents.join(", ")}.`),
        ],
      ),
    );
