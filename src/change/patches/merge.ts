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
import { assertDefined, groupBy } from "../../platform/collections.js";
import { mergeText } from "../../platform/merge-text.js";
import type { ChangeOptions } from "../../types.js";
import { type Conflict, conflictError, type OpenConflicts, resolutionsOf } from "./conflicts.js";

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
  const open: OpenConflicts[] = [];
  const decided = new Set<string>();
  return {
    async merge(name, given, labels) {
      const moves = movesOf(given);
      const { theirs } = given;
      const [base, ours] = [withMoves(given.base, moves), withMoves(given.ours, moves)];
      const merged = new Map(theirs);
      const conflicts: Conflict[] = [];
      const put = (path: string, file: FileContent | undefined) =>
        file ? merged.set(path, file) : merged.delete(path);
      for (const path of changedPaths(base, ours)) {
        const sides = { base: base.get(path), ours: ours.get(path), theirs: theirs.get(path) };
        const result = await mergeFile(context, path, sides, labels);
        if ("conflict" in result) conflicts.push(result.conflict);
        else put(path, result.file);
      }
      const { resolved, ...rest } = await resolutionsOf(context, name, conflicts, { mayWrite: !dryRun });
      for (const [path, file] of resolved) put(path, file);
      for (const path of [...moves.keys(), ...resolved.keys()]) decided.add(`${name}/${path}`);
      if (rest.conflicts.length === 0) return merged;
      open.push({ name, ...rest });
      return undefined;
    },
    wasDecided: (name, path) => decided.has(`${name}/${path}`),
    refuseConflicts() {
      if (open.length > 0) throw conflictError(context, open, dryRun);
    },
  };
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
    conflict: { path, what, mode, labels, marked, ours: mine, theirs: other },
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
