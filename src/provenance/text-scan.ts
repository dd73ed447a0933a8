import { isAscii } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import type { RuleId } from "../manifest/audit-rules.js";
import { placeholder, tokenShapes } from "../platform/secrets.js";
import type { Sink } from "../platform/tree.js";
import { evidentPrivateKey } from "./private-keys.js";

/** The first place where a file breaks a rule. It never holds the text itself, which may be a secret. */
interface TextFinding {
  rule: RuleId;
  line: number;
  what: string;
}

const tokens = { ...tokenShapes, "a private key": evidentPrivateKey };
const anyToken = new RegExp(
  Object.values(tokens)
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const invisible = "\\p{Default_Ignorable_Code_Point}";
/**
 * Matches a run of invisible characters. The flags of England, Scotland and Wales are spelt with tag
 * characters, so the first alternative matches them without capturing.
 */
const invisibleRun = new RegExp(
  `\\u{1F3F4}\\u{E0067}\\u{E0062}[\\u{E0061}-\\u{E007A}]{3}\\u{E007F}|(${invisible}{1,64})`,
  "gu",
);
/**
 * Tag characters spell text that only a model reads, and bidirectional controls reorder what a person reads.
 */
const neverInnocent = /[\u{E0000}-\u{E007F}\u202a-\u202e\u2066-\u2069]/u;
/** Emoji, and scripts such as Persian or Mongolian, put one or two of these next to their own letters. */
const partOfWriting = /^[\p{Variation_Selector}\p{Join_Control}\u200e\u200f\u061c\u180e]{1,2}$/u;

/**
 * The overlap between two chunks. It is longer than any match, so a match that straddles them is whole in the
 * later one.
 */
const overlap = 512;

/**
 * Scans a file for tokens and hidden characters while it is hashed. As in git, a file with a NUL in its first
 * 8,000 bytes is binary, and is skipped.
 */
export function textScanner(path: string, report: (finding: TextFinding) => void): Sink {
  const decoder = new StringDecoder();
  const seen = new Set<RuleId>();
  let isText: boolean | undefined;
  let hasUnicode = false;
  let [window, from, linesBefore] = ["", 0, 0];

  function reportOnce(rule: RuleId, at: number, what: string): void {
    if (!seen.has(rule)) report({ rule, line: linesBefore + linesIn(window, at) + 1, what });
    seen.add(rule);
  }

  function search(until: number): void {
    const isHere = ({ index }: RegExpExecArray) => index >= from && index < until;
    for (const match of window.matchAll(anyToken)) {
      const isInWord = /[A-Za-z0-9+]/.test(window[match.index - 1] ?? "");
      if (!isHere(match) || isInWord || placeholder.test(match[0])) continue;
      const [what = "a token"] = Object.entries(tokens).find(([, form]) => form.test(match[0])) ?? [];
      reportOnce("embedded-token", match.index, what);
    }
    for (const match of hasUnicode ? window.matchAll(invisibleRun) : []) {
      const rule = isHere(match) && match[1] && unicodeRule(window, match.index, match[1]);
      if (rule) reportOnce(rule, match.index, codePointsOf(match[0]));
    }
  }

  return {
    write(chunk) {
      // Agents read Markdown whatever else is in it.
      isText ??= /\.md$/i.test(path) || !chunk.subarray(0, 8000).includes(0);
      if (!isText) return;
      if (window.length > 2 * overlap) {
        search(window.length - overlap);
        linesBefore += linesIn(window, window.length - 2 * overlap);
        [window, from] = [window.slice(-2 * overlap), overlap];
      }
      hasUnicode ||= !isAscii(chunk);
      window += decoder.write(chunk);
    },
    end: () => search(window.length),
  };
}

function unicodeRule(text: string, at: number, run: string): RuleId | undefined {
  if (neverInnocent.test(run) || /^.{3}/u.test(run)) return "hidden-unicode";
  const isByteOrderMark = at === 0 && run === "\ufeff";
  const touchesWriting = /[^\0-\x7f]/.test((text[at - 1] ?? "") + (text[at + run.length] ?? ""));
  return isByteOrderMark || (touchesWriting && partOfWriting.test(run)) ? undefined : "stray-unicode";
}

function codePointsOf(run: string): string {
  const points = Array.from(
    run,
    (one) => `U+${one.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`,
  );
  return `the invisible ${points.slice(0, 3).join(" ")}${points.length > 3 ? " and more" : ""}`;
}

function linesIn(text: string, end: number): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
