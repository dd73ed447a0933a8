import { quotedCommand } from "../../platform/hints.js";
import { defineCommand, packagesArgument } from "../define.js";
import { renderPowers } from "../render.js";
import type { Flags } from "../run.js";
import { run } from "../run.js";

export const approve = () =>
  defineCommand("approve", "approve a pinned package's hooks, MCP servers and inline shell", [
    ["approve review --dry-run", "read what it would run"],
    ["approve review", "for exactly the pinned bytes; commit skillpm.json"],
  ])
    .addArgument(packagesArgument("<name...>", "pinned packages"))
    .option("--dry-run", "show what would be approved")
    .option("--offline", "use only what is on this machine")
    .option("-y, --yes", "accepted; approve never prompts")
    .action((names: string[], flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/approve.js")).approve({ ...call, names }),
        ({ outcome, powers }) => {
          if (powers.length === 0 && outcome !== "committed") return ["Nothing there needs an approval."];
          const verdict = {
            approved: `Approved. If it is not active yet, run ${quotedCommand`install`}.`,
            committed: "Approved, and in place. Commit all that has changed.",
            unchanged: "That is approved already.",
          }[String(outcome)];
          return [...renderPowers(powers), verdict ?? "Dry run: nothing was approved."];
        },
      ),
    );
