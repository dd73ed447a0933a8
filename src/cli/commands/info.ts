import type { InfoResult } from "../../operations/info.js";
import { defineCommand } from "../define.js";
import { sourceOf } from "../render.js";
import { type Flags, run } from "../run.js";
import { table } from "../text.js";

export const info = defineCommand("info", "show one package: its source, pin and places", [
  ["info pdf", "--json adds every file's hash"],
])
  .argument("<name>", "an installed package")
  .action((name: string, flags: Flags) =>
    run(flags, async (call) => (await import("../../operations/info.js")).info({ ...call, name }), render),
  );

function render(result: InfoResult): string[] {
  const { name, description, version, source, provenance, digest, files, paths, differences } = result;
  const fields: [string, ...(string | null)[]][] = [
    ["name", name],
    ["description", description],
    ["version", version],
    ["requested", sourceOf(result)],
    ["source", `${source.url} (${source.path})`],
    ["commit", provenance.commit],
    ["integrity", provenance.integrity],
    ["digest", digest],
    [
      "why",
      ...[...(result.requested ? [[name]] : []), ...result.chains].map((chain) =>
        ["skillpm.json", ...chain].join(" > "),
      ),
    ],
    ["needs", ...Object.entries(result.dependencies).map(([other, from]) => `${other} (${from})`)],
    ["files", String(files.length)],
    ["paths", ...paths],
    ["on disk", ...(differences.length === 0 ? [result.enabled ? "as pinned" : "disabled"] : differences)],
  ];
  return table(
    fields.flatMap(([label, ...values]) =>
      values.flatMap((value, index) => (value === null ? [] : [[index === 0 ? label : "", value]])),
    ),
  );
}
