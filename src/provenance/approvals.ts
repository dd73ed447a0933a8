import { isDeepStrictEqual } from "node:util";
import { isComponentId } from "../manifest/extension/choices.js";
import { canonicalJson } from "../manifest/json.js";
import { patchedDigest } from "../manifest/patches/record.js";
import type { ProjectFile } from "../manifest/project-file.js";
import { editProjectFile } from "../manifest/project-file.js";
import type { PowerUse } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Approval } from "../manifest/schemas/project.js";
import type { Power } from "../manifest/vocabulary.js";
import { isUnattended } from "../manifest/vocabulary.js";
import { sha256 } from "../platform/hash.js";

/**
 * The powers of a pin that need an approval, and that `approval` does not give to exactly these bytes. With its
 * `uses`, a power is also lacking if it comes from a part that did not run when the approval was given.
 */
export function unapprovedPowers(
  pin: Pin,
  approval: Approval | undefined,
  uses: readonly PowerUse[] = [],
): Power[] {
  const { digest, entry, powers } = approvalFor(pin);
  const given = approval?.digest === digest && approval.entry === entry ? approval.powers : [];
  const covered = approval?.components && new Set(approval.components);
  const isCovered = ({ component }: PowerUse) =>
    component === undefined || (covered?.has(component) ?? isComponentId(component));
  return powers.filter(
    (power) => !given.includes(power) || uses.some((use) => use.power === power && !isCovered(use)),
  );
}

/** The approval that this pin would need. */
export function approvalFor(pin: Pin, uses: readonly PowerUse[] = []): Approval {
  const { powers = [], entry, request } = pin;
  const parts = [
    ...new Set(uses.flatMap(({ power, component }) => (isUnattended(power) && component) || [])),
  ];
  // The same bytes run less with a component left out, and can run more as a whole plugin.
  const isUsual = !request?.exclude && parts.every(isComponentId);
  // A marketplace entry can add a hook or a server without changing a byte of the package.
  return {
    digest: patchedDigest(pin),
    powers: powers.filter(isUnattended),
    ...(entry ? { entry: sha256(canonicalJson(entry)) } : {}),
    ...(isUsual || parts.length === 0 ? {} : { components: parts.toSorted() }),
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
