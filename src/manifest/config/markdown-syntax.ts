import { conflictsIn, linesOf } from "../git-conflicts.js";
import { invalidFile } from "../json.js";
import type { ConfigSyntax, Item } from "./entries.js";
import { itemOf } from "./entries.js";

/** One package's text, between two comments that name it. */
interface Block {
  name: string;
  /** All that lies between the two markers. */
  inside: string;
  /** The user's text up to the next block, or to the end of the file. */
  after: string;
}

interface Blocks {
  /** The user's text before the first block. */
  head: string;
  blocks: Block[];
}

/** A marker counts only at the start of a line, so that a sentence can mention one. */
const marker = /(?<=^\ufeff?)<!-- skillpm: (begin|end) (\S+) -->/gm;

/**
 * An entry is a marked block in a file of instructions, and its one key is the package's name. A new block
 * goes last, after a blank line. A removal needs no record to undo that, so it is exact in a fresh clone too.
 */
export const markdownSyntax: ConfigSyntax = {
  read(text, file) {
    const items = new Map(parse(text, file).blocks.map(({ name, inside }) => [name, [itemIn(inside)]]));
    return ({ keys }) => items.get(keys.join("/")) ?? [];
  },

  edit(old, { file, additions, removals }) {
    if (old === null && additions.length === 0) return null;
    const newline = newlineOf(old ?? "");
    const document = parse(old ?? "", file);
    const byName = new Map(document.blocks.map((block) => [block.name, block]));
    for (const { keys, item } of additions) {
      const name = keys.join("/");
      const inside = item.text ?? `\n\n${String(item.value)}\n\n`.replaceAll("\n", newline);
      const block = byName.get(name);
      if (block) block.inside = inside;
      else if (old === null && document.blocks.length === 0)
        document.blocks.push({ name, inside, after: newline });
      else append(document, name, inside);
    }
    const unwanted = new Map(removals.map(({ keys, hash }) => [keys.join("/"), hash]));
    return printWithout(document, ({ name, inside }) => unwanted.get(name) === itemIn(inside).hash);
  },
};

/** Text as a block can hold it: a line that would be read as a marker is escaped. */
export function asBlockText(text: string): string {
  return text.replace(/\r\n?/g, "\n").trim().replace(marker, "\\$&");
}

export function blockNamesIn(text: string, file: string): string[] {
  return parse(text, file).blocks.map(({ name }) => name);
}

/** Whether skillpm made this file, and nobody has added to it. It goes with its last block. */
export function hasOnlyBlocks(text: string, file: string): boolean {
  return printWithout(parse(text, file), () => true) === null;
}

/** Neither git's line ends nor a formatter's blank lines beside the markers are an edit. */
function itemIn(inside: string): Item {
  return { ...itemOf(inside.replaceAll("\r\n", "\n").trim()), text: inside };
}

function newlineOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** With a block's marker on one side of a conflict, any edit could take half of the conflict with it. */
function refuseConflict(text: string, file: string): void {
  const lines = text.includes("<<<<<<<") ? linesOf(text) : [];
  const conflict = conflictsIn(lines).find(
    ({ from, to }) => lines.slice(from, to).join("").search(marker) >= 0,
  );
  if (!conflict) return;
  throw invalidFile(
    file,
    `:${conflict.from + 1}: has a git conflict that runs through a block of skillpm's`,
    "Resolve it by hand: keep your own text, and keep or delete each block whole. skillpm writes a missing one again.",
  );
}

function parse(text: string, file: string): Blocks {
  refuseConflict(text, file);
  const markers = [...text.matchAll(marker)];
  const blocks = new Map<string, Block>();
  const broken = ({ index }: RegExpExecArray, problem: string) =>
    invalidFile(
      file,
      `:${text.slice(0, index).split("\n").length}: ${problem}`,
      "Put the markers right, or delete them and what is between them.",
    );
  for (const [at, begin] of markers.entries()) {
    if (at % 2 === 1) continue;
    const [{ 1: side, 2: name = "" }, end] = [begin, markers[at + 1]];
    if (side === "end") throw broken(begin, `the block of ${name} ends here, but has no beginning`);
    if (end?.[1] !== "end" || end[2] !== name)
      throw broken(begin, `the block of ${name} begins here, but has no end`);
    if (blocks.has(name)) throw broken(begin, `${name} has a second block here`);
    blocks.set(name, {
      name,
      inside: text.slice(begin.index + begin[0].length, end.index),
      after: text.slice(end.index + end[0].length, markers[at + 2]?.index),
    });
  }
  return { head: text.slice(0, markers[0]?.index), blocks: [...blocks.values()] };
}

/** The block goes before the file's last line end, so the file keeps having one, or lacking one. */
function append(document: Blocks, name: string, inside: string): void {
  const last = document.blocks.at(-1);
  const tail = last?.after ?? document.head;
  const after = /\r?\n$/.exec(tail.slice(-2))?.[0] ?? "";
  const before = tail.slice(0, tail.length - after.length) + newlineOf(inside).repeat(2);
  if (last) last.after = before;
  else document.head = before;
  document.blocks.push({ name, inside, after });
}

/** A block takes with it the two line ends before it or, at the top of the file, the two after it. */
function printWithout({ head, blocks }: Blocks, goes: (block: Block) => boolean): string | null {
  const parts: string[] = [];
  let gap = head;
  let isFileGone = false;
  for (const block of blocks) {
    const { name, inside, after } = block;
    const newline = newlineOf(inside);
    if (!goes(block)) {
      parts.push(gap, `<!-- skillpm: begin ${name} -->${inside}<!-- skillpm: end ${name} -->`);
      gap = after;
    } else if (parts.length === 0 && /^\ufeff?$/.test(gap)) {
      gap += after.replace(/^(\r?\n){1,2}/, "");
      isFileGone = true;
    } else {
      const cut = [newline + newline, newline].find((ending) => gap.endsWith(ending)) ?? "";
      gap = gap.slice(0, gap.length - cut.length) + after;
    }
  }
  const text = parts.join("") + gap;
  return text === "" && isFileGone ? null : text;
}
