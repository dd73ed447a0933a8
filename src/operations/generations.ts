import { committedNumbers, filesOf, readGeneration, readPointer } from "../activation/generations.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PackageSummary, Power } from "../manifest/public-types.js";
import type { Generation } from "../manifest/schemas/generation.js";
import { sortedEntries } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { approvalFor, approvalsOf, unapprovedPowers } from "../provenance/approvals.js";
import { operate } from "./operate.js";
import { warnIfUnsettled } from "./recovery.js";
import type { Report, ScopeOptions } from "./types.js";

/** A package, with what was established of it when it was admitted. */
export interface RecordedPackage extends PackageSummary {
  /** Null if it has no signature, or came from outside and was not checked. */
  signatureStatus: "verified" | "unverified" | "invalid" | null;
  approved: Power[];
  /** The provider of each capability. Empty if none was negotiated, as with `--files-only`. */
  capabilities: Record<string, string>;
}

export interface GenerationSummary {
  number: number;
  parent: number | null;
  active: boolean;
  time: string;
  command: string;
  /** Whether its pins came from outside skillpm. */
  baseline: boolean;
  filesOnly: boolean;
  packages: RecordedPackage[];
}

export interface GenerationsResult extends Report {
  /** Oldest first. */
  generations: GenerationSummary[];
}

export interface GenerationsOptions extends ScopeOptions {
  /** Only this one. */
  generation?: number | undefined;
}

export function generations(options: GenerationsOptions = {}): Promise<GenerationsResult> {
  return operate("generations", options, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const pointer = readPointer(scope);
    const numbers = committedNumbers(scope, pointer).filter(
      (number) => number === (options.generation ?? number),
    );
    const kept = numbers.flatMap((number) => {
      const record = readGeneration(scope, number);
      // Another process has just collected it.
      if (!record) return [];
      const { parent, time, command, baseline, filesOnly } = record;
      const packages = recordedPackages(record);
      return {
        number,
        parent,
        active: number === pointer?.generation,
        time,
        command,
        baseline,
        filesOnly,
        packages,
      };
    });
    if (options.generation === undefined || kept.length > 0) return { generations: kept };
    const message = `No generation ${options.generation} is kept.`;
    throw new SkillpmError("unknown-generation", message, "`skillpm generations` lists the kept ones.");
  });
}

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
