import { importTools } from "../../manifest/vocabulary.js";
import { commaList, defineCommand, withChangeFlags } from "../define.js";
import { renderChange } from "../render.js";
import { type Flags, run } from "../run.js";

export const importCommand = () =>
  withChangeFlags(
    defineCommand("import", "take over what another tool has installed, at the content that you have now", [
      ["import", "the project's; `skillpm rollback` undoes it"],
      ["import --from claude-code", "only the plugins that Claude Code's settings enable"],
      ["import -g", "your own"],
    ])
      .option("--from <tool...>", `read only these tools' records: ${importTools.join(", ")}`, commaList)
      .option("--exclude <name...>", "leave these to the other tool", commaList)
      .option("-a, --agent <id...>", "add agents to the project", commaList),
  ).action((flags: Flags & { from?: string[]; exclude?: string[]; agent?: string[] }) =>
    run(
      flags,
      async (call) =>
        (await import("../../operations/import.js")).importSkills({
          ...call,
          from: flags.from,
          exclude: flags.exclude,
          agents: flags.agent,
        }),
      renderChange,
    ),
  );
