import { statSync } from "node:fs";
import { dirname } from "node:path";
import { editEntries, holdsEntry, type LookUp, readEntries } from "../../manifest/config/document.js";
import type { ConfigFile, Item } from "../../manifest/config/entries.js";
import { entryPath, missingFrom, parseEntryPath, slotOf, without } from "../../manifest/config/entries.js";
import { readText } from "../../manifest/documents.js";
import type { ConfigChange, EntryEdit, Journal, Step } from "../../manifest/schemas/journal.js";
import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
import { assertDefined, groupBy } from "../../platform/collections.js";
import { flush, flushablePaths, replaceFile } from "../../platform/durable.js";
import { hasCode, listed, SkillpmError } from "../../platform/errors.js";
import { lstatIfExists, move, removeTree, writeFile } from "../../platform/files.js";
import { canRenameOver, isFixedInPlace, type Mounts, readMounts } from "../../platform/mounts.js";
import { isMixtureOf, rewrite } from "../../platform/moves.js";
import { copyAttributes } from "../../platform/ownership.js";
import { readPointer } from "../history/generations.js";
import { hashesOf } from "../plan/compare-entries.js";
import { holds, textContent } from "../plan/disk.js";
import { itemsOf } from "../plan/placement.js";
import type { PlannedStep } from "../plan/plan.js";
import type { StepPaths } from "./journal.js";
import { keepForUndo, pathsOfStep } from "./journal.js";

// A config file is switched like any other file. Its step also names the entries that change, so that
// the change can be made, or taken back, after somebody has edited the rest of the file.

/** Turns the steps of entries into one step for each config file. */
export function withConfigSteps(
  scope: Scope,
  steps: readonly PlannedStep[],
  configAt: (file: string) => ConfigFile,
  isLinkedTo: (file: string) => boolean,
): PlannedStep[] {
  const isEntry = ({ before, after }: PlannedStep) => (before ?? after)?.type === "entry";
  const files = groupBy(steps.filter(isEntry), ({ path }) => parseEntryPath(path).file);
  const edited = [...files].map(([file, entries]): PlannedStep => {
    const items = new Map(entries.map(({ path, wanted }) => [path, itemsOf(wanted)]));
    const change = {
      edits: entries.map(({ path, name, before, after }) => ({
        name: assertDefined(name),
        keys: parseEntryPath(path).keys,
        before: hashesOf(before),
        after: hashesOf(after),
      })),
      ...configAt(file),
      revision: 0,
    };
    const save = entries.some((entry) => entry.save);
    const itemsFor: LookUp = (keys) => assertDefined(items.get(entryPath(file, keys)));
    return { path: file, save, ...applyNow(scope, file, change, itemsFor, isLinkedTo) };
  });
  return [...steps.filter((one) => !isEntry(one)), ...edited];
}

/** Edits the text that the file holds now. Throws if one of the entries is not as the change expects. */
function applyNow(
  scope: Scope,
  file: string,
  change: Omit<ConfigChange, "blanks">,
  itemsFor: LookUp,
  isNeeded: (path: string) => boolean,
): Pick<Step, "before" | "after" | "config"> & { text: string | null } {
  const old = readText(diskPath(scope, file), file) ?? null;
  const changed = changedEntries(old, file, change);
  if (changed.length > 0) {
    throw new SkillpmError(
      "project-changed",
      `These changed while skillpm was working:${listed(changed)}`,
      "Run the command again.",
    );
  }
  const { text: edited, blanks } = editEntries(
    old,
    file,
    { ...change, blanks: readPointer(scope)?.blanks[file] ?? {} },
    itemsFor,
  );
  // A file that has nothing left in it is deleted, unless it is mounted or a link leads to it.
  const path = diskPath(scope, file);
  const mustStay = edited === null && old !== null && (isNeeded(path) || isFixedInPlace(path, readMounts()));
  const text = mustStay ? (change.format === "json" ? `${change.seed}\n` : "") : edited;
  return { before: textContent(old), after: textContent(text), text, config: { ...change, blanks } };
}

/** The entries that no longer hold what the change expects. */
export function changedEntries(
  text: string | null,
  file: string,
  { edits, format }: Pick<ConfigChange, "edits" | "format">,
): string[] {
  const lookUp = readEntries(text, file, format);
  return edits
    .filter(({ keys, before }) => !holdsEntry(lookUp(keys), keys, before))
    .map(({ keys }) => entryPath(file, keys));
}

/**
 * Stages again each config file that has changed since it was staged, and says whether there was one. The
 * new bytes go beside the old, so the journal on disk stays true until the caller replaces it.
 */
export async function restageConfigs(scope: Scope, journal: Journal): Promise<boolean> {
  const unflushed: string[] = [];
  for (const [index, step] of journal.steps.entries()) {
    const { path, config } = step;
    const { target, fresh } = pathsOfStep(scope, step, index);
    if (!config || holds(target, step.before)) continue;
    const staged = readEntries(readText(fresh, path) ?? null, path, config.format);
    const revised = { ...config, revision: config.revision + 1 };
    const { text, ...now } = applyNow(scope, path, revised, staged, () => step.after !== null);
    const paths = pathsOfStep(scope, Object.assign(step, now), index);
    if (text !== null) writeFile(paths.fresh, text, lstatIfExists(target)?.mode);
    unflushed.push(
      ...keepForUndo(paths),
      ...flushablePaths(paths.fresh),
      dirname(paths.fresh),
      dirname(paths.aside),
    );
  }
  await flush(unflushed);
  return unflushed.length > 0;
}

/**
 * Undoes the change of the entries in a file that somebody edited after the switch, and keeps that edit.
 * Gives false if the entries cannot be put back as they were, because one of them was edited too.
 */
export async function revertEntries(
  { path, config }: Step,
  { target, fresh, aside }: StepPaths,
  mounts: Mounts,
): Promise<boolean> {
  if (!config || !lstatIfExists(target)?.isFile()) return false;
  const [edited, reverted] = [`${fresh}-edited`, `${fresh}-reverted`];
  // A crash may have cut short the writing of a file in place.
  if (isMixtureOf(target, edited, reverted)) await rewrite(target, reverted);
  try {
    const current = readText(target, path) ?? null;
    const lookUp = readEntries(current, path, config.format);
    const earlier = readEntries(readText(aside, path) ?? null, path, config.format);
    const edits = reversed(config.edits, lookUp, earlier);
    const { text } = editEntries(current, path, { ...config, edits }, earlier);
    if (text === null) move(target, fresh);
    else if (text !== current) {
      for (const stale of [edited, reverted]) removeTree(stale);
      writeFile(reverted, text, statSync(target).mode);
      copyAttributes(statSync(target), reverted);
      await flush([reverted]);
      if (canRenameOver(reverted, target, mounts)) move(reverted, target);
      else {
        await replaceFile(edited, { copyOf: target }, dirname(fresh));
        await flush([dirname(fresh)]);
        await rewrite(target, reverted);
      }
    }
    return changedEntries(text, path, config).length === 0;
  } catch (error) {
    if (hasCode(error, "invalid-file")) return false;
    throw error;
  }
}

/**
 * The part of the edits that is not undone yet, in reverse. Recovery can run twice, and packages can have equal items
 * in one list, so each list is compared with the earlier one as a whole.
 */
function reversed(edits: readonly EntryEdit[], now: LookUp, earlier: LookUp): EntryEdit[] {
  const hashesIn = (items: readonly Item[]) => items.map(({ hash }) => hash);
  return [...groupBy(edits, ({ keys }) => JSON.stringify(slotOf(keys))).values()].flatMap((group) => {
    const [first] = group;
    const { keys } = first;
    if (!slotOf(keys).isList)
      return holdsEntry(now(keys), keys, first.after)
        ? { ...first, before: first.after, after: first.before }
        : [];
    const [had, given] = [group.flatMap(({ before }) => before), group.flatMap(({ after }) => after)];
    const among = (all: string[], allowed: string[]) => without(all, without(all, allowed));
    return {
      ...first,
      before: among(missingFrom(earlier(keys), hashesIn(now(keys))), without(given, had)),
      after: among(missingFrom(now(keys), hashesIn(earlier(keys))), had),
    };
  });
}
