import { join } from "node:path";
import type { Difference } from "../activation/plan/compare.js";
import type { Found } from "../activation/plan/disk.js";
import type { SourceContext } from "../install/sources/source.js";
import { attestationProblem } from "../install/stage/npm-provenance.js";
import { enabledPins } from "../manifest/dependencies.js";
import { limits } from "../manifest/limits.js";
import { signatureFileName, skillFileName } from "../manifest/names.js";
import type { LockedFile, Pin } from "../manifest/schemas/lockfile.js";
import { diskPath, type Scope } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { readBytes } from "../platform/files.js";
import { asPinned, type Inspection, inspectFolder } from "../project/inspection.js";
import { type Files, rootsOf } from "../project/project.js";
import type { Policy } from "../provenance/policy.js";
import { type CheckedPackage, checkPolicies, type PolicyResult } from "../provenance/policy-check.js";
import { powersOf } from "../provenance/powers.js";

/** A package's real folder, as it was found. */
export interface Installed {
  found: Found;
  differences: readonly Difference[];
  /** Of the pinned bytes, if they are on this machine. */
  inspection: Inspection | undefined;
}

/** Gives the policy check of a package as agents would read it now, edits and all. */
export function installedPolicyCheck(
  context: SourceContext,
  { project, pins }: Files,
  policies: readonly Policy[],
): (name: string, installed: Installed | undefined) => Promise<PolicyResult> {
  const { scope } = context;
  const roots = rootsOf(scope, project, pins.values());
  const enabled = enabledPins(project, pins);
  return async (name, installed) => {
    const pin = assertDefined(pins.get(name));
    const pinned = {
      ...asPinned(name, pin, roots, installed?.inspection),
      attestationProblem: () => attestationProblem(pin, pins, context),
    };
    const isEdited =
      installed && installed.differences.length > 0 && installed.found.content?.type === "folder";
    const checked = isEdited ? await asEdited(scope, pinned, installed) : pinned;
    // No agent reads a disabled package; it is checked when it is enabled.
    return checkPolicies(checked, enabled.has(name) ? policies : [], scope);
  };
}

async function asEdited(
  scope: Scope,
  pinned: CheckedPackage,
  { found: { files: found }, differences }: Installed,
): Promise<CheckedPackage> {
  const { name, pin, path } = pinned;
  const folder = diskPath(scope, path);
  const regular = found.filter(({ hash }) => /^[0-9a-f]{64}$/.test(hash));
  const has = (file: string) => regular.some((one) => one.path === file);
  const isSkillFileIntact = !differences.some((one) => one.path === `${path}/${skillFileName}`);
  const isReadable = pin.kind === "extension" || has(skillFileName);
  const inspection =
    isReadable &&
    (await inspectFolder(folder, name, { ...pin, files: regular }).catch((error: unknown) => {
      // The edit is a finding already, and the pin's powers stand in.
      rethrowUnlessUserError(error);
    }));
  return {
    ...pinned,
    powers: inspection ? powersOf(inspection.uses) : pinned.powers,
    files: found.map((file) => (isSkillFileIntact ? asPublished(file, pin) : file)),
    signature: has(signatureFileName)
      ? readBytes(join(folder, signatureFileName), { length: limits.signatureBytes + 1 })
      : undefined,
    attestationProblem: async () => "its files are not the attested ones",
  };
}

function asPublished(file: LockedFile, { renamed, files }: Pin): LockedFile {
  const isRenamed = file.path === skillFileName && file.hash === renamed?.hash;
  return isRenamed ? assertDefined(files.find(({ path }) => path === skillFileName)) : file;
}
