import { defineCommand, wholeNumber, withTrustFlags } from "../define.js";
import { type Flags, run } from "../run.js";
import { counted } from "../text.js";

export const gc = () =>
  withTrustFlags(
    defineCommand("gc", "delete old generations; every change keeps the last 10 by itself", [
      ["gc --keep 2", "keep only the newest two"],
    ])
      .option(
        "--keep <n>",
        "how many to keep, besides active, prepared and leased ones (default: 10)",
        wholeNumber,
      )
      .option("--dry-run", "show what would go"),
  ).action((flags: Flags & { keep?: number }) =>
    run(
      flags,
      async (call) => (await import("../../operations/gc.js")).gc({ ...call, keep: flags.keep }),
      ({ removed, freedBytes }) => [
        `${flags.dryRun ? "Would delete" : "Deleted"} ${counted(removed.length, "generation")} (${Math.ceil(freedBytes / 1024)} KiB).`,
      ],
    ),
  );
