import type { PackagePreview } from "../../manifest/public-types.js";
import type { Power } from "../../manifest/vocabulary.js";
import type { InfoResult } from "../../operations/info.js";
import { groupBy } from "../../platform/collections.js";
import { firstFew } from "../../platform/errors.js";
import { defineCommand, ProjectArgument, withPolicyFlag } from "../define.js";
import { describeMarks, describeSignature, negotiated, sourceOf, vouchedFields } from "../render.js";
import { type Flags, run } from "../run.js";
import { commandText, counted, type Field, fieldTable, plain, shortened } from "../text.js";

interface InfoFlags extends Flags {
  skill?: string;
  extension?: string;
  body?: boolean;
}

const charactersInToken = 4;
const entryNotes = {
  inherited: "",
  amended: " (skillpm.json amends its entry)",
  replaced: " (skillpm.json replaces its entry)",
};

export const info = () =>
  withPolicyFlag(
    defineCommand("info", "show one package, installed or not: its source, powers, signer and places", [
      ["info pdf", "--json adds every file's hash"],
      ["info anthropics/skills@pdf", "before you install it"],
      ["info anthropics/skills@pdf --body", "read its text"],
    ]),
  )
    .addArgument(
      new ProjectArgument(
        "package",
        "<name>",
        "an installed package, a component of one, or <source>@<name>",
      ),
    )
    .option("-s, --skill <name>", "after a source: select a skill by name or path")
    .option("-e, --extension <name>", "after a source: select an extension by name or path")
    .option("--body", "print its text instead")
    .option("--offline", "use only what is on this machine")
    .action((name: string, { skill, extension, body, ...flags }: InfoFlags) =>
      run(
        flags,
        async (call) =>
          (await import("../../operations/info.js")).info({ ...call, name, skill, extension, body }),
        (result) => (result.body === undefined ? render(result) : renderBody(result.body)),
      ),
    );

function renderBody(body: string): string[] {
  if (body === "") return ["It has no text for a model to read."];
  return [plain(body.replaceAll("\r\n", "\n").replace(/\n$/, ""))];
}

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
    preview,
    preset,
  } = result;
  const presets =
    !preset || preset.entry === "replaced" || result.personal ? [] : [...preset.via, preset.name];
  const fields: Field[] = [
    [
      "component",
      result.component && `${result.component.replace(":", " ")}, which belongs to the extension ${name}`,
    ],
    ["name", name],
    ["kind", result.kind],
    ["whose", describeMarks(result)],
    ["preset", preset ? preset.name + entryNotes[preset.entry] : null],
    ["description", description && shortened(description, 2000)],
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
      ...[...(result.requested ? [[...presets, name]] : []), ...result.chains].map((chain) =>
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
  ];
  if (preview) return renderPreview(fields, result, preview);
  return fieldTable([
    ...fields,
    ["listed", result.onDemand ? "on demand: it is not in the list that the model is always sent" : null],
    ["files", String(files.length)],
    ["paths", ...paths],
    [
      "on disk",
      ...(differences.length === 0
        ? [result.enabled ? "as pinned" : result.proposed ? "not until it is approved" : "disabled"]
        : differences),
    ],
  ]);
}

/** Somebody who is deciding wants to be told that there are no powers or requirements. */
function renderPreview(fields: readonly Field[], { files }: InfoResult, preview: PackagePreview): string[] {
  const { license, contextCost, forbidden, installed, install } = preview;
  const size = (count: number) =>
    `${counted(count, "character")} (about ${counted(Math.ceil(count / charactersInToken), "token")})`;
  const table = fieldTable([
    ...fields.map(
      (field): Field =>
        field.length === 1 && ["requires", "powers"].includes(field[0]) ? [field[0], "none"] : field,
    ),
    ["licence", shortened(license ?? "none found", 200)],
    [
      "context",
      `${size(contextCost.always)} in every conversation`,
      `${size(contextCost.whenUsed)} when used`,
    ],
    [
      "files",
      ...firstFew(
        files.map(({ path }) => path),
        20,
        "; --json lists them all",
      ),
    ],
    ["forbidden", forbidden],
  ]);
  if (forbidden) return table;
  // A table would collapse the spaces in a quoted word.
  return [
    ...table,
    "",
    installed ? "It is installed. The line for it is:" : "To install it, run:",
    `  ${commandText(install)}`,
  ];
}

function describePower(power: Power, { uses, unapproved, preview }: InfoResult): string[] {
  const label = unapproved.includes(power)
    ? `${power} (${preview ? "needs approval" : "not approved"})`
    : power;
  const details = uses.filter((use) => use.power === power).map(({ detail }) => detail);
  if (details.length === 0) return [label];
  return power === "scripts"
    ? [`${label}: ${counted(details.length, "file")}`]
    : details.map((detail) => commandText(`${label}: ${detail}`));
}
