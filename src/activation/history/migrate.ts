import { readDocument } from "../../manifest/documents.js";
import type { Scope } from "../../manifest/scope.js";
import { flush, replaceFile } from "../../platform/durable.js";
import { hasCode, SkillpmError } from "../../platform/errors.js";
import type { Generation } from "./generations.js";
import { numbersOf, readOrDamage, recordPath } from "./generations.js";
import type { WholeRecord } from "./records.js";
import { emptyBase, recordFiles } from "./records.js";
import { statePath } from "./state-folder.js";

/**
 * Rewrites the records of version 1, which each list every file. It runs after a transaction's commit point,
 * so a change that is undone leaves a history that the earlier release still reads. Each record is replaced in
 * one rename by one that says the same, after its base is durable, so a crash leaves a whole history in a mix
 * of both versions. Recovery then does the rest.
 */
export async function migrateRecords(scope: Scope): Promise<void> {
  const numbers = numbersOf(scope, "json");
  // The oldest record is replaced last, so every later change learns from that one alone that nothing is left.
  if (isMigrated(scope, numbers[0])) return;
  const old = numbers.flatMap((number) => {
    // A damaged record stays as it is. Its pins must not go into a base that sound records would share.
    const generation = readOrDamage(scope, number, ({ version }) => version === 1);
    return generation && !(generation instanceof SkillpmError) && generation.version === 1 ? generation : [];
  });
  if (old.length === 0) return;
  const { bases, records } = recordFiles(scope, old.map(wholeRecordOf), emptyBase);
  for (const files of [bases, records.toReversed()]) {
    for (const { name, text } of files)
      await replaceFile(statePath(scope, "generations", name), text, statePath(scope, "staging"));
    await flush([statePath(scope, "generations")]);
  }
}

function isMigrated(scope: Scope, number: number | undefined): boolean {
  try {
    return (
      number === undefined || readDocument("generation", recordPath(scope, number))?.generationVersion === 2
    );
  } catch (error) {
    if (hasCode(error, "invalid-file")) return false;
    throw error;
  }
}

function wholeRecordOf({ version: _version, base: _base, pins: _pins, ...whole }: Generation): WholeRecord {
  return whole;
}
