import { commaList, defineCommand, withChangeFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";
import { oneLine } from "../text.js";

export const init = () =>
  withChangeFlags(
    defineCommand("init", "make the current folder a project", [
      ["init", "for the agents that are detected"],
      ["init -a claude-code codex --vendor", "for these, with skill folders committed"],
      ["init --extends acme/standards", "install what your company's preset gives"],
    ])
      .option("-a, --agent <id...>", "the project's agents", commaList)
      .option("--copy", "give each agent a copy instead of a link")
      .option("--vendor", "the skill folders will be committed")
      .option("--no-vendor", "have git ignore the skill folders")
      .option("--extends <source...>", "extend these presets, and install; the flags below are for that"),
  ).action((flags: Flags & { agent?: string[]; copy?: boolean; vendor?: boolean; extends?: string[] }) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/init.js")).init({
          ...call,
          agents: flags.agent,
          copy: flags.copy,
          vendor: flags.vendor,
          extends: flags.extends,
        }),
      ({ path, created, agents, change, warnings }) => {
        const made = oneLine(`${created ? "Created" : "Found"} ${path} for ${agents.join(", ")}.`);
        if (!change) return [made];
        return [
          ...(created && change.outcome === "committed" ? [made] : []),
          ...renderChange({ ...change, warnings }),
        ];
      },
    ),
  );
