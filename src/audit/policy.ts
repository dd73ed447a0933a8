import { join } from "node:path";
import type { SourceContext } from "../install/sources/source.js";
import { attestationProblem } from "../install/stage/npm-provenance.js";
import { limits } from "../manifest/limits.js";
import { signatureFileName, skillFileName } from "../manifest/names.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { withoutTransforms } from "../manifest/transforms.js";
import { assertDefined } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import type { Installed } from "../project/inspection.js";
import { asPinned, inspectFolder } from "../project/inspection.js";
import type { ProjectState } from "../project/state.js";
import type { Policy } from "../provenance/policy.js";
import { type CheckedPackage, checkPolicies, type PolicyResult } from "../provenance/policy-check.js";
import { powersOf } from "../provenance/powers.js";

/** Returns a function that checks a package against the policies as it is on disk, including any edits. */
export function installedPolicyCheck(
  context: SourceContext,
  { pins, enabled, roots }: ProjectState,
  policies: readonly Policy[],
): (name: string, installed: Installed | undefined) => Promise<PolicyResult> {
  const { scope } = context;
  return async (name, installed) => {
    const pin = assertDefined(pins.get(name));
    const pinned = {
      ...asPinned(name, pin, roots(), installed?.inspection),
      attestationProblem: () => attestationProblem(pin, pins, context),
    };
    const isEdited =
      installed && installed.differences.length > 0 && installed.found.content?.type === "folder";
    const checked = isEdited ? await asEdited(scope, pinned, installed) : pinned;
    // No agent reads a disabled package; it is checked when it is enabled. A proposed one is about to be.
    return checkPolicies(checked, enabled.has(name) || pin.proposed ? policies : [], scope);
  };
}

async function asEdited(
  scope: Scope,
  pinned: CheckedPackage,
  { found: { files: found, irregular }, differences }: Installed,
): Promise<CheckedPackage> {
  const { name, pin, path } = pinned;
  const folder = diskPath(scope, path);
  const regular = found.filter((file) => !irregular.has(file.path));
  const has = (file: string) => regular.some((one) => one.path === file);
  // A signature covers the published bytes, so whatever is unedited counts as it was published.
  const edited = new Set(differences.map((one) => one.path));
  const isEdited = (file: { path: string }) => edited.has(`${path}/${file.path}`);
  const isReadable = pin.kind === "extension" || has(skillFileName);
  const inspection =
    isReadable &&
    (await inspectFolder(folder, name, { ...withoutTransforms(pin), files: regular }).catch(
      (error: unknown) => {
        // An edit that makes the package unreadable is already a finding, so the pinned powers are checked instead.
        rethrowUnlessUserError(error);
      },
    ));
  return {
    ...pinned,
    powers: inspection ? powersOf(inspection.uses) : pinned.powers,
    files: [...pin.files.filter((file) => !isEdited(file)), ...found.filter(isEdited)],
    signature: has(signatureFileName)
      ? readBytes(join(folder, signatureFileName), { length: limits.signatureBytes + 1 })
      : undefined,
    attestationProblem: async () => "its files are not the attested ones",
  };
}
