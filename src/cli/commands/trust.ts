import { defineCommand } from "../define.js";
import { type Flags, run } from "../run.js";
import { commandText } from "../text.js";

export const trust = () =>
  defineCommand(
    "trust",
    "let skillpm run this project's consumers, providers and MCP servers, and follow its outside links",
    [
      ["status", "see what the project asks for"],
      ["trust", "allow exactly that, on this machine"],
    ],
  )
    .option("--revoke", "take the trust back")
    .option("-y, --yes", "accepted; trust never prompts")
    .action((flags: Flags & { revoke?: boolean }) =>
      run(
        flags,
        async (call) => (await import("../../operations/trust.js")).trust({ ...call, revoke: flags.revoke }),
        ({ trusted }) => {
          if (flags.revoke) return ["This project is no longer trusted."];
          if (trusted.length === 0) return ["This project asks for nothing that needs trust."];
          return ["This project is now trusted to:", ...trusted.map((need) => `  ${commandText(need)}`)];
        },
      ),
    );
