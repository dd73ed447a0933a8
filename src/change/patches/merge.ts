// The three-way merge of two versions of a package, file by file.

import type { StagingContext } from "../../install/sources/source.js";
import {
  type Contents,
  changedPaths,
  endedWith,
  type FileContent,
  fileOf,
  lineEndsOf,
} from "../../manifest/patches/contents.js";
import { pathsProblem } from "../../manifest/path-rules.js";
import { blaming } from "../../platform/blame.js";
import { assertDefined, groupBy } from "../../platform/collections.js";
import { mergeText } from "../../platform/merge-text.js";
import type { ChangeOptions } from "../../types.js";
import {
  type Conflict,
  conflictError,
  type OpenConflict,
  type PathClash,
  resolutionOf,
} from "./conflicts.js";

type Sides<T> = Record<"base" | "ours" | "theirs", T>;
type Labels = readonly [ours: string, theirs: string];

export interface Merger {
  /** Undefined if there are conflicts that the user has not resolved yet. */
  merge(name: string, sides: Sides<Contents>, labels: Labels): Promise<Contents | undefined>;
  /** Whether a file was merged by the user, or followed to a new path, and so did not simply agree. */
  wasDecided(name: string, path: string): boolean;
  /** Throws if any merge had conflicts, so that the user learns of them all in one run. */
  refuseConflicts(): void;
}

export function openMerger(
  context: StagingContext,
  { dryRun = false }: Pick<ChangeOptions, "dryRun">,
): Merger {
  const open: OpenConflict[] = [];
  const decided = new Set<string>();
  return {
    async merge(name, sides, labels) {
      const { merged, conflicts, moved } = await mergeFiles(context, sides, labels);
      for (const path of moved) decided.add(`${name}/${path}`);
      const openBefore = open.length;
      const resolve = async (conflict: Conflict) => {
        const result = await resolutionOf(context, name, conflict, { mayWrite: !dryRun });
        if ("open" in result) open.push(result.open);
        else {
          merged.delete(conflict.path);
          for (const [path, file] of result.files) merged.set(path, file);
          decided.add(`${name}/${conflict.path}`);
        }
      };
      for (const conflict of conflicts) await resolve(conflict);
      // A file that a resolution keeps can clash too.
      for (const clash of clashesIn(merged, sides, labels)) await resolve(clash);
      return open.length === openBefore ? merged : undefined;
    },
    wasDecided: (name, path) => decided.has(`${name}/${path}`),
    refuseConflicts() {
      if (open.length > 0)
        throw blaming(open, (some) =>
          conflictError(context, some, { isDryRun: dryRun, stopsAll: some === open }),
        );
    },
  };
}

/** The merge, if it has no conflict. It neither asks for a resolution nor takes one. */
export async function mergeIfClean(
  context: StagingContext,
  sides: Sides<Contents>,
): Promise<Contents | undefined> {
  const labels = ["ours", "theirs"] as const;
  const { merged, conflicts } = await mergeFiles(context, sides, labels);
  return conflicts.length + clashesIn(merged, sides, labels).length === 0 ? merged : undefined;
}

/** Where a file has a conflict, `merged` has theirs. */
async function mergeFiles(
  context: StagingContext,
  given: Sides<Contents>,
  labels: Labels,
): Promise<{ merged: Map<string, FileContent>; conflicts: Conflict[]; moved: string[] }> {
  const moves = movesOf(given);
  const { theirs } = given;
  const [base, ours] = [withMoves(given.base, moves), withMoves(given.ours, moves)];
  const merged = new Map(theirs);
  const conflicts: Conflict[] = [];
  for (const path of changedPaths(base, ours)) {
    const sides = { base: base.get(path), ours: ours.get(path), theirs: theirs.get(path) };
    const result = await mergeFile(context, path, sides, labels);
    if ("conflict" in result) conflicts.push(result.conflict);
    else if (result.file) merged.set(path, result.file);
    else merged.delete(path);
  }
  return { merged, conflicts, moved: [...moves.keys()] };
}

/** Our files that cannot lie beside one of theirs. A path that breaks the rules on our side alone is no conflict. */
function clashesIn(merged: Contents, { ours, theirs }: Sides<Contents>, labels: Labels): PathClash[] {
  if (!pathsProblem(merged.keys()) || pathsProblem(ours.keys())) return [];
  const others = [...theirs].filter(([path]) => merged.has(path));
  const fits = (path: string) => !pathsProblem(new Set([...others.map(([other]) => other), path]));
  return [...merged].flatMap(([path, file]) => {
    const found = theirs.has(path) ? undefined : others.find(([other]) => pathsProblem([other, path]));
    if (!found) return [];
    const [other, { hash, mode }] = found;
    const what = `in ${labels[0]} clashes with ${other} in ${labels[1]}`;
    return { kind: "clash", path, what, ours: file, theirs: { path: other, hash, mode }, fits };
  });
}

/** The files that we changed and they moved, each with its new path. Only the same bytes show a move for certain. */
function movesOf({ base, ours, theirs }: Sides<Contents>): Map<string, string> {
  const added = groupBy(
    [...theirs].filter(([path]) => !base.has(path) && !ours.has(path)),
    ([, { hash }]) => hash,
  );
  const gone = groupBy(
    [...base].filter(([path]) => !theirs.has(path)),
    ([, { hash }]) => hash,
  );
  const changed = new Set(changedPaths(base, ours));
  return new Map(
    [...gone].flatMap(([hash, from]) => {
      const [to, other] = added.get(hash) ?? [];
      return to && !other && from.length === 1 && changed.has(from[0][0])
        ? [[from[0][0], to[0]] as const]
        : [];
    }),
  );
}

function withMoves(contents: Contents, moves: ReadonlyMap<string, string>): Contents {
  return new Map([...contents].map(([path, file]) => [moves.get(path) ?? path, file]));
}

async function mergeFile(
  context: StagingContext,
  path: string,
  { base, ours, theirs }: Sides<FileContent | undefined>,
  labels: Labels,
): Promise<{ file: FileContent | undefined } | { conflict: Conflict }> {
  const mode = (ours && ours.mode !== base?.mode ? ours : (theirs ?? ours))?.mode ?? "644";
  const withMode = (file: FileContent | undefined) => ({ file: file && { ...file, mode } });
  if (ours?.hash === theirs?.hash || theirs?.hash === base?.hash) return withMode(ours);
  if (ours?.hash === base?.hash) return withMode(theirs);

  const [old = Buffer.alloc(0), mine, other] = [base?.read(), ours?.read(), theirs?.read()];
  const conflict = (what: string, marked: Buffer | undefined) => ({
    conflict: { kind: "content" as const, path, what, mode, labels, marked, ours: mine, theirs: other },
  });
  const isBinary = [old, mine, other].some((bytes) => bytes?.includes(0));
  if (!mine || !other) {
    const what = `is ${mine ? "changed" : "deleted"} in ${labels[0]} and ${other ? "changed" : "deleted"} in ${labels[1]}`;
    const side = (bytes: Buffer | undefined) =>
      bytes?.length && bytes.at(-1) !== 10 ? [bytes, "\n"] : [bytes ?? ""];
    const parts = [
      `<<<<<<< ${labels[0]}\n`,
      ...side(mine),
      "=======\n",
      ...side(other),
      `>>>>>>> ${labels[1]}\n`,
    ];
    return conflict(what, isBinary ? undefined : Buffer.concat(parts.map((part) => Buffer.from(part))));
  }
  if (isBinary) return conflict("is binary, and differs on both sides", undefined);
  // If they gave the file other line ends, every line would otherwise conflict.
  const ends = lineEndsOf(other);
  const converts = ends !== undefined && lineEndsOf(old) !== undefined && lineEndsOf(old) !== ends;
  const like = (bytes: Buffer) => (converts ? endedWith(assertDefined(ends), bytes) : bytes);
  const { bytes, hasConflicts } = await mergeText(
    { base: like(old), ours: like(mine), theirs: other },
    labels,
    {
      folder: context.newFolder(),
      signal: context.signal,
    },
  );
  if (!hasConflicts) return { file: fileOf(bytes, mode) };
  return conflict(base ? "has lines that both sides changed" : "is added by both sides", bytes);
}
