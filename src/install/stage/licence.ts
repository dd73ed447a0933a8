import { join } from "node:path";
import { pluginFormats } from "../../manifest/extension/formats.js";
import { isRecord, parseJson } from "../../manifest/json.js";
import { limits } from "../../manifest/limits.js";
import { textOf } from "../../manifest/skill-file.js";
import { hasCode } from "../../platform/errors.js";
import { readBytes } from "../../platform/files.js";
import { readHead } from "../../platform/tree.js";
import type { Source } from "../sources/source.js";
import type { StagedPackage } from "./stage.js";

const licenceFile = /^(licen[cs]e|copying)([.-][\w.-]+)?$/i;
const headBytes = 1024;

/** What a package declares as its licence, or else how a licence file of its own or of its source begins. */
export async function licenceOf(staged: StagedPackage, source: Source): Promise<string | null> {
  const { folder, pin, facts } = staged;
  const has = (file: string) => pin.files.some(({ path }) => path === file);
  const declared =
    textOf(facts.skill?.fields.license) ??
    facts.manifest?.license ??
    pluginFormats.flatMap(({ manifest }) => (has(manifest) && declaredIn(join(folder, manifest))) || [])[0];
  if (declared !== undefined) return declared;
  const own = pin.files.find(({ path }) => licenceFile.test(path))?.path;
  if (own !== undefined) return `${titleOf(readBytes(join(folder, own), { length: headBytes }))} (${own})`;
  const ofSkills = new Set(
    facts.extension?.skills.flatMap(({ skill }) => textOf(skill.fields.license) ?? []),
  );
  if (ofSkills.size > 0) return `${[...ofSkills].join("; ")} (declared by its skills)`;
  // A marketplace's licence says nothing of a plugin that lies elsewhere.
  if (pin.listedIn || source.listing) return null;
  const { tree } = await source.index(["."]);
  const [shared] = [...tree.entries].find(([path, type]) => type === "file" && licenceFile.test(path)) ?? [];
  if (shared === undefined) return null;
  return `${titleOf(await readHead(tree, shared, headBytes))} (${shared} of the source)`;
}

function declaredIn(file: string): string | undefined {
  try {
    const manifest = parseJson(readBytes(file, { length: limits.manifestBytes }).toString(), file);
    return isRecord(manifest) ? textOf(manifest.license) : undefined;
  } catch (error) {
    // Staging has refused a broken manifest if it is one that counts.
    if (hasCode(error, "invalid-file")) return undefined;
    throw error;
  }
}

function titleOf(head: Buffer): string {
  return /[\p{L}\p{N}].{0,79}/u.exec(head.toString())?.[0].trim() ?? "an empty file";
}
