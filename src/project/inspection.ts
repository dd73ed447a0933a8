import { join } from "node:path";
import { withArchive } from "../activation/history/store.js";
import type { Compare, Comparison } from "../activation/plan/compare.js";
import type { WholePlacement } from "../activation/plan/placement.js";
import { skillHeadBytes } from "../manifest/frontmatter.js";
import { skillFileName } from "../manifest/names.js";
import type { PackageFacts } from "../manifest/package-facts.js";
import { readPackageFacts, requirementsOf } from "../manifest/package-facts.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, type PackageRoot, realFolderOf, type Scope } from "../manifest/scope.js";
import type { SkillFile } from "../manifest/skill-file.js";
import { parseSkillFile } from "../manifest/skill-file.js";
import { hasCode } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { folderTree } from "../platform/folder-tree.js";
import type { Tree } from "../platform/tree.js";
import type { CheckedPackage } from "../provenance/policy-check.js";
import { inferPowers, powersOf } from "../provenance/powers.js";

/** What a package's bytes say, whatever the lockfile claims. */
export interface Inspection {
  facts: PackageFacts;
  uses: PowerUse[];
}

async function inspectTree(tree: Tree, name: string, pin: Pin): Promise<Inspection> {
  const facts = await readPackageFacts(tree, name, pin);
  return { facts, uses: await inferPowers(tree, pin.files, facts) };
}

/** For a folder that is known to hold the pin's files. */
export function inspectFolder(folder: string, name: string, pin: Pin): Promise<Inspection> {
  return inspectTree(folderTree(folder, new Map(pin.files.map(({ path }) => [path, "file"]))), name, pin);
}

/**
 * From the installed folder if that is as pinned, else from the store, whose every read is checked against
 * the pin.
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

/** The pin, with the powers and requirements that its bytes have. */
export function asInspected(pin: Pin, { facts, uses }: Inspection): Pin {
  return { ...pin, powers: powersOf(uses), requires: requirementsOf(facts) };
}

/** What a policy checks of a pin: its bytes if they were at hand, and else what the lockfile says. */
export function asPinned(
  name: string,
  pin: Pin,
  roots: readonly PackageRoot[],
  inspection: Inspection | undefined,
): Omit<CheckedPackage, "attestationProblem"> {
  return {
    name,
    pin,
    path: realFolderOf(name, pin.kind, roots),
    powers: inspection ? powersOf(inspection.uses) : (pin.powers ?? []),
    files: pin.files,
    signature: inspection?.facts.signature,
  };
}

/** A package's real folder, as it was found. */
export interface Installed extends Comparison {
  /** Of the pinned bytes, if they are on this machine. */
  inspection: Inspection | undefined;
}

/** Compares a package's real folder with its pin, and reads what the pinned bytes say. */
export async function checkInstalled(
  scope: Scope,
  compare: Compare,
  [path, placement]: readonly [string, WholePlacement],
): Promise<Installed> {
  const comparison = compare(path, placement);
  const intact = comparison.differences.length === 0 ? diskPath(scope, path) : undefined;
  return { ...comparison, inspection: await inspectInstalled(scope, placement.name, placement.pin, intact) };
}

/** For display only, so a folder that agents could not read either gives nothing. */
export function readInstalledSkill(folder: string): SkillFile | undefined {
  try {
    const skill = parseSkillFile(readBytes(join(folder, skillFileName), { length: skillHeadBytes }));
    return "problem" in skill ? undefined : skill;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EISDIR", "EACCES", "ELOOP", "ESPIPE")) return undefined;
    throw error;
  }
}
