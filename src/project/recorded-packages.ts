import { filesOf } from "../activation/history/generations.js";
import { describePackage } from "../manifest/package-summary.js";
import type { Generation } from "../manifest/schemas/generation.js";
import { sortedEntries } from "../platform/collections.js";
import { approvalFor, approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import type { RecordedPackage } from "../types.js";

export function recordedPackages(record: Generation): RecordedPackage[] {
  const { project, pins } = filesOf(record);
  const [approvals, checks] = [approvalsOf(project), new Map(Object.entries(record.checks ?? {}))];
  return sortedEntries(pins).map(([name, pin]) => {
    const lacking = unapprovedPowers(pin, approvals.get(name));
    return {
      ...describePackage(name, pin),
      signatureStatus: checks.get(name)?.signature ?? null,
      approved: approvalFor(pin).powers.filter((power) => !lacking.includes(power)),
      capabilities: checks.get(name)?.capabilities ?? {},
    };
  });
}
