import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import type { LockedFile } from "../manifest/schemas/lockfile.js";
import { byBytes } from "../platform/collections.js";
import { readBytes } from "../platform/files.js";
import type { FileDiff } from "../types.js";

/** A larger file is named without a patch. */
const maxTextBytes = 1024 * 1024;
/** The time to compare grows with the square of the edits, so past this a file is shown as replaced whole. */
const maxEditedLines = 2_000;

export interface Side {
  folder: string;
  files: readonly LockedFile[];
  /** The paths among `files` that are not regular files, such as links, and so have no text to compare. */
  irregular?: ReadonlySet<string>;
}

/** Hides the secrets in a file's text, and keeps its lines. */
type Mask = (path: string, text: string) => string;

export function diffFolders(before: Side | undefined, after: Side | undefined, mask: Mask): FileDiff[] {
  const byPath = (side: Side | undefined) => new Map(side?.files.map((file) => [file.path, file]));
  const [olds, news] = [byPath(before), byPath(after)];
  return [...new Set([...olds.keys(), ...news.keys()])].toSorted(byBytes).flatMap((path): FileDiff | [] => {
    const [old, now] = [olds.get(path), news.get(path)];
    if (old?.hash === now?.hash && old?.mode === now?.mode) return [];
    return {
      path,
      action: !old ? "added" : now ? "modified" : "removed",
      oldMode: old?.mode ?? null,
      newMode: now?.mode ?? null,
      patch: old?.hash === now?.hash ? "" : patchOf(path, textOf(before, old), textOf(after, now), mask),
    };
  });
}

/** Null if there is no such file; undefined if it is not text that can be shown. */
function textOf(side: Side | undefined, file: LockedFile | undefined): string | null | undefined {
  if (!side || !file) return null;
  if (side.irregular?.has(file.path)) return undefined;
  const bytes = readBytes(join(side.folder, file.path), { length: maxTextBytes + 1 });
  return bytes.length <= maxTextBytes && !bytes.includes(0) && isUtf8(bytes) ? bytes.toString() : undefined;
}

function patchOf(
  path: string,
  old: string | null | undefined,
  now: string | null | undefined,
  mask: Mask,
): string | null {
  if (old === undefined || now === undefined) return null;
  const [from, to] = [old === null ? "/dev/null" : `a/${path}`, now === null ? "/dev/null" : `b/${path}`];
  const edits =
    old && now
      ? structuredPatch(from, to, old, now, undefined, undefined, {
          context: 3,
          maxEditLength: maxEditedLines,
        })
      : undefined;
  const patch = edits ?? {
    oldFileName: from,
    newFileName: to,
    oldHeader: undefined,
    newHeader: undefined,
    hunks: old || now ? [replacement(old ?? "", now ?? "")] : [],
  };
  // The real texts are compared, so that a changed secret still shows as a changed line.
  const [olds = [], news = []] = [old, now].map((text) => mask(path, text ?? "").split("\n"));
  const hunks = patch.hunks.map((hunk) => {
    let [oldAt, newAt] = [hunk.oldStart - 1, hunk.newStart - 1];
    const lines = hunk.lines.map((line) => {
      if (line.startsWith("-")) return `-${olds[oldAt++]}`;
      if (line.startsWith("+")) return `+${news[newAt++]}`;
      if (!line.startsWith(" ")) return line;
      oldAt++;
      return ` ${news[newAt++]}`;
    });
    return { ...hunk, lines };
  });
  return formatPatch({ ...patch, hunks }, FILE_HEADERS_ONLY);
}

function replacement(old: string, now: string): StructuredPatchHunk {
  const sideOf = (mark: string, text: string) => {
    const lines = text.split("\n").map((line) => mark + line);
    const isEnded = lines.at(-1) === mark;
    return isEnded
      ? { count: lines.length - 1, lines: lines.slice(0, -1) }
      : { count: lines.length, lines: [...lines, "\\ No newline at end of file"] };
  };
  const [removed, added] = [sideOf("-", old), sideOf("+", now)];
  return {
    oldStart: 1,
    oldLines: removed.count,
    newStart: 1,
    newLines: added.count,
    lines: [...removed.lines, ...added.lines],
  };
}
