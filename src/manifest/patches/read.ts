// A patch file comes with the repository, and is reviewed by reading it. So whatever looks like a change must be
// applied as it reads, or the whole file is refused.

import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { gitModes } from "../../platform/checkout.js";
import { messageOf, SkillpmError } from "../../platform/errors.js";
import { hasConflictMarkers } from "../git-conflicts.js";
import { pathsProblem } from "../path-rules.js";
import type { LockedFile } from "../schemas/lockfile.js";
import { type BinaryBlock, binaryHeading, readBlocks } from "./binary.js";
import { invalidPatch } from "./record.js";

/** A file before its change, or after it. */
export interface Side {
  /** Undefined if there is no file on this side. */
  path: string | undefined;
  /** Undefined if the patch does not say. */
  mode: LockedFile["mode"] | undefined;
  /** For each hunk: its lines on this side, with their ends, and the index of the first. */
  hunks: { start: number; lines: string[] }[];
  binary: BinaryBlock | undefined;
}

export type FileChange = readonly [before: Side, after: Side];

const firstHeader = /(?<=^|\n)(?:diff --git |--- [^\n]*\n\+\+\+ )/;

/** What somebody wrote above the first change, such as why the patch is needed. */
export function noteOf(text: string): string {
  return text.slice(0, firstHeader.exec(text)?.index);
}

/** Reads the changes in the patch of the package `name`. */
export function readPatch(name: string, text: string): FileChange[] {
  if (hasConflictMarkers(text)) throw invalidPatch(name, "has a git conflict");
  const note = noteOf(text);
  if (/(^|\n)@@ -\d/.test(note)) throw invalidPatch(name, "has a hunk without the name of its file");
  const sections = text.slice(note.length).split(/(?<=\n)(?=diff --git )/);
  return sections.filter(Boolean).flatMap((section) => readSection(name, withoutMail(section)));
}

/** `git format-patch` ends each commit with a signature, and may go on with the message of the next. */
function withoutMail(section: string): string {
  const next = section.search(/(?<=\n)From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\n/);
  const isMessage = next >= 0 && !/\n(@@ -\d|\+\+\+ |GIT binary patch\n)/.test(section.slice(next));
  const own = isMessage ? section.slice(0, next) : section;
  // A hunk that removes "- " has the same line, but no plain text follows it there.
  const start = own.lastIndexOf("\n-- \n") + 1;
  const signature = own.slice(start + "-- \n".length);
  return start > 0 && /^\S/.test(signature) && !/(^|\n)[-+@\\]/.test(signature) ? own.slice(0, start) : own;
}

function readSection(name: string, section: string): FileChange[] {
  const [head = "", ...below] = section.split(`\n${binaryHeading}\n`);
  const title = section.slice(0, section.indexOf("\n"));
  const refuse = (problem: string) => invalidPatch(name, `cannot be read below "${title}": ${problem}`);
  let files: StructuredPatch[];
  try {
    files = parsePatch(head);
  } catch (error) {
    throw refuse(messageOf(error));
  }
  // The parser passes over lines that it does not expect.
  const isChange = (line: string) => line.startsWith("+") || line.startsWith("-");
  const understood = files.flatMap(({ hunks }) =>
    hunks.length === 0 ? [] : ["---", "+++", ...hunks.flatMap(({ lines }) => lines.filter(isChange))],
  );
  if (understood.length !== head.split("\n").filter(isChange).length)
    throw refuse("it has changed lines that belong to no hunk");
  const blocks = below.length === 0 ? [] : below.length === 1 && readBlocks(below.join(""));
  if (!blocks || (blocks.length > 0 && (files.length > 1 || understood.length > 0)))
    throw refuse("its binary data is damaged");
  return files.map((file) => {
    if (file.isBinary)
      throw refuse("it names a binary file without its bytes, which `git diff --binary` gives");
    if (file.isCopy) throw refuse("it copies a file, where it must add one");
    if (file.hunks.some(({ oldStart, newStart }) => Number.isNaN(oldStart + newStart)))
      throw refuse("a hunk's @@ line is damaged");
    const before: Side = {
      path: file.isCreate ? undefined : pathOf(name, file.oldFileName),
      mode: modeOf(name, file.oldMode),
      hunks: file.hunks.map((hunk) => ({ start: hunk.oldStart - 1, lines: linesWithout("+", hunk) })),
      binary: blocks[1],
    };
    const after: Side = {
      path: file.isDelete ? undefined : pathOf(name, file.newFileName),
      mode: modeOf(name, file.newMode),
      hunks: file.hunks.map((hunk) => ({ start: hunk.newStart - 1, lines: linesWithout("-", hunk) })),
      binary: blocks[0],
    };
    const paths = new Set([before.path ?? [], after.path ?? []].flat());
    if (paths.size !== (file.isRename ? 2 : 1)) throw refuse("it does not name one file");
    return [before, after];
  });
}

function pathOf(name: string, written = ""): string | undefined {
  if (written === "/dev/null") return undefined;
  const path = written.replace(/^[ab]\//, "");
  const problem = pathsProblem([path]);
  if (problem) throw unsafe(name, problem);
  return path;
}

function modeOf(name: string, written: string | undefined): LockedFile["mode"] | undefined {
  const mode = (["644", "755"] as const).find((one) => gitModes[one] === written);
  if (written !== undefined && !mode) throw unsafe(name, `the mode ${written} is not that of a regular file`);
  return mode;
}

function unsafe(name: string, problem: string): SkillpmError {
  const { message, hint } = invalidPatch(name, `is refused: ${problem}`);
  return new SkillpmError("unsafe-path", message, hint);
}

function linesWithout(mark: "+" | "-", { lines }: StructuredPatchHunk): string[] {
  return lines.flatMap((line, at) => {
    if (line.startsWith(mark) || line.startsWith("\\")) return [];
    return line.slice(1) + (lines[at + 1]?.startsWith("\\") ? "" : "\n");
  });
}
