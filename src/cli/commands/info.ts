import type { Power } from "../../manifest/vocabulary.js";
import type { InfoResult } from "../../operations/info.js";
import { groupBy } from "../../platform/collections.js";
import { firstFew } from "../../platform/errors.js";
import { defineCommand, ProjectArgument, withPolicyFlag } from "../define.js";
import { describeMarks, describeSignature, negotiated, sourceOf, vouchedFields } from "../render.js";
import { type Flags, run } from "../run.js";
import { commandText, counted, type Field, fieldTable } from "../text.js";

export const info = () =>
  withPolicyFlag(
    defineCommand("info", "show one package: its source, pin, signer and places", [
      ["info pdf", "--json adds every file's hash"],
    ]),
  )
    .addArgument(new ProjectArgument("package", "<name>", "an installed package, or a component of one"))
    .action((name: string, flags: Flags) =>
      run(flags, async (call) => (await import("../../operations/info.js")).info({ ...call, name }), render),
    );

function render(result: InfoResult): string[] {
  const {
    name,
    description,
    version,
    source,
    provenance,
    digest,
    files,
    paths,
    differences,
    signature,
    record,
  } = result;
  const fields: Field[] = [
    [
      "component",
      result.component && `${result.component.replace(":", " ")}, which belongs to the extension ${name}`,
    ],
    ["name", name],
    ["kind", result.kind],
    ["whose", describeMarks(result)],
    ["description", description],
    ["version", version],
    ["requested", sourceOf(result)],
    ["source", `${source.url} (${source.path})`],
    ["commit", provenance.commit],
    ["integrity", provenance.integrity],
    ["digest", result.link ? `${digest} (a live link: as it is now, and not pinned)` : digest],
    ["patched by", result.patch?.file ?? null],
    ["patched files", ...firstFew(result.patch?.paths ?? [], 10)],
    ["patched digest", result.patch?.digest ?? null],
    [
      "signature",
      describeSignature(signature) + (result.patch && signature.signer ? " (of the published files)" : ""),
    ],
    ...vouchedFields(result.vouched, signature.status === "verified"),
    ["recorded", record && `generation ${record.generation}, by ${record.command} at ${record.time}`],
    ["approved", record?.approved.join(", ") || null],
    ["negotiated", ...negotiated(record?.capabilities ?? {})],
    [
      "why",
      ...[...(result.requested ? [[name]] : []), ...result.chains].map((chain) =>
        [result.personal ? "skillpm.local.json" : "skillpm.json", ...chain].join(" > "),
      ),
    ],
    ["needs", ...Object.entries(result.dependencies).map(([other, from]) => `${other} (${from})`)],
    [
      "requires",
      ...Object.entries(result.requires).flatMap(([kind, names]) =>
        names.length > 0 ? `${kind}: ${names.join(", ")}` : [],
      ),
    ],
    ["powers", ...result.powers.flatMap((power) => describePower(power, result))],
    [
      "components",
      ...[...groupBy(result.components, ({ kind }) => kind)].map(
        ([kind, all]) => `${kind}: ${all.map((one) => one.name).join(", ")}`,
      ),
    ],
    ["placement", result.placement ?? null],
    ["left out", result.excluded?.join(", ") ?? null],
    ["not placed", ...result.notPlaced],
    ["files", String(files.length)],
    ["paths", ...paths],
    ["on disk", ...(differences.length === 0 ? [result.enabled ? "as pinned" : "disabled"] : differences)],
  ];
  return fieldTable(fields);
}

function describePower(power: Power, { uses, unapproved }: InfoResult): string[] {
  const label = unapproved.includes(power) ? `${power} (not approved)` : power;
  const details = uses.filter((use) => use.power === power).map(({ detail }) => detail);
  if (details.length === 0) return [label];
  return power === "scripts"
    ? [`${label}: ${counted(details.length, "file")}`]
    : details.map((detail) => commandText(`${label}: ${detail}`));
}
