import { limits } from "./limits.js";

/** Enough of a SKILL.md to find the end of any frontmatter that is within the limit. */
export const skillHeadBytes = limits.frontmatterBytes + 4096;

interface Fences {
  /** Byte offsets of the YAML, and of the Markdown after it. */
  start: number;
  end: number;
  body: number;
}

/** Finds the frontmatter, or says why there is none. */
export function findFrontmatter(bytes: Buffer): Fences | { problem: string; isAbsent?: true } {
  // In Latin-1 each character is one byte, so string offsets are byte offsets for any content.
  const head = bytes.toString("latin1", 0, skillHeadBytes);
  if (/^(\xff\xfe|\xfe\xff)/.test(head)) return { problem: "is UTF-16 text; save it as UTF-8" };
  const start = /^(?:\xef\xbb\xbf)?[ \t\r\n]*---[ \t]*(?:\r\n?|\n)/.exec(head)?.[0].length;
  if (start === undefined)
    return { problem: "has no frontmatter (YAML between two --- lines)", isAbsent: true };
  const closing = /^---[ \t]*(?:\r\n?|\n|$)/m.exec(head.slice(start));
  if ((closing?.index ?? head.length - start) > limits.frontmatterBytes) {
    return { problem: `has frontmatter over the limit of ${limits.frontmatterBytes / 1024} KiB` };
  }
  if (!closing) return { problem: "has no --- line to close its frontmatter" };
  const end = start + closing.index;
  return { start, end, body: end + closing[0].length };
}

/** A Markdown file after its frontmatter. */
export function bodyOf(bytes: Buffer): string {
  const fences = findFrontmatter(bytes);
  return bytes.toString("utf8", "body" in fences ? fences.body : 0);
}

/** The YAML between the fences, with line feeds for line ends, and the number of its first line in the file. */
export function frontmatterText(bytes: Buffer, { start, end }: Fences): { yaml: string; firstLine: number } {
  return {
    yaml: bytes.toString("utf8", start, end).replace(/\r\n?/g, "\n"),
    firstLine: bytes.toString("latin1", 0, start).split(/\r\n?|\n/).length,
  };
}

/** The `name` line, with the indented lines that continue it. */
const nameEntry = /^(["']?)name\1[ \t]*:.*(?:(?:\r\n?|\n)[ \t]+\S.*)*/m;

/** Swaps the frontmatter's `name` entry for another and leaves every other byte. */
export function swapNameEntry(bytes: Buffer, entry: string): { bytes: Buffer; original: string } | undefined {
  const fences = findFrontmatter(bytes);
  if ("problem" in fences) return undefined;
  const match = nameEntry.exec(bytes.toString("latin1", fences.start, fences.end));
  if (!match) return undefined;
  const from = fences.start + match.index;
  const to = from + match[0].length;
  return {
    bytes: Buffer.concat([bytes.subarray(0, from), Buffer.from(entry), bytes.subarray(to)]),
    original: bytes.toString("utf8", from, to),
  };
}

/** The `name` line for a name, which is quoted if YAML would read it as anything but that text. */
export function nameEntryFor(name: string): string {
  const plain = /^[a-z][a-z0-9-]*$/.test(name) && !/^(true|false|null|yes|no|on|off|y|n)$/.test(name);
  return `name: ${plain ? name : JSON.stringify(name)}`;
}
