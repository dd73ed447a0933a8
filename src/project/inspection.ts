import { withArchive } from "../activation/history/store.js";
import type { PackageFacts } from "../manifest/package-facts.js";
import { readPackageFacts, requirementsOf } from "../manifest/package-facts.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import { type PackageRoot, realFolderOf, type Scope } from "../manifest/scope.js";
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
