import { committedNumbers, pinsOf, readGeneration, readPointer } from "../activation/generations.js";
import { describePackage } from "../manifest/package-summary.js";
import type { PackageSummary } from "../manifest/public-types.js";
import { sortedEntries } from "../platform/collections.js";
import { operate } from "./operate.js";
import { warnIfUnsettled } from "./recovery.js";
import type { Report, ScopeOptions } from "./types.js";

export interface GenerationSummary {
  number: number;
  parent: number | null;
  active: boolean;
  time: string;
  command: string;
  /** Whether its pins came from outside skillpm. */
  baseline: boolean;
  filesOnly: boolean;
  packages: PackageSummary[];
}

export interface GenerationsResult extends Report {
  /** Oldest first. */
  generations: GenerationSummary[];
}

export function generations(options: ScopeOptions = {}): Promise<GenerationsResult> {
  return operate("generations", options, async (scope, context) => {
    warnIfUnsettled(scope, context);
    const pointer = readPointer(scope);
    const kept = committedNumbers(scope, pointer).flatMap((number) => {
      const record = readGeneration(scope, number);
      // Another process has just collected it.
      if (!record) return [];
      const { parent, time, command, baseline, filesOnly } = record;
      const packages = sortedEntries(pinsOf(record)).map(([name, pin]) => describePackage(name, pin));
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
    return { generations: kept };
  });
}
