import type { PublishResult } from "../../operations/publish.js";
import { defineCommand } from "../define.js";
import { renderPacked } from "../render.js";
import { type Flags, run } from "../run.js";
import { oneLine } from "../text.js";

export const publish = () =>
  defineCommand("publish", "upload a package to an npm registry, at most once", [
    ["publish --dry-run", "see what would go where"],
    ["publish", "upload it; after exit 3, run it again"],
    ["publish skills/notes --tag next", "a prerelease"],
  ])
    .argument("[path]", "the package's folder")
    .option("--registry <url>", "the registry (default: that of publishConfig or .npmrc)")
    .option("--tag <name>", "the dist-tag to set (default: latest)")
    .option("--access <public|restricted>", "who may read a scoped package (default: the registry's choice)")
    .option("--allow-tokens", "ship what looks like an access token, such as a made-up one")
    .option("--dry-run", "check, and ask the registry, but send nothing")
    .option("-y, --yes", "accepted; publish never prompts")
    .action((path: string | undefined, flags: Flags) =>
      run(
        flags,
        async (call) => (await import("../../operations/publish.js")).publish({ ...call, path }),
        (result) => [...renderPacked(result), oneLine(verdictOf(result))],
      ),
    );

function verdictOf({ outcome, registry, tag }: PublishResult): string {
  if (outcome === "already-published") return `${registry} has these files already, under this version.`;
  return `${outcome === "dry-run" ? "Would publish" : "Published"} it to ${registry} as ${tag}.`;
}
