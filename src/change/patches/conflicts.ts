// A conflict is resolved in the state folder, which no agent reads and git ignores. Its files lie in a folder that is
// named for the three versions of each, so a resolution is only ever used for the conflict that it was made for.

import { readFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { statePath } from "../../activation/history/state-folder.js";
import type { StagingContext } from "../../install/sources/source.js";
import { conflictMarkerOf, linesOf } from "../../manifest/git-conflicts.js";
import { invalidFile } from "../../manifest/json.js";
import {
  endedWith,
  type FileContent,
  fileOf,
  lineEndsOf,
  writeContents,
} from "../../manifest/patches/contents.js";
import type { LockedFile } from "../../manifest/schemas/lockfile.js";
import { assertDefined, memoised } from "../../platform/collections.js";
import { flush, flushablePaths } from "../../platform/durable.js";
import { isSystemError, listed, messageOf, SkillpmError } from "../../platform/errors.js";
import { lstatIfExists, makeFolder, move, namesIn, removeIfEmpty } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand, shellWord } from "../../platform/hints.js";
import { invocation } from "../../platform/invocation.js";
import { inside, isWithin, toPosix } from "../../platform/paths.js";

export interface Conflict {
  path: string;
  /** What is wrong, in words that follow the path. */
  what: string;
  mode: LockedFile["mode"];
  labels: readonly [ours: string, theirs: string];
  /** The text with conflict markers, or undefined for a binary file. */
  marked: Buffer | undefined;
  /** Undefined on a side that has no such file. */
  ours: Buffer | undefined;
  theirs: Buffer | undefined;
}

export interface OpenConflicts {
  name: string;
  folder: string;
  conflicts: Conflict[];
}

/** The folders whose resolutions a command has used. */
const usedBy = memoised((_context: StagingContext) => new Set<string>());

/** Takes what the user has resolved of these conflicts, and gives the rest. If they are new, it writes them out. */
export async function resolutionsOf(
  context: StagingContext,
  name: string,
  all: readonly Conflict[],
  { mayWrite }: { mayWrite: boolean },
): Promise<Omit<OpenConflicts, "name"> & { resolved: Map<string, FileContent | undefined> }> {
  const versions = all.map(({ path, marked, ours, theirs }) => [
    path,
    ...[marked, ours, theirs].map((one) => one && sha256(one)),
  ]);
  const folder = statePath(context.scope, "conflicts", name, sha256(JSON.stringify(versions)).slice(0, 8));
  const resolved = new Map<string, FileContent | undefined>();
  if (all.length > 0 && lstatIfExists(folder)) {
    usedBy(context).add(folder);
    for (const conflict of all) {
      const bytes = readResolution(inside(folder, conflict.path), conflict);
      if (!bytes || !hasMarkers(bytes, conflict))
        resolved.set(conflict.path, bytes && fileOf(bytes, conflict.mode));
    }
  } else if (all.length > 0 && mayWrite) {
    // A missing file counts as resolved by deleting it, so the folder must appear whole or not at all.
    const staged = context.newFolder();
    writeContents(new Map(all.flatMap(filesFor)), staged);
    await flush(flushablePaths(staged));
    makeFolder(dirname(folder));
    move(staged, folder);
  }
  return { folder, resolved, conflicts: all.filter(({ path }) => !resolved.has(path)) };
}

function filesFor({ path, marked, labels, ours, theirs }: Conflict): [string, FileContent][] {
  if (marked) return [[path, fileOf(marked, "644")]];
  const [own, other] = [`${path}.ours`, `${path}.theirs`];
  const advice = (bytes: Buffer | undefined, file: string) =>
    bytes
      ? `To take this side, copy ${basename(file)} over this file.`
      : "To take this side, delete this file.";
  const note = `<<<<<<< ${labels[0]}\n${advice(ours, own)}\n=======\n${advice(theirs, other)}\n>>>>>>> ${labels[1]}\n`;
  const files: [string, Buffer | undefined][] = [
    [path, Buffer.from(note)],
    [own, ours],
    [other, theirs],
  ];
  return files.flatMap(([file, bytes]) => (bytes ? [[file, fileOf(bytes, "644")]] : []));
}

/** Undefined if the user chose to have no such file. */
function readResolution(file: string, { marked, ours, theirs }: Conflict): Buffer | undefined {
  const stats = lstatIfExists(file);
  if (!stats) return undefined;
  if (!stats.isFile()) throw invalidFile(file, " is not a regular file");
  const bytes = readFileSync(file);
  // In an editor, taking the side that deleted a file leaves it empty.
  if (bytes.length === 0 && (!ours || !theirs)) return undefined;
  const ends = marked && lineEndsOf(theirs ?? assertDefined(ours));
  return ends && lineEndsOf(bytes) ? endedWith(ends, bytes) : bytes;
}

/** A file may have lines of its own that look like markers, as under a heading. Those do not count. */
function hasMarkers(bytes: Buffer, { ours, theirs }: Conflict): boolean {
  const markersIn = (text: Buffer | undefined) =>
    linesOf(text?.toString() ?? "")
      .filter((line) => conflictMarkerOf(line))
      .map((line) => line.trim());
  const [found, own, other] = [markersIn(bytes), markersIn(ours), markersIn(theirs)];
  const count = (lines: readonly string[], line: string) => lines.filter((one) => one === line).length;
  return [...new Set(found)].some((line) => count(found, line) > count(own, line) + count(other, line));
}

export function conflictError(
  context: StagingContext,
  open: readonly OpenConflicts[],
  isDryRun: boolean,
): SkillpmError {
  const { scope, command } = context;
  const { args, cwd = process.cwd() } = invocation();
  const shown = (path: string) => (isWithin(cwd, path) ? toPosix(relative(cwd, path)) : path);
  const names = open.map(({ name }) => name);
  const lines = open.flatMap(({ name, folder, conflicts }) =>
    conflicts.flatMap(({ path, what }) => [
      `${name}: ${path} ${what}`,
      ...(isDryRun ? [] : [`  ${shown(inside(folder, path))}`]),
    ]),
  );
  const again = args
    ? `\`skillpm ${args
        .filter((word) => word !== "--dry-run")
        .map(shellWord)
        .join(" ")}\``
    : `\`${command}\``;
  const earlier = open.flatMap(({ name, folder }) =>
    namesIn(statePath(scope, "conflicts", name))
      .map((key) => statePath(scope, "conflicts", name, key))
      .filter((other) => other !== folder && !usedBy(context).has(other)),
  );
  const hint = [
    isDryRun
      ? `Run ${again} to get files in which you can resolve that.`
      : `Resolve the conflict markers in those copies, which no agent reads, and run ${again} again.`,
    ...(earlier.length > 0
      ? [`An earlier conflict, with any work of yours on it, is in ${earlier.map(shown).join(" and ")}.`]
      : []),
    ...(command === "update"
      ? [`To update only the rest, add \`--exclude ${names.map(shellWord).join(" ")}\`.`]
      : []),
    `To give up your changes, run ${quotedCommand`patch --drop ${names}`}.`,
  ];
  return new SkillpmError(
    "patch-conflict",
    `Nothing was changed, since these cannot be merged:${listed(lines)}`,
    hint.join(" "),
  );
}

/** Once a change is committed, its resolutions are in the patch. A crash before this leaves only spare files. */
export function clearResolved(context: StagingContext): void {
  try {
    for (const folder of usedBy(context)) {
      // Half of such a folder would read as a resolution that deletes files.
      const aside = context.newFolder();
      makeFolder(dirname(aside));
      move(folder, aside);
      for (const parent of [dirname(folder), statePath(context.scope, "conflicts")]) removeIfEmpty(parent);
    }
  } catch (error) {
    if (!isSystemError(error)) throw error;
    context.warn("cleanup", `A resolved conflict's files are not tidied away: ${messageOf(error)}`);
  }
}
