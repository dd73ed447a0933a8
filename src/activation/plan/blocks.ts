import { readText } from "../../manifest/documents.js";
import type { Conflict } from "../../manifest/git-conflicts.js";
import { conflictMarkerOf, conflictsIn, linesOf } from "../../manifest/git-conflicts.js";
import { invalidFile } from "../../manifest/json.js";
import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
import { assertDefined } from "../../platform/collections.js";
import type { BlockPlacement } from "./placement.js";
import type { PlannedStep } from "./plan.js";
import { textStep } from "./plan.js";

/**
 * The step that gives a text file this block, if it needs one. The markers show which lines are skillpm's, so
 * no generation records a block, and an edit between the markers is replaced without asking.
 */
export function blockStep(scope: Scope, path: string, block: BlockPlacement): PlannedStep | undefined {
  const old = readText(diskPath(scope, path), path) ?? null;
  const text = withBlock(old, block, path);
  return text === old ? undefined : textStep(path, old, text);
}

/** The lines that a file has between these markers now, without those that mark a git conflict. */
export function linesInBlock(scope: Scope, path: string, markers: Markers): string[] {
  let isInside = false;
  return linesOf(readText(diskPath(scope, path), path) ?? "").flatMap((line) => {
    const side = sideOf(line, markers);
    if (side) isInside = side === "begin";
    return isInside && !side && !conflictMarkerOf(line) ? line.trim() : [];
  });
}

type Markers = BlockPlacement["markers"];

/** A line of the file, with its number there. */
interface Line {
  text: string;
  number: number;
}

/**
 * Gives null for a file that held nothing but the block, once the block is gone. A git conflict that touches the
 * block is merged if its sides differ only in skillpm's lines. Any other conflict keeps its bytes.
 */
export function withBlock(old: string | null, block: BlockPlacement, file: string): string | null {
  const byteOrderMark = old?.startsWith("\ufeff") ? "\ufeff" : "";
  const lines = linesOf(old?.slice(byteOrderMark.length) ?? "");
  if (block.lines.length === 0 && !lines.some((line) => sideOf(line, block.markers))) return old;
  const conflicts = conflictsAt(lines, block.markers);
  const newline = old?.includes("\r\n") ? "\r\n" : "\n";
  const [ours, theirs] = (["ours", "theirs"] as const).map((side) =>
    replaced(resolved(lines, conflicts, side), block, newline, file),
  );
  if (ours === theirs) return ours ? byteOrderMark + ours : null;
  const disputed = conflicts.find((one) => !isWithinBlock(one, block.markers)) ?? assertDefined(conflicts[0]);
  throw invalidFile(
    file,
    `:${disputed.from + 1}: has a git conflict that holds your own lines as well as skillpm's`,
    "Resolve it by hand, and keep one skillpm block, from either side. Then run the command again.",
  );
}

function sideOf(line: string, { begin, end }: Markers): "begin" | "end" | undefined {
  return line.trim() === begin ? "begin" : line.trim() === end ? "end" : undefined;
}

function isWithinBlock({ ours, theirs }: Conflict, markers: Markers): boolean {
  return ![...ours, ...theirs].some((line) => sideOf(line, markers));
}

/** The conflicts that lie in the block, or that hold one of its markers. */
function conflictsAt(lines: readonly string[], markers: Markers): Conflict[] {
  return conflictsIn(lines).filter(({ from, to }) => {
    const before = lines.slice(0, from).findLast((line) => sideOf(line, markers)) ?? "";
    return sideOf(before, markers) === "begin" || lines.slice(from, to).some((line) => sideOf(line, markers));
  });
}

function resolved(lines: readonly string[], conflicts: readonly Conflict[], side: "ours" | "theirs"): Line[] {
  return lines.flatMap((text, at) => {
    const conflict = conflicts.find(({ from, to }) => from <= at && at <= to);
    const texts = conflict ? (at === conflict.from ? conflict[side] : []) : [text];
    return texts.map((one) => ({ text: one, number: at + 1 }));
  });
}

/** The block takes the place of the first one. A merge can leave a second, which is as much skillpm's, and goes. */
function replaced(
  lines: readonly Line[],
  { markers, lines: inside }: BlockPlacement,
  newline: string,
  file: string,
): string {
  const broken = ({ number }: Line, problem: string) =>
    invalidFile(
      file,
      `:${number}: ${problem}`,
      "Delete the marker lines and skillpm's lines between them. Then run the command again.",
    );
  let block = inside.length === 0 ? "" : [markers.begin, ...inside, markers.end, ""].join(newline);
  let text = "";
  let begin: Line | undefined;
  for (const line of lines) {
    const side = sideOf(line.text, markers);
    if (side === (begin ? "begin" : "end")) throw broken(begin ?? line, "has unmatched skillpm markers");
    if (begin && conflictMarkerOf(line.text))
      throw broken(line, "has part of a git conflict between skillpm's markers");
    if (side === "end") [text, block] = [text + block, ""];
    else if (!side && !begin) text += line.text;
    if (side) begin = side === "begin" ? line : undefined;
  }
  if (begin) throw broken(begin, "has unmatched skillpm markers");
  return text + (block === "" || text === "" || text.endsWith("\n") ? "" : newline) + block;
}
