import { defineCommand } from "../define.js";
import { renderPacked } from "../render.js";
import { type Flags, run } from "../run.js";
import { oneLine } from "../text.js";

export const pack = () =>
  defineCommand("pack", "write a package as a reproducible npm tarball", [
    ["pack --dry-run", "see which files are shipped"],
    ["pack skills/notes --out dist", "write dist/notes-<version>.tgz"],
  ])
    .argument("[path]", "the package's folder")
    .option("--out <dir>", "the folder for the tarball (default: the current one)")
    .option("--allow-tokens", "ship what looks like an access token, such as a made-up one")
    .option("--dry-run", "check and list the files, and write nothing")
    .action((path: string | undefined, flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/pack.js")).pack({ ...call, path }),
        (result) => [
          ...renderPacked(result),
          oneLine(`${flags.dryRun ? "Would write" : "Wrote"} ${result.path}`),
        ],
      ),
    );
