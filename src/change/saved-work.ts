import { basename } from "node:path";
import type { Generation } from "../activation/history/generations.js";
import { readOrDamage } from "../activation/history/generations.js";
import type { WholeRecord } from "../activation/history/records.js";
import { statePath } from "../activation/history/state-folder.js";
import { hashesOf } from "../activation/plan/compare-entries.js";
import { exactContent, sameContent } from "../activation/plan/disk.js";
import type { Placement } from "../activation/plan/placement.js";
import { recordedPlacement } from "../activation/plan/placement.js";
import { configFinder } from "../agents/components/targets.js";
import type { SourceContext } from "../install/sources/source.js";
import type { LookUp } from "../manifest/config/document.js";
import { holdsEntry, readEntries } from "../manifest/config/document.js";
import { parseEntryPath } from "../manifest/config/entries.js";
import { readText } from "../manifest/documents.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import { assertDefined } from "../platform/collections.js";
import { SkillpmError } from "../platform/errors.js";
import { lstatIfExists } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import { presentPlaceFinder } from "../project/writable-paths.js";

type Saved = WholeRecord["saved"][number] & { kind: "noted"; name: string };

/**
 * Finds the files that were the user's own at generation `to`, and that skillpm has since moved to `saved/` or adopted
 * in place. A rollback gives them all back.
 */
export function savedWorkSince(
  context: SourceContext,
  active: Generation | undefined,
  to: Generation,
): Map<string, Placement> {
  const { scope } = context;
  const taken = new Map<string, Placement | Saved>();
  let step = active;
  while (step && step.parent !== null && step.number > to.number && step.parent < step.number) {
    const parent: Generation | SkillpmError | undefined =
      step.parent === to.number ? to : readOrDamage(scope, step.parent);
    if (parent instanceof SkillpmError) {
      context.warn(
        "saved",
        `Generation ${step.parent} cannot be read, so no work that was saved since is brought back.`,
      );
      break;
    }
    const wasAsAtTarget = (path: string) => sameContent(parent?.placed.get(path), to.placed.get(path));
    for (const saved of step.saved.filter(({ path }) => wasAsAtTarget(path))) {
      const { path } = saved;
      taken.set(path, {
        ...saved,
        kind: "noted",
        name: step.owners.get(path) ?? parent?.owners.get(path) ?? basename(path),
      });
    }
    for (const path of step.adopted.filter(wasAsAtTarget)) {
      const content = step.placed.get(path);
      if (content) taken.set(path, recordedPlacement(step, path, content));
    }
    step = parent;
  }
  const restores = new Map<string, Placement>();
  const [presentPlaceOf, readSaved] = [presentPlaceFinder(scope), savedReader(scope)];
  for (const [path, was] of step?.number === to.number ? taken : []) {
    const place = presentPlaceOf(path, was.kind === "noted" && was.entry !== undefined);
    if (place === undefined) continue;
    const placement = was.kind === "noted" ? readSaved(was) : was;
    if (placement) restores.set(place, placement);
    else if (was.kind === "noted")
      context.warn("saved", `${was.savedAs} is gone, so your ${path} cannot be brought back.`);
  }
  return restores;
}

/**
 * Returns a function that reads saved work. From a saved config file it takes only the one entry, because the rest of
 * the real file may have been edited since.
 */
function savedReader(scope: Scope): (saved: Saved) => Placement | undefined {
  const configAt = configFinder(scope);
  // Each saved config file is parsed once, since it can hold thousands of entries.
  const configs = new Map<string, LookUp>();
  return ({ name, path, savedAs, entry }) => {
    const saved = diskPath(scope, savedAs);
    if (!isWithin(statePath(scope, "saved"), saved) || !lstatIfExists(saved)) return undefined;
    if (!entry)
      return { kind: "saved", name, content: assertDefined(exactContent(saved)), savedAs, items: [] };
    const { file, keys } = parseEntryPath(path);
    const lookUp =
      configs.get(savedAs) ?? readEntries(readText(saved, savedAs) ?? null, savedAs, configAt(file).format);
    configs.set(savedAs, lookUp);
    const items = lookUp(keys);
    return holdsEntry(items, keys, hashesOf(entry))
      ? { kind: "saved", name, content: entry, savedAs, items }
      : undefined;
  };
}
