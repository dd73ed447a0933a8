import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { pinsOf, readGeneration } from "../activation/history/generations.js";
import { statePath } from "../activation/history/state-folder.js";
import { hashesOf } from "../activation/plan/compare-entries.js";
import { exactContent } from "../activation/plan/disk.js";
import type { Placement } from "../activation/plan/placement.js";
import { configFinder } from "../agents/components/targets.js";
import type { StagingContext } from "../install/sources/source.js";
import { holdsEntry, readEntries } from "../manifest/config/document.js";
import { parseEntryPath } from "../manifest/config/entries.js";
import { readText } from "../manifest/documents.js";
import type { Generation } from "../manifest/schemas/generation.js";
import type { Scope } from "../manifest/scope.js";
import { diskPath } from "../manifest/scope.js";
import { isWithin } from "../platform/paths.js";
import { placeablePathTest } from "../project/writable-paths.js";

type Saved = Generation["saved"][number] & { name: string };

/**
 * What was the user's at `to`, and has since been moved away by `--force` or adopted as it lay. A rollback
 * gives all of it back.
 */
export function displacedSince(
  context: StagingContext,
  active: Generation | undefined,
  to: Generation,
): Map<string, Placement> {
  const { scope } = context;
  const displaced = new Map<string, Placement | Saved>();
  let step = active;
  while (step && step.parent !== null && step.number > to.number && step.parent < step.number) {
    const parent: Generation | undefined =
      step.parent === to.number ? to : readGeneration(scope, step.parent);
    const wasAsAtTarget = (path: string) => isDeepStrictEqual(parent?.placed[path], to.placed[path]);
    for (const saved of step.saved.filter(({ path }) => wasAsAtTarget(path))) {
      const { path } = saved;
      displaced.set(path, { ...saved, name: step.owners[path] ?? parent?.owners[path] ?? basename(path) });
    }
    const pins = step.adopted.length > 0 ? pinsOf(step) : undefined;
    for (const path of step.adopted.filter(wasAsAtTarget)) {
      const [name, content] = [basename(path), step.placed[path]];
      const link = content?.type === "link" ? content.target : undefined;
      if (content) displaced.set(path, { name, content, link, pin: pins?.get(name) });
    }
    step = parent;
  }
  const restores = new Map<string, Placement>();
  const isPlaceable = placeablePathTest(scope);
  for (const [path, was] of step?.number === to.number ? displaced : []) {
    if (!isPlaceable("entry" in was && was.entry ? parseEntryPath(path).file : path)) continue;
    const placement = "content" in was ? was : fromSaved(scope, was);
    if (placement) restores.set(path, placement);
    else context.warn("saved", `${was.savedAs} is gone, so your ${path} cannot be brought back.`);
  }
  return restores;
}

/** Of a config file, only the entry comes back: the rest may have been edited since. */
function fromSaved(scope: Scope, { name, path, savedAs, entry }: Saved): Placement | undefined {
  const saved = diskPath(scope, savedAs);
  const content = isWithin(statePath(scope, "saved"), saved) ? exactContent(saved) : null;
  if (!content || !entry) return content ? { name, content, savedAs } : undefined;
  const { file, keys } = parseEntryPath(path);
  const items = readEntries(
    readText(saved, savedAs) ?? null,
    savedAs,
    configFinder(scope)(file).format,
  )(keys);
  return holdsEntry(items, keys, hashesOf(entry)) ? { name, content: entry, savedAs, items } : undefined;
}
