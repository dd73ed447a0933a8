import type { Generation } from "../activation/history/generations.js";
import { describePackage } from "../manifest/package-summary.js";
import { sortedEntries } from "../platform/collections.js";
import { approvalFor, approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import type { RecordedPackage } from "../types.js";
import type { ProjectState } from "./state.js";

/** A generation's packages, each with what was established of it when it was admitted. */
export function recordedPackages({ checks }: Generation, state: ProjectState): RecordedPackage[] {
  const approvals = approvalsOf(state);
  return sortedEntries(state.pins).map(([name, pin]) => {
    const lacking = unapprovedPowers(pin, approvals.get(name));
    return {
      ...describePackage(name, pin),
      signatureStatus: checks.get(name)?.signature ?? null,
      approved: approvalFor(pin).powers.filter((power) => !lacking.includes(power)),
      capabilities: checks.get(name)?.capabilities ?? {},
    };
  });
}
