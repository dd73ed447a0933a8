import { formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import { gitModes } from "../../platform/checkout.js";
import { binaryLines } from "./binary.js";
import { type Contents, changedPaths, type FileContent, isText } from "./contents.js";

/** The time to compare grows with the square of the edits, so a file with more is written as replaced whole. */
const maxEditedLines = 2_000;

/** The difference between two packages, as `git diff --binary` would write it in the package's folder. */
export function writePatch(before: Contents, after: Contents): string {
  return changedPaths(before, after)
    .map((path) => sectionOf(path, before.get(path), after.get(path)))
    .join("");
}

/** The lines with any text that a change adds and removes, each with its + or -. */
export function changedLines(before: FileContent | undefined, after: FileContent | undefined): Set<string> {
  const [old, now] = [before?.read(), after?.read()];
  const hunks = isText(old) && isText(now) ? hunksBetween(old?.toString() ?? "", now?.toString() ?? "") : [];
  return new Set(
    hunks.flatMap(({ lines }) => lines.map((line) => line.trimEnd()).filter((line) => /^[+-]./.test(line))),
  );
}

function sectionOf(path: string, before: FileContent | undefined, after: FileContent | undefined): string {
  const [old, now] = before?.hash === after?.hash ? [] : [before?.read(), after?.read()];
  const isBinary = !isText(old) || !isText(now);
  const hasNewMode = before?.mode !== after?.mode;
  const section = formatPatch({
    isGit: true,
    isCreate: !before,
    isDelete: !after,
    oldFileName: before ? `a/${path}` : "/dev/null",
    newFileName: after ? `b/${path}` : "/dev/null",
    oldHeader: undefined,
    newHeader: undefined,
    ...(hasNewMode && before && { oldMode: gitModes[before.mode] }),
    ...(hasNewMode && after && { newMode: gitModes[after.mode] }),
    hunks: isBinary ? [] : hunksBetween(old?.toString() ?? "", now?.toString() ?? ""),
  });
  return isBinary ? section + binaryLines(old, now) : section;
}

function hunksBetween(old: string, now: string): StructuredPatchHunk[] {
  const options = { context: 3, maxEditLength: maxEditedLines };
  const patch = structuredPatch("", "", old, now, undefined, undefined, options);
  if (patch) return patch.hunks;
  const [removed, added] = [wholeText("-", old), wholeText("+", now)];
  const lines = [...removed.lines, ...added.lines];
  return [{ oldStart: 1, oldLines: removed.count, newStart: 1, newLines: added.count, lines }];
}

function wholeText(mark: string, text: string): { count: number; lines: string[] } {
  const lines = text.split("\n").map((line) => mark + line);
  return lines.at(-1) === mark
    ? { count: lines.length - 1, lines: lines.slice(0, -1) }
    : { count: lines.length, lines: [...lines, "\\ No newline at end of file"] };
}
