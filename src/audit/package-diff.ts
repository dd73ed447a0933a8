// One package's part of a diff: its summary, its changed powers and the text of its files.

import { type Revision, summarise, usesBeyond } from "../project/update-summary.js";
import { maskPublished } from "../provenance/masks.js";
import type { PackageDiff } from "../types.js";
import { diffFolders } from "./text-diff.js";

export function packageDiff(
  name: string,
  [before, after]: readonly (Revision | undefined)[],
  { stat }: { stat?: boolean | undefined },
  mask = maskPublished,
): PackageDiff {
  const summary = summarise(name, before, after);
  const [had, has] = [before?.inspection?.uses ?? [], after?.inspection?.uses ?? []];
  // Where the earlier text cannot be had, each changed file is shown whole.
  const sideOf = (one: Revision | undefined) =>
    one?.folder === undefined ? undefined : { ...one, folder: one.folder };
  const changed = new Set(summary.files.map(({ path }) => path));
  const files = stat
    ? []
    : diffFolders(sideOf(before), sideOf(after), mask).filter(({ path }) => changed.has(path));
  const powers = { added: usesBeyond(has, had), removed: usesBeyond(had, has) };
  return { name, from: summary.from, to: summary.to, path: null, summary, powers, files };
}
