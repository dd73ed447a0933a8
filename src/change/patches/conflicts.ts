// A conflict is resolved in a copy in the state folder, which no agent reads and git ignores.

import { readFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import type { StagingContext } from "../../install/sources/source.js";
import { conflictMarkerOf, linesOf } from "../../manifest/git-conflicts.js";
import {
  type Contents,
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
import { lstatIfExists, makeFolder, move } from "../../platform/files.js";
import { sha256 } from "../../platform/hash.js";
import { quotedCommand, shellWord } from "../../platform/hints.js";
import { invocation } from "../../platform/invocation.js";
import { inside, isWithin, toPosix } from "../../platform/paths.js";
import { copyFolder, copyFoldersOf, discardCopyFolder, filesInCopyFolder, holdsEdits } from "./copies.js";

export type Conflict = ContentConflict | PathClash;

interface ContentConflict {
  kind: "content";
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

/** Our file cannot lie beside one of theirs, as when they have a folder of its name. */
export interface PathClash {
  kind: "clash";
  path: string;
  what: string;
  ours: FileContent;
  theirs: LockedFile;
  /** Whether our file could have this path instead. */
  fits: (path: string) => boolean;
}

export interface OpenConflict {
  name: string;
  conflict: Conflict;
  copy: string;
}

/** The folders of the conflicts that a command has met, each with its package and the copy in it. */
const metBy = memoised((_context: StagingContext) => new Map<string, Omit<OpenConflict, "conflict">>());

/** The packages for which a command gives up one side's patch in a merge. Their patch files must be saved. */
export const overruledBy = memoised((_context: StagingContext) => new Set<string>());

/** The files that the user has put in the place of a conflict's. If it is still open, its copy is written out. */
export async function resolutionOf(
  context: StagingContext,
  name: string,
  conflict: Conflict,
  { mayWrite }: { mayWrite: boolean },
): Promise<{ files: Contents } | { open: OpenConflict }> {
  const { kind, path } = conflict;
  const written = new Map(
    kind === "clash" ? [[path, fileOf(conflict.ours.read(), "644")]] : filesFor(conflict),
  );
  const versions =
    kind === "clash" ? conflict.theirs : [conflict.ours, conflict.theirs].map((one) => one && sha256(one));
  const folder = copyFolder(context.scope, name, versions, written);
  const copy = inside(folder, path);
  metBy(context).set(folder, { name, copy });
  const exists = lstatIfExists(folder) !== undefined;
  const files = exists && (kind === "clash" ? renamedIn(folder, conflict) : resolvedIn(copy, conflict));
  if (files) return { files };
  if (mayWrite && (!exists || (kind === "content" && !lstatIfExists(copy)))) {
    // A missing file can count as resolved by deleting it, so a new folder must appear whole or not at all.
    const staged = context.newFolder();
    writeContents(written, staged);
    await flush(flushablePaths(staged));
    makeFolder(dirname(exists ? copy : folder));
    if (exists) move(inside(staged, path), copy);
    else move(staged, folder);
  }
  return { open: { name, conflict, copy } };
}

/** The copies from which this command has taken resolutions for a package, as a message shows them. */
export function resolvedCopies(context: StagingContext, name: string): string[] {
  return [...metBy(context)].flatMap(([folder, one]) =>
    one.name === name ? shown(lstatIfExists(one.copy) ? one.copy : folder) : [],
  );
}

function filesFor({ path, marked, labels, ours, theirs }: ContentConflict): [string, FileContent][] {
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

/** Undefined until the user has resolved it. Only a file that one side deleted can be resolved by deleting it. */
function resolvedIn(copy: string, conflict: ContentConflict): Contents | undefined {
  const { path, mode, marked, ours, theirs } = conflict;
  const stats = lstatIfExists(copy);
  if (stats && !stats.isFile()) {
    const hint = "Put your resolution there as a file, and try again.";
    throw new SkillpmError("invalid-file", `${shown(copy)} is not a regular file.`, hint);
  }
  // In an editor, taking the side that deleted a file leaves it empty.
  if (!stats?.size && (!ours || !theirs)) return new Map();
  if (!stats) return undefined;
  const found = readFileSync(copy);
  const ends = marked && lineEndsOf(theirs ?? assertDefined(ours));
  const bytes = ends && lineEndsOf(found) ? endedWith(ends, found) : found;
  return hasMarkers(bytes, conflict) ? undefined : new Map([[path, fileOf(bytes, mode)]]);
}

/** Undefined until the user has deleted the copy, or moved it to a path that fits. */
function renamedIn(folder: string, { ours, fits }: PathClash): Contents | undefined {
  const files = filesInCopyFolder(folder);
  if (!files || files.size > 1 || ![...files.keys()].every(fits)) return undefined;
  return new Map([...files].map(([path, file]) => [path, { ...file, mode: ours.mode }]));
}

/** A file may have lines of its own that look like markers, as under a heading. Those do not count. */
function hasMarkers(bytes: Buffer, { ours, theirs }: ContentConflict): boolean {
  const markersIn = (text: Buffer | undefined) =>
    linesOf(text?.toString() ?? "")
      .filter((line) => conflictMarkerOf(line))
      .map((line) => line.trim());
  const [found, own, other] = [markersIn(bytes), markersIn(ours), markersIn(theirs)];
  const count = (lines: readonly string[], line: string) => lines.filter((one) => one === line).length;
  return [...new Set(found)].some((line) => count(found, line) > count(own, line) + count(other, line));
}

function shown(path: string): string {
  const { cwd = process.cwd() } = invocation();
  return isWithin(cwd, path) ? toPosix(relative(cwd, path)) : path;
}

export function conflictError(
  context: StagingContext,
  open: readonly OpenConflict[],
  { isDryRun, stopsAll }: { isDryRun: boolean; stopsAll: boolean },
): SkillpmError {
  const { scope, command } = context;
  const { args } = invocation();
  const names = [...new Set(open.map(({ name }) => name))];
  const lines = open.flatMap(({ name, conflict: { path, what }, copy }) => [
    `${name}: ${path} ${what}`,
    ...(isDryRun ? [] : [`  ${shown(copy)}`]),
  ]);
  const again = args
    ? `\`skillpm ${args
        .filter((word) => word !== "--dry-run")
        .map(shellWord)
        .join(" ")}\``
    : `\`${command}\``;
  const earlier = names
    .flatMap((name) => copyFoldersOf(scope, name))
    .filter((folder) => !metBy(context).has(folder) && holdsEdits(folder));
  const has = (kind: Conflict["kind"]) => open.some(({ conflict }) => conflict.kind === kind);
  const task = has("content")
    ? "Resolve the conflict markers in those copies"
    : "Rename or delete those copies";
  const hint = [
    isDryRun
      ? `Run ${again} to get files in which you can resolve that.`
      : `${task}, which no agent reads, and run ${again} again.`,
    ...(!isDryRun && has("content") && has("clash")
      ? ["Where a path clashes, rename or delete the copy."]
      : []),
    ...(earlier.length > 0
      ? [`An earlier conflict, with work of yours on it, is in ${earlier.map(shown).join(" and ")}.`]
      : []),
    ...(command === "update" && stopsAll
      ? [`To update only the rest, add \`--exclude ${names.map(shellWord).join(" ")}\`.`]
      : []),
    `To give up your changes, run ${quotedCommand`patch --drop ${names}`}.`,
  ];
  return new SkillpmError(
    "patch-conflict",
    `${stopsAll ? "Nothing was changed, since these" : "These"} cannot be merged:${listed(lines)}`,
    hint.join(" "),
  );
}

/** Once a change is committed, its resolutions are in the patch. A crash before this leaves only spare files. */
export function clearResolved(context: StagingContext, except: ReadonlySet<string>): void {
  try {
    for (const [folder, { name }] of metBy(context)) if (!except.has(name)) discardCopyFolder(folder);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    context.warn("cleanup", `A resolved conflict's files are not tidied away: ${messageOf(error)}`);
  }
}
