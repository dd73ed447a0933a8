import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { withArchive } from "../activation/history/store.js";
import type { Compare, Comparison } from "../activation/plan/compare.js";
import type { WholePlacement } from "../activation/plan/placement.js";
import { switchedFiles } from "../agents/components/on-demand.js";
import { sourceFolderOf } from "../install/sources/folder.js";
import { choicesOf } from "../manifest/extension/choices.js";
import { skillHeadBytes } from "../manifest/frontmatter.js";
import { limits } from "../manifest/limits.js";
import { isLive, isOnDemand } from "../manifest/lockfile.js";
import { skillFileName } from "../manifest/names.js";
import type { PackageFacts } from "../manifest/package-facts.js";
import { readPackageFacts, requirementsOf } from "../manifest/package-facts.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, type PackageRoot, realFolderOf, type Scope } from "../manifest/scope.js";
import type { SkillFile } from "../manifest/skill-file.js";
import { parseSkillFile } from "../manifest/skill-file.js";
import { installedFiles } from "../manifest/transforms.js";
import { hasCode } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { folderTree } from "../platform/folder-tree.js";
import { readHead, type Tree } from "../platform/tree.js";
import type { CheckedPackage } from "../provenance/policy-check.js";
import { inferPowers, powersOf } from "../provenance/powers.js";

/** What a package's own files say about it, as opposed to what the lockfile claims. */
export interface Inspection {
  facts: PackageFacts;
  uses: PowerUse[];
  /** For a skill on demand: the text of its files that an agent's switch may change. */
  switched?: ReadonlyMap<string, string>;
}

async function inspectTree(tree: Tree, name: string, pin: Pin): Promise<Inspection> {
  const facts = await readPackageFacts(tree, name, pin.kind, choicesOf(name, pin));
  const uses = await inferPowers(tree, installedFiles(pin), facts);
  return isOnDemand(pin) ? { facts, uses, switched: await switchedTextsIn(tree) } : { facts, uses };
}

/** A file that is too long, or is not UTF-8, could not be written back as it was, and so counts as missing. */
async function switchedTextsIn(tree: Tree): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const file of switchedFiles.filter((one) => tree.entries.has(one))) {
    const bytes = await readHead(tree, file, limits.manifestBytes + 1);
    if (bytes.length <= limits.manifestBytes && isUtf8(bytes)) texts.set(file, bytes.toString());
  }
  return texts;
}

/** The folder must be known to hold the pin's files, because they are not hashed again here. */
export function inspectFolder(folder: string, name: string, pin: Pin): Promise<Inspection> {
  return inspectTree(
    folderTree(folder, new Map(installedFiles(pin).map(({ path }) => [path, "file"]))),
    name,
    pin,
  );
}

/**
 * Inspects a package in `folder`, which the caller gives only if it matches the pin, or else in the store, where every
 * read is checked against the pin. Returns undefined if neither is available.
 */
export async function inspectInstalled(
  scope: Scope,
  name: string,
  pin: Pin,
  folder: string | undefined,
): Promise<Inspection | undefined> {
  if (folder !== undefined) return inspectFolder(folder, name, pin);
  let inspection: Inspection | undefined;
  await withArchive(scope, pin, async (tree) => (inspection = await inspectTree(tree, name, pin)));
  return inspection;
}

/** Returns the pin with the powers and requirements that its files really have, in place of the lockfile's claims. */
export function asInspected(pin: Pin, { facts, uses }: Inspection): Pin {
  return { ...pin, powers: powersOf(uses), requires: requirementsOf(facts) };
}

/** Describes a pin for the policy check, from its files if they were available and otherwise from the lockfile. */
export function asPinned(
  name: string,
  pin: Pin,
  roots: readonly PackageRoot[],
  inspection: Inspection | undefined,
): Omit<CheckedPackage, "attestationProblem"> {
  return {
    name,
    ownName: inspection?.facts.skill?.name ?? inspection?.facts.extension?.scope,
    pin,
    path: realFolderOf(name, pin, roots),
    powers: inspection ? powersOf(inspection.uses) : (pin.powers ?? []),
    files: pin.files,
    signature: inspection?.facts.signature,
  };
}

/** A package's real folder, as it was found. */
export interface Installed extends Comparison {
  /** The inspection of the pinned files, or undefined if they are not on this machine. */
  inspection: Inspection | undefined;
}

/** Compares a package's real folder with its pin, and reads what the pinned bytes say. */
export async function checkInstalled(
  scope: Scope,
  compare: Compare,
  [path, placement]: readonly [string, WholePlacement],
): Promise<Installed> {
  const comparison = compare(path, placement);
  const { pin } = placement;
  const placed = comparison.differences.length === 0 ? diskPath(scope, path) : undefined;
  const intact =
    isLive(pin) && pin.files.length > 0 ? sourceFolderOf(scope, pin.source.url, pin.source.path) : placed;
  return { ...comparison, inspection: await inspectInstalled(scope, placement.name, placement.pin, intact) };
}

/** Reads an installed SKILL.md for display, so a missing or broken one gives undefined instead of an error. */
export function readInstalledSkill(folder: string): SkillFile | undefined {
  try {
    const skill = parseSkillFile(readBytes(join(folder, skillFileName), { length: skillHeadBytes }));
    return "problem" in skill ? undefined : skill;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EISDIR", "EACCES", "ELOOP", "ESPIPE")) return undefined;
    throw error;
  }
}
