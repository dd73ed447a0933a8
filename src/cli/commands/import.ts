import { commaList, defineCommand, withChangeFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const importCommand = () =>
  withChangeFlags(
    defineCommand("import", "take over the skills in a skills-lock.json, at the content that it records", [
      ["import", "the project's; `skillpm rollback` undoes it"],
      ["import -g", "your own"],
    ])
      .option("--exclude <name...>", "leave these to the other tool", commaList)
      .option("-a, --agent <id...>", "add agents to the project", commaList),
  ).action((flags: Flags & { exclude?: string[]; agent?: string[] }) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/import.js")).importSkills({
          ...call,
          exclude: flags.exclude,
          agents: flags.agent,
        }),
      renderChange,
    ),
  );
