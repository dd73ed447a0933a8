import { readText } from "../../manifest/documents.js";
import { invalidFile } from "../../manifest/json.js";
import type { Scope } from "../../manifest/scope.js";
import { diskPath } from "../../manifest/scope.js";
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

/** Gives null for a file that held nothing but the block, once the block is gone. */
function withBlock(old: string | null, { markers, lines }: BlockPlacement, file: string): string | null {
  const { begin, end } = markers;
  const text = old ?? "";
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const block = lines.length === 0 ? "" : [begin, ...lines, end, ""].join(newline);
  const [from, to] = [text.indexOf(begin), text.indexOf(end)];
  if (from < 0 && to < 0) {
    if (block === "") return old;
    return text + (text === "" || text.endsWith("\n") ? "" : newline) + block;
  }
  if (from < 0 || to < from || text.lastIndexOf(begin) !== from) {
    throw invalidFile(
      file,
      " has unmatched skillpm markers",
      "Delete the marker lines and what is between them.",
    );
  }
  return text.slice(0, from) + block + text.slice(to + end.length).replace(/^\r?\n/, "") || null;
}
