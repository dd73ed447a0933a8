import { assertDefined } from "../../platform/collections.js";
import { limits } from "../limits.js";
import { pathsProblem } from "../path-rules.js";
import { bytesFrom } from "./binary.js";
import { type Contents, type FileContent, fileOf, lineEndsOf } from "./contents.js";
import { type FileChange, readPatch } from "./read.js";
import { invalidPatch } from "./record.js";

/** Looking for a hunk that nearly matches everywhere takes quadratic time, so one patch may compare only this much. */
const mostComparedLines = 100_000_000;

interface Search {
  linesLeft: number;
}

/** The package after its patch. This touches no disk, so a patch can change nothing but the result. */
export function applyPatch(name: string, text: string, unpatched: Contents): Contents {
  return applyChanges(name, readPatch(name, text), unpatched);
}

/** The package before its patch. A patch holds all that it takes away, so this needs no source. */
export function revertPatch(name: string, text: string, patched: Contents): Contents {
  const reversed = readPatch(name, text).map(([before, after]): FileChange => [after, before]);
  return applyChanges(name, reversed.toReversed(), patched);
}

function applyChanges(name: string, changes: readonly FileChange[], given: Contents): Contents {
  const contents = new Map(given);
  const refuse = (problem: string) => invalidPatch(name, `does not apply to ${name}: ${problem}`);
  const search = { linesLeft: mostComparedLines };
  let room: number = limits.packageBytes;
  for (const [from, to] of changes) {
    const old = from.path === undefined ? undefined : contents.get(from.path);
    if (from.path !== undefined && !contents.delete(from.path)) throw refuse(`it has no ${from.path}`);
    if (to.path !== undefined && contents.has(to.path)) throw refuse(`it has a ${to.path} already`);
    const mode = to.mode ?? old?.mode ?? "644";
    let file: FileContent = old ? { ...old, mode } : fileOf(Buffer.alloc(0), mode);
    if (to.binary || to.hunks.length > 0 || to.path === undefined) {
      const bytes = to.binary
        ? withBinary(file.read(), [from, to], room)
        : withHunks(file.read(), [from, to], search);
      if (!bytes || (to.path === undefined && bytes.length > 0))
        throw refuse(`${from.path ?? to.path} is not as the patch expects`);
      room -= bytes.length;
      if (room < 0) throw refuse("the result is over the limit of a package's size");
      file = fileOf(bytes, mode);
    }
    if (to.path !== undefined) contents.set(to.path, file);
  }
  const problem = pathsProblem(contents.keys());
  if (problem) throw refuse(problem);
  return contents;
}

/** The block that leads back must give the old bytes, or the patch was made for another file. */
function withBinary(old: Buffer, [from, to]: FileChange, room: number): Buffer | undefined {
  const bytes = bytesFrom(assertDefined(to.binary), old, room);
  return bytes && bytesFrom(assertDefined(from.binary), bytes, limits.packageBytes)?.equals(old)
    ? bytes
    : undefined;
}

/** As in git, a hunk may have moved, but every line of it must match. */
function withHunks(old: Buffer, [from, to]: FileChange, search: Search): Buffer | undefined {
  // In Latin-1 each character is one byte, so the lines that no hunk touches keep their bytes in any encoding.
  const lines = old.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
  // An editor may have taken the CRs out of the patch of a file that has them.
  const lacksCr =
    lineEndsOf(old) === "crlf" &&
    ![...from.hunks, ...to.hunks].some((hunk) => hunk.lines.some((line) => line.endsWith("\r\n")));
  const asBytes = (line: string) =>
    Buffer.from(lacksCr ? line.replace("\n", "\r\n") : line).toString("latin1");
  const parts: string[][] = [];
  let done = 0;
  for (const [index, hunk] of from.hunks.entries()) {
    const at = findLines(lines, hunk.lines.map(asBytes), hunk.start, done, search);
    if (at === undefined) return undefined;
    parts.push(lines.slice(done, at), assertDefined(to.hunks[index]).lines.map(asBytes));
    done = at + hunk.lines.length;
  }
  return Buffer.from([...parts, lines.slice(done)].flat().join(""), "latin1");
}

/** The place nearest to `expected`, and not before `first`, that has these lines. */
function findLines(
  lines: readonly string[],
  wanted: readonly string[],
  expected: number,
  first: number,
  search: Search,
): number | undefined {
  const last = lines.length - wanted.length;
  const isAt = (at: number) =>
    at >= first &&
    at <= last &&
    wanted.every((line, offset) => search.linesLeft-- > 0 && line === lines[at + offset]);
  const start = Math.min(Math.max(expected, first), last);
  for (let distance = 0; distance <= last - first && search.linesLeft > 0; distance++) {
    const found = [start + distance, start - distance].find(isAt);
    if (found !== undefined) return found;
  }
  return undefined;
}
