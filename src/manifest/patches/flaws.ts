// What a patch may not do though it applies. This holds when a patch is recorded, and when a lockfile's word on it is proved.

import { groupBy } from "../../platform/collections.js";
import { conflictMarkerOf, linesOf } from "../git-conflicts.js";
import { type Contents, changedPaths, type FileContent, isText } from "./contents.js";
import { readPatch } from "./read.js";

/** The first file to which a patch adds the markers of a git conflict. Those that were published may stay. */
export function fileWithNewMarkers(published: Contents, patched: Contents): string | undefined {
  const changed = changedPaths(published, patched);
  // A file that the patch adds may be a published one that it moves.
  const mostMoved = changed.reduce(
    (most, path) => (patched.has(path) ? most : Math.max(most, markerCount(published.get(path)))),
    0,
  );
  return changed.find(
    (path) =>
      markerCount(patched.get(path)) > (published.has(path) ? markerCount(published.get(path)) : mostMoved),
  );
}

/** A line of equals signs alone is not counted, since it also underlines a heading. */
function markerCount(file: FileContent | undefined): number {
  const bytes = file?.read();
  if (!bytes || bytes.includes(0)) return 0;
  return linesOf(bytes.toString()).filter((line) => (conflictMarkerOf(line) ?? "=") !== "=").length;
}

/** The first text file that a patch makes binary. One stray byte does that, and agents would still read the rest. */
export function textMadeBinary(published: Contents, patched: Contents): string | undefined {
  return changedPaths(published, patched).find((path) => {
    const old = published.get(path)?.read();
    const wasText = old?.length ? isText(old) : path.toLowerCase().endsWith(".md");
    return wasText && !isText(patched.get(path)?.read());
  });
}

/** The first file whose change a patch gives as binary data, which no reviewer can read, without need. */
export function hiddenChange(
  name: string,
  text: string,
  published: Contents,
  patched: Contents,
): string | undefined {
  const changes = readPatch(name, text).flatMap(([from, to]) => {
    const paths = [...new Set([to.path ?? [], from.path ?? []].flat())];
    return paths.map((path) => ({ path, isBinary: to.binary !== undefined }));
  });
  for (const [path, all] of groupBy(changes, (one) => one.path)) {
    if (!all.some(({ isBinary }) => isBinary)) continue;
    // In several steps, binary data could be carried into a text file by way of another name.
    if (all.length > 1 || [published, patched].every((side) => isText(side.get(path)?.read()))) return path;
  }
  return undefined;
}
