// A digest covers a package's files, and none of what the lockfile says about them. A reviewer reads the lockfile, so
// each such field is checked against the files.

import { isDeepStrictEqual } from "node:util";
import { wholeId } from "../agents/components/names.js";
import { versionOf } from "../install/sources/releases.js";
import { finding } from "../manifest/audit-rules.js";
import { canonicalJson, withoutEmpty } from "../manifest/json.js";
import { isLive } from "../manifest/lockfile.js";
import {
  lockfileName,
  manifestFileName,
  normaliseName,
  projectFileName,
  skillFileName,
} from "../manifest/names.js";
import { type PackageFacts, requirementsOf } from "../manifest/package-facts.js";
import { hasDeclaredDependencies } from "../manifest/plugin-dependencies.js";
import type { Finding } from "../manifest/public-types.js";
import type { Pin } from "../manifest/schemas/lockfile.js";
import type { Approval } from "../manifest/schemas/project.js";
import { quotedCommand } from "../platform/hints.js";
import { asInspected, type Inspection } from "../project/inspection.js";
import { unapprovedPowers } from "../provenance/approvals.js";
import { powersOf } from "../provenance/powers.js";

/** The ways in which a pin is untrue. Without an inspection, it can only be checked against itself. */
export function checkClaims(
  name: string,
  pin: Pin,
  inspection: Inspection | undefined,
  approval: Approval | undefined,
): Finding[] {
  const untrue = isLive(pin)
    ? []
    : [...contradictions(name, pin), ...(inspection ? untruths(name, pin, inspection, approval) : [])];
  const messages = untrue.map(
    (one) =>
      `${lockfileName} ${one}; restore it from version control, or remove ${name} and install it again`,
  );
  if (inspection && !hasDeclaredDependencies(pin, inspection.facts)) {
    const remedy = pin.request?.link ? `; run ${quotedCommand`update ${name}`}` : "";
    messages.push(
      `${lockfileName} gives ${name} other dependencies than its ${manifestFileName} does${remedy}`,
    );
  }
  return messages.map((message) => finding("lock-mismatch", name, lockfileName, message));
}

function contradictions(
  name: string,
  { kind, request, placement, prefixed, source, version }: Pin,
): string[] {
  const released = versionOf(source);
  return [
    kind === "skill" &&
      (request?.extension ?? placement ?? prefixed) &&
      `calls ${name} a skill, and also an extension`,
    request && placement && `gives ${name} a placement besides that of its request`,
    released !== undefined &&
      version !== released &&
      `gives ${name} ${described(version)}, but pins the release ${released}`,
  ].filter((one) => typeof one === "string");
}

function untruths(name: string, pin: Pin, inspection: Inspection, approval: Approval | undefined): string[] {
  const { facts, uses } = inspection;
  const called = facts.skill?.name;
  const [claimed, powers] = [pin.powers ?? [], powersOf(uses)];
  // A power that is not approved has a finding of its own, whether or not the lockfile admits to it.
  const unapproved = unapprovedPowers(asInspected(pin, inspection), approval, uses);
  const requires = requirementsOf(facts);
  const unknown = pin.prefixed?.filter((id) => id !== wholeId && !facts.extension?.ids.includes(id)) ?? [];
  return [
    called !== undefined &&
      normaliseName(called) !== name &&
      `calls a skill ${name}, but agents know it as "${called}" from its ${skillFileName}`,
    !isDeepStrictEqual(new Set([...claimed, ...unapproved]), new Set(powers)) &&
      `gives ${name} ${claimed.length > 0 ? `the powers ${claimed.join(", ")}` : "no powers"}, but its files have ${powers.join(", ") || "none"}`,
    canonicalJson(withoutEmpty(pin.requires ?? {})) !== canonicalJson(requires) &&
      `gives ${name} other requirements than its files do`,
    hasOtherVersion(pin, facts) &&
      `gives ${name} ${described(pin.version)}, but its files give ${facts.version ?? "none"}`,
    unknown.length > 0 && `gives a prefix to ${unknown.join(", ")}, which ${name} does not have`,
  ].filter((one) => typeof one === "string");
}

/** A patch may change what the files say. An extension without a version of its own has its marketplace's. */
function hasOtherVersion({ source, patch, version, kind }: Pin, facts: PackageFacts): boolean {
  if (versionOf(source) !== undefined || patch) return false;
  return version !== facts.version && (kind === "skill" || facts.version !== undefined);
}

function described(version: string | undefined): string {
  return version === undefined ? "no version" : `the version ${version}`;
}

/** A package that is not installed has the powers that the lockfile gives it, and they are why `install` refused it. */
export function checkApproval(
  name: string,
  pin: Pin,
  inspection: Inspection | undefined,
  approval: Approval | undefined,
  approvalsFile = projectFileName,
): Finding[] {
  const unapproved = unapprovedPowers(
    inspection ? asInspected(pin, inspection) : pin,
    approval,
    inspection?.uses,
  );
  if (unapproved.length === 0) return [];
  const next = inspection
    ? `see ${quotedCommand`info ${name}`}`
    : `it cannot be installed until ${quotedCommand`approve ${name}`} has shown and approved them`;
  const message = `${name} has ${unapproved.join(", ")}, not approved for these bytes; ${next}`;
  return [finding("unapproved-power", name, approvalsFile, message)];
}
