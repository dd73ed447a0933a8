import { isWork } from "../activation/plan/compare.js";
import { finding } from "../manifest/audit-rules.js";
import { lockfileName } from "../manifest/names.js";
import { patchFileOf } from "../manifest/patches/record.js";
import type { Finding } from "../manifest/public-types.js";
import { diskPath, realFolderOf } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { rethrowUnlessUserError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import type { Installed } from "../project/inspection.js";
import {
  namesWithPatchFiles,
  patchDisagreement,
  patchedNames,
  readPatchFile,
} from "../project/patch-files.js";
import { layerStates, type ProjectState } from "../project/state.js";

/** Checks each patch file against the lockfile, and proves that it leads from the published files to the installed. */
export async function checkPatches(
  project: ProjectState,
  installed: ReadonlyMap<string, Installed>,
): Promise<Finding[]> {
  const { team } = layerStates(project);
  const { scope, pins } = team;
  const findings: Finding[] = [];
  const patched = new Set(patchedNames(scope, pins));
  for (const name of patched) {
    const problem = await problemOf(
      team,
      name,
      project.personal?.names.has(name) ? undefined : installed.get(name),
    ).catch((error: unknown) => {
      rethrowUnlessUserError(error);
      return error.message.replace(/\.$/, "");
    });
    if (problem) findings.push(finding("patch-mismatch", name, patchFileOf(name), problem));
  }
  for (const name of namesWithPatchFiles(scope).filter((one) => !patched.has(one))) {
    const message = `${patchFileOf(name)} is for no pinned package in ${lockfileName}; delete it, or it is applied if ${name} is ever pinned`;
    findings.push(finding("patch-unused", null, patchFileOf(name), message));
  }
  return findings;
}

async function problemOf(
  { scope, pins, roots }: ProjectState,
  name: string,
  installed: Installed | undefined,
): Promise<string | undefined> {
  const pin = assertDefined(pins.get(name));
  const disagreement = patchDisagreement(scope, name, pin);
  if (disagreement) return `${disagreement}; ${quotedCommand`install`} takes that up`;
  // A folder that is edited or missing is a finding already, and nothing can be proved from it.
  if (!installed?.found.files.length || installed.differences.some(isWork)) return undefined;
  const { proofProblem } = await import("../project/patch-proof.js");
  const folder = diskPath(scope, realFolderOf(name, pin, roots()));
  return proofProblem(folder, name, pin, readPatchFile(scope, name) ?? "");
}
