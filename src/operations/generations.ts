import {
  committedNumbers,
  describeDamage,
  readOrDamage,
  readPointer,
} from "../activation/history/generations.js";
import { SkillpmError } from "../platform/errors.js";
import { quotedCommand } from "../platform/hints.js";
import { operate } from "../project/context.js";
import { recordedPackages } from "../project/recorded-packages.js";
import { warnIfUnsettled } from "../project/recovery.js";
import { recordedState } from "../project/state.js";
import type { RecordedPackage, Report, ScopeOptions } from "../types.js";

export interface GenerationSummary {
  number: number;
  parent: number | null;
  active: boolean;
  time: string;
  command: string;
  /** Whether it records pins that were changed outside skillpm, as by a pull. */
  baseline: boolean;
  filesOnly: boolean;
  packages: RecordedPackage[];
}

export interface GenerationsResult extends Report {
  /** The kept generations, oldest first. */
  generations: GenerationSummary[];
}

export interface GenerationsOptions extends ScopeOptions {
  /** List only the generation with this number. */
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
      const record = readOrDamage(scope, number);
      if (record instanceof SkillpmError) {
        if (number === options.generation) throw record;
        context.warn("cleanup", describeDamage(number, record));
        return [];
      }
      // Another process has removed the generation since it was listed.
      if (!record) return [];
      const { parent, time, command, baseline, filesOnly } = record;
      const packages = recordedPackages(record, recordedState(scope, record));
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
    throw new SkillpmError(
      "unknown-generation",
      message,
      `${quotedCommand`generations`} lists the kept ones.`,
    );
  });
}
