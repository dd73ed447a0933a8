import { isAscii } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import type { RuleId } from "../manifest/audit-rules.js";
import { tokenPrefix, tokenShapes } from "../platform/secrets.js";
import type { Sink } from "../platform/tree.js";
import { isMadeUp } from "./placeholders.js";
import { keyHeader, keyReach, startsWithKey } from "./private-keys.js";

/** The first place where a file breaks a rule. It never holds the text itself, which may be a secret. */
export interface TextFinding {
  rule: RuleId;
  line: number;
  what: string;
}

const tokens = { ...tokenShapes, "a private key": keyHeader };
const anyToken = new RegExp(
  Object.values(tokens)
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Matches text that ends within a word. An escape, such as `\n` in JSON or `%3D` in an address, is not one. */
const inWord = /[A-Za-z0-9+]$(?<!\\[nrt]|%[0-9A-F]{2})/;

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
const overlap = keyReach + 100;

/**
 * Scans a file for tokens and hidden characters while it is hashed. As in git, a file with a NUL in its first
 * 8,000 bytes is binary, and is skipped.
 */
export function textScanner(
  path: string,
  report: (finding: TextFinding) => void,
  { findsTokens = true } = {},
): Sink {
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
    const secret = findsTokens && !seen.has("embedded-token") && firstSecret(window, from, until);
    if (secret) reportOnce("embedded-token", secret.at, secret.what);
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

/** The first token or private key that starts in this span of the text, and is not made up. */
function firstSecret(text: string, from: number, until: number): { at: number; what: string } | undefined {
  anyToken.lastIndex = from;
  for (let match = anyToken.exec(text); match && match.index < until; match = anyToken.exec(text)) {
    const { index: at, 0: value } = match;
    // A placeholder's match can run on into a real token.
    anyToken.lastIndex = at + 1;
    if (inWord.test(text.slice(Math.max(at - 3, 0), at))) continue;
    const isSecret = keyHeader.test(value)
      ? startsWithKey(text.slice(at + value.length))
      : !isMadeUp(value.replace(tokenPrefix, ""));
    if (isSecret)
      return { at, what: Object.entries(tokens).find(([, form]) => form.test(value))?.[0] ?? "a token" };
  }
  return undefined;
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
