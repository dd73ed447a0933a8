import { isDeepStrictEqual } from "node:util";
import { canonicalJson } from "../manifest/json.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { editProjectFile } from "../manifest/project-file.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Approval } from "../manifest/schemas/project.js";
import type { Power } from "../manifest/vocabulary.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { sha256 } from "../platform/hash.js";

/** The powers of a pin that need an approval, and that `approval` does not give to exactly these bytes. */
export function unapprovedPowers(pin: Pin, approval: Approval | undefined): Power[] {
  const { digest, entry, powers } = approvalFor(pin);
  const given = approval?.digest === digest && approval.entry === entry ? approval.powers : [];
  return powers.filter((power) => !given.includes(power));
}

/** The approval that this pin would need. */
export function approvalFor({ digest, powers = [], entry }: Pin): Approval {
  // A marketplace entry can add a hook or a server without changing a byte of the package.
  return {
    digest,
    powers: powers.filter(isUnattended),
    ...(entry ? { entry: sha256(canonicalJson(entry)) } : {}),
  };
}

export function approvalsOf({ settings }: Pick<ProjectFile, "settings">): Map<string, Approval> {
  return new Map(Object.entries(settings.approvals ?? {}));
}

export function withApprovals(project: ProjectFile, approvals: ReadonlyMap<string, Approval>): ProjectFile {
  if (isDeepStrictEqual(approvals, approvalsOf(project))) return project;
  return editProjectFile(project, {
    approvals: approvals.size === 0 ? undefined : Object.fromEntries(approvals),
  });
}
